"""Labelled sequences with stored detections, as the association benchmarks use them."""

import csv
import os
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path

import numpy as np

from steadytrack.workflows.tune import load_clips

RESULTS = Path(__file__).parents[1] / "results"
MOT17, DANCE, LOW_RATE = "MOT17-val-half", "DanceTrack-val-13", "MOT17-fifth-frames"
KITTI = "KITTI-cars"


@dataclass(frozen=True)
class Frame:
    index: int
    time: float
    boxes: np.ndarray
    scores: np.ndarray
    motion: np.ndarray
    embeddings: np.ndarray | None = None


def load_folder(folder):
    """The sequences of a folder, with the detections that score 0.1 or more."""
    return [
        replace(c, detections=c.detections[c.detections.scores >= 0.1]) for c in load_clips(folder)
    ]


def load_reference():
    root = Path(os.environ["STEADYTRACK_DATA"])
    mot17 = load_folder(root / MOT17)
    others = {name: load_folder(root / name) for name in (DANCE, KITTI)}
    return {MOT17: mot17, **others, LOW_RATE: [*map(fifth_frames, mot17)]}


def last_frame(clip):
    return int(max(clip.labels.frames[-1], clip.detections.frames[-1]))


def motion_at(clip, frame):
    return clip.camera_motion.get(frame, np.eye(2, 3))


def fifth_frames(clip):
    kept = range(1, last_frame(clip) + 1, 5)
    motions = {}
    for number, frame in enumerate(kept, 1):
        maps = [np.vstack([motion_at(clip, frame - back), [0, 0, 1]]) for back in range(5)]
        motions[number] = reduce(np.matmul, maps)[:2]
    return replace(
        clip,
        labels=clip.labels.renumbered(kept),
        detections=clip.detections.renumbered(kept),
        camera_motion=motions,
        frame_rate=clip.frame_rate / 5,
    )


def frames_of(clip):
    table = clip.detections
    return [
        Frame(
            index,
            index / clip.frame_rate,
            table.boxes[rows],
            table.scores[rows],
            motion_at(clip, index + 1),
        )
        for index, rows in enumerate(table.frame_slices(range(1, last_frame(clip) + 1)))
    ]


def write_results(name, rows):
    """Write dicts as `results/association_<name>.csv`, and show them."""
    path = RESULTS / f"association_{name}.csv"
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="") as file:
        columns = list({key: None for row in rows for key in row})
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        for row in rows:
            writer.writerow({k: round(v, 2) if isinstance(v, float) else v for k, v in row.items()})
    print(path.read_text())
