"""The frames in which trackers erred most, and what happened to each box there."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from steadytrack.evaluation.matching import UNMATCHED
from steadytrack.evaluation.peaks import spaced_peaks
from steadytrack.evaluation.scores import Matched
from steadytrack.structures.box_table import BoxTable

MOMENTS = 3

# A miss is counted again in every frame that it lasts, and a switch only once.
_WEIGHTS = {"right": 0, "miss": 1, "false": 1, "switch": 5}


class Mark(NamedTuple):
    """A box (x1, y1, x2, y2 in the footage's pixels) and its verdict.

    `identity` is the label's id for a miss, and otherwise the track's.
    """

    verdict: str
    identity: int
    box: list[float]


Verdicts = dict[str, BoxTable]


def verdicts_of(by_class: Mapping[int, Matched]) -> Verdicts:
    """The boxes that are `right`, a `miss`, `false` or a `switch`."""
    parts = list(zip(*map(_sorted_out, by_class.values()), strict=True))
    return dict(zip(_WEIGHTS, map(BoxTable.concatenate, parts), strict=True))


def _sorted_out(matched: Matched) -> Iterator[BoxTable]:
    labels, results, matches, switches, _ = matched
    yield results[np.setdiff1d(matches[matches != UNMATCHED], matches[switches])]
    yield labels[matches == UNMATCHED]
    yield results[np.setdiff1d(np.arange(len(results)), matches)]
    yield results[matches[switches]]


def worst_frames(result_sets: Sequence[Verdicts], length: int) -> list[int]:
    """Up to `MOMENTS` frames, by the errors of all sets together, a tenth of `length` apart."""
    tables = [(table, _WEIGHTS[name]) for one in result_sets for name, table in one.items()]
    frames, at = np.unique(np.concatenate([t.frames for t, _ in tables]), return_inverse=True)
    errors = np.bincount(at, np.concatenate([np.full(len(t), weight) for t, weight in tables]))
    return sorted(frames[spaced_peaks(frames, errors, length / 10, MOMENTS)].tolist())


def marks_at(verdicts: Verdicts, frame: int) -> list[Mark]:
    marks = []
    for verdict, table in verdicts.items():
        here = table[table.frames == frame]
        boxes = zip(here.ids.tolist(), here.boxes.tolist(), strict=True)
        marks += [Mark(verdict, identity, box) for identity, box in boxes]
    return marks
