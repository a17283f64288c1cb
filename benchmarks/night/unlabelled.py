"""What `finetune --unlabelled` gains over the same minutes and labels without it, by seed.

It trains into work_dirs/unlabelled, and writes benchmarks/results/unlabelled.csv. The trainings
keep to the clock, so they need an idle machine.
"""

import argparse
import shutil
import time
from dataclasses import dataclass, field
from pathlib import Path

import real_night
from footage import DATA
from mmengine import Config
from results import record

from steadytrack import VideoTracker
from steadytrack.system.threads import share_cores_with_networks
from steadytrack.workflows.finetune.data import Data
from steadytrack.workflows.finetune.job import FineTuning
from steadytrack.workflows.finetune.pacing import Budget
from steadytrack.workflows.footage import gather_recordings

WORK = Path("work_dirs", "unlabelled")
DAYLIGHT = [DATA / "MOT17", DATA / "voc-people" / "train.json"]
NIGHT = DATA / "bdd-night" / "images" / "train"

# The footage of each training.
FOOTAGE = {"control": [], "night": [NIGHT], "nobody": [DATA / "nobody"]}


@dataclass(frozen=True)
class Changed(FineTuning):
    """`changes` go by the dotted keys of `--cfg-options`."""

    changes: dict = field(default_factory=dict)

    def configure(self, start) -> Config:
        config = super().configure(start)
        config.merge_from_dict(self.changes)
        return config


def a_tenth_of_the_night_labels() -> Path:
    folder = WORK / "tenth"
    for picture in sorted(NIGHT.iterdir())[::10]:
        labels = DATA / "bdd-night" / "labels" / "train" / f"{picture.stem}.txt"
        for kind, path in (("images", picture), ("labels", labels)):
            (folder / kind).mkdir(parents=True, exist_ok=True)
            shutil.copy(path, folder / kind)
    (folder / "classes.txt").write_text("person\ncar\n")
    return folder


def measure(labels: str, footage: str, seed: int, minutes: float) -> None:
    started, folder = time.monotonic(), WORK / f"{labels}-{footage}-{seed}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    sets = DAYLIGHT if labels == "daylight" else [*DAYLIGHT, a_tenth_of_the_night_labels()]
    job = Changed(
        Data.read(sets, None, ["person"]),
        folder,
        unlabelled=gather_recordings(list(map(str, FOOTAGE[footage]))),
        changes={"randomness.seed": seed},
    )
    outcome = job.run(Budget(60 * minutes, started))

    tracker = VideoTracker(checkpoint=outcome.trained, classes=["person"])
    scores = {
        f"{name} AP50": real_night.picture_scores(tracker, path)["AP50"]
        for name, path in real_night.PICTURES.items()
    }
    key = dict(labels=labels, footage=footage, minutes=minutes, seed=seed)
    record(
        "unlabelled", key, dict(steps=outcome.steps) | scores | real_night.clip_measures(tracker)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labels", nargs="+", choices=["daylight", "tenth"], default=["daylight"])
    parser.add_argument("--footage", nargs="+", choices=FOOTAGE, default=FOOTAGE)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--minutes", type=float, default=15.0)
    options = parser.parse_args()
    share_cores_with_networks()
    for seed in options.seeds:
        for labels in options.labels:
            for footage in options.footage:
                measure(labels, footage, seed, options.minutes)
