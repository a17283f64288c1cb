"""Which frames of a tracking run a person should check first."""

import csv
from pathlib import Path
from typing import NamedTuple

import numpy as np

from steadytrack.evaluation.peaks import spaced_peaks
from steadytrack.structures.box_table import BoxTable
from steadytrack.system.files import replacing

REVIEW_LIST_VERSION = 1
LISTED_FRAMES = 20

_WEAK_SCORE = 0.5


class DoubtfulFrame(NamedTuple):
    """A frame's number, and the ids that appear there, have just vanished, or score low."""

    frame: int
    doubt: float
    appearing: list[int]
    vanished: list[int]
    weak: list[int]


def doubtful_frames(tracks: BoxTable, frame_rate: float) -> list[DoubtfulFrame]:
    """The frames of most doubt, worst first and at least a second apart.

    Each box adds one less its score. Each track that appears or vanishes adds one, since that is
    where a person is missed or changes id.
    """
    if not len(tracks):
        return []
    by_id = tracks[np.argsort(tracks.ids, kind="stable")]
    breaks = (np.diff(by_id.ids) != 0) | (np.diff(by_id.frames) != 1)
    appearing = by_id[np.r_[True, breaks] & (by_id.frames > tracks.frames[0])]
    vanishing = by_id[np.r_[breaks, True] & (by_id.frames < tracks.frames[-1])]
    weak = tracks[tracks.scores < _WEAK_SCORE]
    events = np.concatenate([tracks.frames, appearing.frames, vanishing.frames + 1])
    weights = np.concatenate([1 - tracks.scores, np.ones(len(appearing) + len(vanishing))])
    frames, frame_of_event = np.unique(events, return_inverse=True)
    doubts = np.bincount(frame_of_event, weights)
    return [
        DoubtfulFrame(
            frame=int(frames[at]),
            doubt=float(doubts[at]),
            appearing=appearing.ids[appearing.frames == frames[at]].tolist(),
            vanished=vanishing.ids[vanishing.frames + 1 == frames[at]].tolist(),
            weak=weak.ids[weak.frames == frames[at]].tolist(),
        )
        for at in spaced_peaks(frames, doubts, frame_rate, LISTED_FRAMES)
    ]


def write_review_list(path: Path, frames: list[DoubtfulFrame]) -> None:
    with replacing(path) as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["frame", "cvat_frame", "doubt", "appearing", "vanished", "weak", "version"])
        for frame, doubt, *groups in frames:
            ids = (" ".join(map(str, group)) for group in groups)
            table.writerow([frame, frame - 1, f"{doubt:.2f}", *ids, REVIEW_LIST_VERSION])
