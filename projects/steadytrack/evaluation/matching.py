"""MOTChallenge's matchings: against distractors, for CLEAR, and of whole identities.

Most boxes overlap one partner only. So the pairs of a whole sequence are found at once, and an
assignment is solved just for those that compete.
"""

from itertools import pairwise
from typing import NamedTuple

import lap
import numpy as np

from steadytrack.structures.box_table import BoxTable

UNMATCHED = -1

_MATCH_IOU = 0.5 - np.finfo(float).eps
_CONTINUITY_BONUS = 1000
# lap pads a matrix until it is square. SciPy does not, but importing it doubles a usual `eval`.
_LARGEST_SQUARE = 1500


class Pairs(NamedTuple):
    """The (P,) pairs that overlap enough to match, in the order of their labels."""

    frames: np.ndarray
    label_rows: np.ndarray
    result_rows: np.ndarray
    overlaps: np.ndarray


def on_distractors(labels: BoxTable, results: BoxTable, classes: tuple[int, ...]) -> np.ndarray:
    """Marks the results that the best matching to all labels pairs with one of these classes."""
    labels = labels[np.isin(labels.frames, labels.frames[np.isin(labels.classes, classes)])]
    pairs = overlapping_pairs(labels, results)
    chosen = _best_matching(pairs, predecessors=np.full(len(pairs.frames), UNMATCHED))
    marked = np.zeros(len(results), bool)
    marked[pairs.result_rows[chosen & np.isin(labels.classes[pairs.label_rows], classes)]] = True
    return marked


def match_for_clear(labels: BoxTable, results: BoxTable, pairs: Pairs) -> np.ndarray:
    """For each label, the row of its result or `UNMATCHED`.

    Only the previous frame's pairs are favoured, as in TrackEval. motrics favours a pair from any
    earlier frame, which moves MOTA by 0.2 on MOT17.
    """
    # TrackEval passes over a frame that lacks labels or lacks results.
    steps = np.searchsorted(np.intersect1d(labels.frames, results.frames), pairs.frames)
    people, tracks = labels.ids[pairs.label_rows], results.ids[pairs.result_rows]
    order = np.lexsort((steps, tracks, people))
    continues = np.diff(steps[order]) == 1
    continues &= (np.diff(people[order]) == 0) & (np.diff(tracks[order]) == 0)
    predecessors = np.full(len(order), UNMATCHED)
    predecessors[order[1:][continues]] = order[:-1][continues]
    chosen = _best_matching(pairs, predecessors)
    matches = np.full(len(labels), UNMATCHED)
    matches[pairs.label_rows[chosen]] = pairs.result_rows[chosen]
    return matches


def find_switches(labels: BoxTable, results: BoxTable, matches: np.ndarray) -> np.ndarray:
    """The rows of the labels whose track differs from the one that they last had."""
    rows = np.flatnonzero(matches != UNMATCHED)
    rows = rows[np.argsort(labels.ids[rows], kind="stable")]
    same_person = np.diff(labels.ids[rows]) == 0
    return rows[1:][same_person & (np.diff(results.ids[matches[rows]]) != 0)]


def count_identity_matches(labels: BoxTable, results: BoxTable, pairs: Pairs) -> int:
    """How many boxes match if each person keeps to one track, and each track to one person."""
    kept = pairs.overlaps >= 0.5
    if not kept.any():
        return 0
    sides = labels.ids[pairs.label_rows[kept]], results.ids[pairs.result_rows[kept]]
    people, tracks = (np.unique(ids, return_inverse=True)[1] for ids in sides)
    costs = np.zeros((people.max() + 1, tracks.max() + 1))
    np.subtract.at(costs, (people, tracks), 1.0)
    if max(costs.shape) <= _LARGEST_SQUARE:
        return round(-lap.lapjv(costs, extend_cost=True)[0])
    from scipy.optimize import linear_sum_assignment

    return round(-costs[linear_sum_assignment(costs)].sum())


def overlapping_pairs(labels: BoxTable, results: BoxTable) -> Pairs:
    # At an IoU of a half, a result's centre lies between the label's sides. Complex numbers sort
    # by their real part first, so one search finds those results in the label's own frame.
    centres = results.frames + 1j * (results.boxes[:, 0] + results.boxes[:, 2]) / 2
    order = np.argsort(centres, kind="stable")
    starts = np.searchsorted(centres[order], labels.frames + 1j * (labels.boxes[:, 0] - 1e-6))
    stops = np.searchsorted(centres[order], labels.frames + 1j * (labels.boxes[:, 2] + 1e-6))
    counts = np.maximum(stops - starts, 0)
    theirs = np.repeat(np.arange(len(labels)), counts)
    ours = order[np.arange(len(theirs)) + (starts + counts - np.cumsum(counts))[theirs]]

    first, second = labels.boxes.T.take(theirs, axis=1), results.boxes.T.take(ours, axis=1)
    sides = np.maximum(np.minimum(first[2:], second[2:]) - np.maximum(first[:2], second[:2]), 0)
    shared = sides[0] * sides[1]
    union = sum((box[2] - box[0]) * (box[3] - box[1]) for box in (first, second)) - shared
    overlaps = shared / np.maximum(union, np.finfo(float).eps)
    kept = overlaps >= _MATCH_IOU
    return Pairs(labels.frames[theirs[kept]], theirs[kept], ours[kept], overlaps[kept])


def _best_matching(pairs: Pairs, predecessors: np.ndarray) -> np.ndarray:
    """Marks the pairs of each frame's best one-to-one matching.

    A pair is favoured if its (P,) predecessor, an earlier frame's pair or `UNMATCHED`, was chosen.
    """
    sides = pairs.label_rows, pairs.result_rows
    alone = np.all([np.bincount(rows)[rows] == 1 for rows in sides], axis=0)
    chosen = np.append(alone, False)  # The last one answers for UNMATCHED.
    rivals = np.flatnonzero(~alone)
    rows, columns = (np.unique(side[rivals], return_inverse=True)[1] for side in sides)
    bounds = np.flatnonzero(np.diff(pairs.frames[rivals], prepend=-1, append=-1))
    for side in (rows, columns):
        side -= np.repeat(np.minimum.reduceat(side, bounds[:-1]), np.diff(bounds))
    sizes = np.maximum.reduceat(np.maximum(rows, columns), bounds[:-1]) + 1
    for (start, stop), size in zip(pairwise(bounds.tolist()), sizes.tolist(), strict=True):
        these, row, column = rivals[start:stop], rows[start:stop], columns[start:stop]
        costs = np.zeros((size, size))
        bonus = _CONTINUITY_BONUS * chosen[predecessors[these]]
        costs[row, column] = -pairs.overlaps[these] - bonus
        chosen[these] = lap.lapjv(costs, return_cost=False)[0][row] == column
    return chosen[:-1]
