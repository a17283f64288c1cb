"""CRTrack's tables 1 to 4 at nano scale.

It darkens the data under $STEADYTRACK_DATA, trains into work_dirs/night, and writes
benchmarks/results/tables_*.csv. Run again, it keeps its finished trainings and scores them anew.
"""

from dataclasses import replace

from footage import DATA, benchmark
from results import record
from scoring import scores
from training import WORK, Training, steadytrack

from steadytrack import VideoTracker

SUPERVISED, SEMI = "yolox-nano_1xb8-8e_night", "semi-yolox-nano_1xb8-3e_night"
TAUGHT, CRTRACK = "taught-yolox-nano_1xb8-400_night", "crtrack_yolox-nano_night"
FIRST, SECOND = 1016, 300  # steps; the first is the supervised config's 8 epochs
LABELLED = "train_dataloader.dataset.sources.0."
SCENES = "MOT17", "MOT17-stride5"
SECOND_RATE = {"optim_wrapper.optimizer.lr": 3e-4}
SAME_NMS = {"model.test_cfg.nms.iou_threshold": 0.7}  # Rows must differ in their training alone.


def semi(name: str, after: Training, steps: int, adaptive: bool, changes: dict) -> Training:
    paper = {"model.ignore_score": None, "custom_hooks.0.adaptive": adaptive}
    if adaptive:
        return Training(name, SEMI, steps, after, paper | changes, result="best.pth")
    return Training(name, SEMI, steps, after, paper | changes | {"train_cfg.val_interval": steps})


def detectors() -> list[Training]:
    by_day = {LABELLED + "data_root": [str(DATA / name) for name in SCENES]}
    day = Training("day, phase one", SUPERVISED, FIRST, changes=by_day)
    dark = Training("dark, phase one", SUPERVISED, FIRST)
    assigner = "model.detector.train_cfg.assigner."
    simota = {assigner + "centre_weight": 0.0, assigner + "negative_cost": 0.0}
    return [
        dark,
        Training("dark", SUPERVISED, SECOND, dark, SECOND_RATE),
        Training("tracks", TAUGHT, SECOND, dark, SAME_NMS, (DATA / "night" / "MOT15",)),
        semi("adaptive teacher", dark, SECOND, True, {}),
        semi("centre 0", dark, SECOND, False, simota),
        *(
            semi(f"centre {weight}", dark, SECOND, False, {assigner + "centre_weight": weight})
            for weight in (1, 2, 3)
        ),
        Training("day", SUPERVISED, SECOND, day, by_day | SECOND_RATE),
    ]


def associations() -> dict[str, tuple[Training, dict]]:
    """The rest of table 3, and the default tracker with an embedder from labels or from tracks."""
    by_name = {training.name: training for training in detectors()}
    by_labels = Training("embedder from labels", CRTRACK, 800, by_name["adaptive teacher"])
    tracks = {LABELLED + "data_root": str(WORK / "dark, phase one" / "model-labelled")}
    tracks[LABELLED + "split"] = "all"
    by_tracks = replace(by_labels, name="embedder from tracks", changes=tracks)
    return {
        "camera motion": (by_labels, dict(preset="crtrack", appearance_weight=0)),
        "appearance": (by_labels, dict(preset="crtrack", split_cosine=False)),
        "split cosine": (by_labels, dict(preset="crtrack")),
        "nano settings": (by_labels, {}),
        "default tracker, embedder from labels": (by_labels, dict(preset="default")),
        "default tracker, embedder from tracks": (by_tracks, dict(preset="default")),
    }


def measure(training: Training, settings: dict, presets: tuple[str, ...] = ()) -> dict[str, float]:
    """On every frame and without the front end, as in the paper."""
    tracker = VideoTracker(checkpoint=training.checkpoint(), front_end=False, every=1, **settings)
    return scores(tracker, benchmark("night"), presets)


def record_detector(training: Training) -> None:
    measures = measure(training, {}, ("ocsort", "bytetrack"))
    record("tables_detectors", dict(training=training.name), measures)


def record_associations() -> None:
    for name, run in associations().items():
        record("tables_association", dict(tracker=name), measure(*run))


def main() -> None:
    for name in (*SCENES, "MOT15"):
        steadytrack("darken", DATA / name, DATA / "night" / name, "--seed", 0)
    for training in detectors():
        record_detector(training)
    record_associations()


if __name__ == "__main__":
    main()
