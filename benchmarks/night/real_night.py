"""Scores a checkpoint on real pictures, real clips and the simulated nights, as `track` runs it.

A change to a recipe, the front end or the tracker's defaults is judged on all of these together.
It reads $STEADYTRACK_DATA, and writes benchmarks/results/real_night_*.csv.
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

from footage import DATA, benchmark
from results import record
from scoring import scores

from steadytrack import VideoTracker
from steadytrack.evaluation.detection import detection_scores
from steadytrack.formats.labelled.classes import label_indices
from steadytrack.formats.labelled.reading import read_labelled
from steadytrack.formats.labelled.selection import select
from steadytrack.media.images import read_image
from steadytrack.structures.box_table import BoxTable

PARTS = "pictures", "clips", "night", "deep"
PICTURES = {"bdd-night": DATA / "bdd-night", "voc-people": DATA / "voc-people" / "val.json"}
DARKENINGS = 0, 1, 2


def picture_scores(tracker: VideoTracker, path: Path) -> dict[str, float]:
    """The AP of the tracker's one class on a set's validation pictures, each a stream's first."""
    found = read_labelled(path)
    wanted = label_indices(found, tracker.classes)
    labels, detections = [], []
    for number, picture in enumerate(select(found, "val")):
        boxes = [box for box in picture.boxes if box.class_key in wanted]
        is_scored = [not box.ignored for box in boxes]
        labels.append(BoxTable.of(number, -1, [box.corners for box in boxes], is_scored))
        seen = tracker.stream().update(read_image(picture.path)).detections
        detections.append(BoxTable.of(number, -1, seen.boxes, seen.scores))
    measured = detection_scores(BoxTable.concatenate(labels), BoxTable.concatenate(detections))
    return {name: round(measured[name], 2) for name in ("AP50", "mAP")}


def identities(tracker: VideoTracker, path: Path) -> tuple[int, float]:
    """A clip's number of ids, and the per cent of its frames that show the longest."""
    frames = [result.tracks.ids.tolist() for result in tracker.track(path)]
    lengths = Counter(identity for shown in frames for identity in shown)
    return len(lengths), 100 * max(lengths.values(), default=0) / len(frames)


def clip_measures(tracker: VideoTracker) -> dict[str, float]:
    one_person, nobody = (
        {path.stem: identities(tracker, path) for path in sorted((DATA / name).glob("*.mp4"))}
        for name in ("one-person", "nobody")
    )
    yard = one_person.pop("yard")
    return {
        "dark clips ids": round(mean(ids for ids, _ in one_person.values()), 2),
        "dark clips longest": round(mean(longest for _, longest in one_person.values()), 1),
        "yard ids": yard[0],
        "yard longest": round(yard[1], 1),
        **{f"{name} ids": ids for name, (ids, _) in nobody.items()},
    }


def measure(
    name: str,
    checkpoint: Path | None,
    parts: Sequence[str] = PARTS,
    darkenings: Sequence[int] = DARKENINGS,
) -> None:
    """Record the rows of `checkpoint`, or of the COCO YOLOX-nano, under `name`."""
    tracker = VideoTracker(checkpoint=checkpoint, classes=["person"])
    if "pictures" in parts:
        for data, path in PICTURES.items():
            key = dict(weights=name, data=data)
            record("real_night_pictures", key, picture_scores(tracker, path))
    if "clips" in parts:
        record("real_night_clips", dict(weights=name), clip_measures(tracker))
    for light in (light for light in ("night", "deep") if light in parts):
        rows = []
        for seed in darkenings:
            rows.append(scores(tracker, benchmark(light, seed)))
            record("real_night_simulated", dict(weights=name, light=light, seed=seed), rows[-1])
        if tuple(darkenings) == DARKENINGS:
            means = {score: round(mean(row[score] for row in rows), 2) for score in rows[0]}
            record("real_night_simulated", dict(weights=name, light=light, seed="mean"), means)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path, nargs="?", help="default: the COCO YOLOX-nano")
    parser.add_argument("--name", help="of its rows; default: the checkpoint's")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--darkenings", nargs="+", type=int, default=DARKENINGS, metavar="SEED")
    options = parser.parse_args()
    name = options.name or (options.checkpoint.stem if options.checkpoint else "COCO")
    measure(name, options.checkpoint, options.parts, options.darkenings)
