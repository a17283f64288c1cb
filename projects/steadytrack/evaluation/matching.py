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

MATCH_IOU = 0.5 - np.finfo(float).eps

_CANDIDATES_AT_ONCE = 2**15
_CONTINUITY_BONUS = 1000
# lap pads a matrix until it is square. SciPy needs none, but importing it doubles a usual `eval`.
_LARGEST_SQUARE = 1500


class Pairs(NamedTuple):
    """The (P,) pairs of a label and a result that overlap, in the order of their labels."""

    frames: np.ndarray
    label_rows: np.ndarray
    result_rows: np.ndarray
    overlaps: np.ndarray

    def at_least(self, overlap: float) -> "Pairs":
        kept = np.flatnonzero(self.overlaps >= overlap)
        return Pairs(*(column[kept] for column in self))


def on_distractors(labels: BoxTable, results: BoxTable, classes: tuple[int, ...]) -> np.ndarray:
    """Marks the results that the best matching to all labels pairs with one of these classes."""
    labels = labels[np.isin(labels.frames, labels.frames[np.isin(labels.classes, classes)])]
    pairs = overlapping_pairs(labels, results)
    chosen = best_matching(pairs, pairs.overlaps)
    marked = np.zeros(len(results), bool)
    marked[pairs.result_rows[chosen & np.isin(labels.classes[pairs.label_rows], classes)]] = True
    return marked


def match_for_clear(labels: BoxTable, results: BoxTable, pairs: Pairs) -> np.ndarray:
    """For each label, the row of its result or `UNMATCHED`.

    Only the previous frame's pairs are favoured, as in TrackEval. Favouring a pair from any
    earlier frame would move MOTA by 0.2 on MOT17.
    """
    # TrackEval passes over a frame that lacks labels or lacks results.
    steps = np.searchsorted(np.intersect1d(labels.frames, results.frames), pairs.frames)
    people, tracks = labels.ids[pairs.label_rows], results.ids[pairs.result_rows]
    order = np.lexsort((steps, tracks, people))
    continues = np.diff(steps[order]) == 1
    continues &= (np.diff(people[order]) == 0) & (np.diff(tracks[order]) == 0)
    predecessors = np.full(len(order), UNMATCHED)
    predecessors[order[1:][continues]] = order[:-1][continues]
    chosen = best_matching(pairs, pairs.overlaps, predecessors)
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
    pairs = pairs.at_least(0.5)
    if not len(pairs.frames):
        return 0
    people, tracks, link_of_pair = id_pairs(labels, results, pairs)
    shared_boxes = np.bincount(link_of_pair)
    shape = people.max() + 1, tracks.max() + 1
    if max(shape) <= _LARGEST_SQUARE:
        costs = np.zeros(shape)
        costs[people, tracks] = -shared_boxes
        return round(-lap.lapjv(costs, extend_cost=True)[0])
    from scipy.sparse import csr_matrix, hstack, identity
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    # Everybody must be matched, so each person has a spare track. No weight may be 0, so all are
    # one more than the boxes that they stand for.
    real = csr_matrix((shared_boxes + 1.0, (people, tracks)), shape)
    weights = hstack([real, identity(shape[0])], format="csr")
    chosen = min_weight_full_bipartite_matching(weights, maximize=True)
    return round(weights[chosen].sum()) - int(shape[0])


def id_pairs(
    labels: BoxTable, results: BoxTable, pairs: Pairs
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The L links between a person and a track whose boxes form a pair somewhere.

    Returns their (L,) people and (L,) tracks, by the ranks of the ids, and each pair's link.
    """
    people = np.unique(labels.ids, return_inverse=True)[1][pairs.label_rows]
    tracks = np.unique(results.ids, return_inverse=True)[1][pairs.result_rows]
    base = len(results) + 1
    links, link_of_pair = np.unique(people * base + tracks, return_inverse=True)
    return links // base, links % base, link_of_pair


def overlapping_pairs(labels: BoxTable, results: BoxTable, least: float = MATCH_IOU) -> Pairs:
    """The pairs with an IoU of `least` or more."""
    # At an IoU of a half, a result's centre lies between the label's sides. Otherwise it is within
    # half the width of the frame's widest result.
    reach = 1e-6 if least >= MATCH_IOU else _widest(results, labels.frames) / 2
    # Complex numbers sort by their real part first, so one search stays in the label's own frame.
    centres = results.frames + 1j * (results.boxes[:, 0] + results.boxes[:, 2]) / 2
    order = np.argsort(centres, kind="stable")
    starts = np.searchsorted(centres[order], labels.frames + 1j * (labels.boxes[:, 0] - reach))
    stops = np.searchsorted(centres[order], labels.frames + 1j * (labels.boxes[:, 2] + reach))
    counts = np.maximum(stops - starts, 0)

    found = []
    batches = counts.sum() // _CANDIDATES_AT_ONCE + 1
    for rows in np.array_split(np.arange(len(labels)), batches):
        label_rows = np.repeat(rows, counts[rows])
        firsts = np.cumsum(counts[rows]) - counts[rows]
        nth = np.arange(len(label_rows)) - np.repeat(firsts, counts[rows])
        result_rows = order[starts[label_rows] + nth]
        overlaps = _iou(labels.boxes.take(label_rows, 0), results.boxes.take(result_rows, 0))
        found.append(
            Pairs(labels.frames[label_rows], label_rows, result_rows, overlaps).at_least(least)
        )
    return Pairs(*map(np.concatenate, zip(*found, strict=True)))


def _widest(table: BoxTable, frames: np.ndarray) -> np.ndarray:
    """The width of the widest box in each of `frames`, for those that have boxes."""
    if not len(table):
        return np.zeros(len(frames))
    numbers, firsts = np.unique(table.frames, return_index=True)
    widest = np.maximum.reduceat(table.boxes[:, 2] - table.boxes[:, 0], firsts)
    return widest.take(np.searchsorted(numbers, frames), mode="clip")


def _iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(N,) overlaps of two sets of (N, 4) boxes, row by row."""
    first, second = np.ascontiguousarray(first.T), np.ascontiguousarray(second.T)
    sides = np.maximum(np.minimum(first[2:], second[2:]) - np.maximum(first[:2], second[:2]), 0)
    shared = sides[0] * sides[1]
    union = sum((box[2] - box[0]) * (box[3] - box[1]) for box in (first, second)) - shared
    return shared / np.maximum(union, np.finfo(float).eps)


def best_matching(
    pairs: Pairs, worths: np.ndarray, predecessors: np.ndarray | None = None
) -> np.ndarray:
    """Marks the pairs of each frame's one-to-one matching whose (P,) `worths` sum highest.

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
        bonus = 0 if predecessors is None else _CONTINUITY_BONUS * chosen[predecessors[these]]
        costs[row, column] = -worths[these] - bonus
        chosen[these] = lap.lapjv(costs, return_cost=False)[0][row] == column
    return chosen[:-1]
