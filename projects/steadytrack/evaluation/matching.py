"""MOTChallenge's two frame-by-frame matchings: against distractors, and for CLEAR."""

from collections.abc import Iterator

import motrics
import numpy as np
from scipy.optimize import linear_sum_assignment

from steadytrack.data.box_table import BoxTable

UNMATCHED = -1

_MATCH_IOU = 0.5 - np.finfo(float).eps
_CONTINUITY_BONUS = 1000


def on_distractors(labels: BoxTable, results: BoxTable, classes: tuple[int, ...]) -> np.ndarray:
    """Marks the results that the best matching to all labels pairs with one of these classes."""
    is_distractor = np.isin(labels.classes, classes)
    marked = np.zeros(len(results), bool)
    for theirs, ours, overlaps in _overlaps(labels, results, labels.frames[is_distractor]):
        rows, columns = _best_pairs(overlaps)
        marked[ours.start + columns[is_distractor[theirs][rows]]] = True
    return marked


def match_for_clear(labels: BoxTable, results: BoxTable) -> np.ndarray:
    """For each label, the row of its result or `UNMATCHED`.

    Only the previous frame's pairs are favoured, as in TrackEval. motrics favours a pair from any
    earlier frame, which moves MOTA by 0.2 on MOT17.
    """
    matches = np.full(len(labels), UNMATCHED)
    people, person_of_row = np.unique(labels.ids, return_inverse=True)
    previous_track = np.full(len(people), np.nan)
    seen = person_of_row[:0]
    for theirs, ours, overlaps in _overlaps(labels, results, labels.frames):
        present, tracks = person_of_row[theirs], results.ids[ours]
        continues = (previous_track[present, None] == tracks) & (overlaps > 0)
        rows, columns = _best_pairs(overlaps + _CONTINUITY_BONUS * continues)
        matches[theirs.start + rows] = ours.start + columns
        previous_track[seen] = np.nan
        seen = present[rows]
        previous_track[seen] = tracks[columns]
    return matches


def find_switches(labels: BoxTable, results: BoxTable, matches: np.ndarray) -> np.ndarray:
    """The rows of the labels whose track differs from the one that they last had."""
    rows = np.flatnonzero(matches != UNMATCHED)
    rows = rows[np.argsort(labels.ids[rows], kind="stable")]
    same_person = np.diff(labels.ids[rows]) == 0
    return rows[1:][same_person & (np.diff(results.ids[matches[rows]]) != 0)]


def _overlaps(
    labels: BoxTable, results: BoxTable, frames: np.ndarray
) -> Iterator[tuple[slice, slice, np.ndarray]]:
    """For each of `frames` that has results: both tables' rows, and IoUs, 0 where too low."""
    frames = np.intersect1d(frames, results.frames)
    for theirs, ours in zip(labels.frame_slices(frames), results.frame_slices(frames), strict=True):
        overlaps = np.array(motrics.iou_matrix(labels.boxes[theirs], results.boxes[ours]))
        yield theirs, ours, np.where(overlaps >= _MATCH_IOU, overlaps, 0)


def _best_pairs(gains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = linear_sum_assignment(-gains)
    real = gains[rows, columns] > 0
    return rows[real], columns[real]
