"""Improving a whole sequence's tracks with hindsight."""

from collections.abc import Mapping

import numpy as np

from .arrays import usable_boxes
from .matching import best_pairs
from .smoothing import Camera, Refinement, TrackRows, runs, smooth
from .table import FRAME_RATE

__all__ = ["Refinement", "TrackRows", "refine_tracks"]

_VELOCITY_WINDOW = 15.0  # frames of 1/30 s at either end of a track
_FULL_LENGTH = 30.0  # In a shorter sequence, tracks are short through no fault of their own.
_UPRIGHT = np.array([1.0, 2.0])  # People stray less up and down the image than across it.


def refine_tracks(
    frames: np.ndarray,
    ids: np.ndarray,
    boxes: np.ndarray,
    scores: np.ndarray,
    labels: np.ndarray | None = None,
    *,
    detection_index: np.ndarray | None = None,
    camera_motion: Mapping[int, np.ndarray] | None = None,
    frame_rate: float = FRAME_RATE,
    refinement: Refinement | None = None,
) -> TrackRows:
    """Link broken tracks, drop doubtful ones, fill gaps and smooth. Sorted by frame, then id.

    Args:
        frames, ids, boxes, scores, labels: one sequence's online tracks, in any order of rows.
        detection_index: (N,) from `Tracks`. Rows with -1 were only predicted, and are replaced.
        camera_motion: for each frame number, the (2, 3) map from the frame before.
        frame_rate: frames a second.
    """
    refinement = refinement or Refinement()
    labels = np.zeros(len(ids), np.int64) if labels is None else labels
    rows = TrackRows(frames, ids, boxes.astype(np.float64), scores, labels)
    is_seen = True if detection_index is None else detection_index >= 0
    rows = rows.take(usable_boxes(rows.boxes) & is_seen).by_track()
    camera, step = Camera(camera_motion or {}), FRAME_RATE / frame_rate
    if len(rows.ids) and refinement.link_gap > 0:
        rows = _link(rows, camera, step, refinement).by_track()
    if len(rows.ids):
        rows = rows.take(_is_credible(rows, step, refinement))
    if len(rows.ids):
        rows, _ = smooth(rows, camera, step, refinement)
    return rows.take(np.lexsort((rows.ids, rows.frames)))


def _is_credible(rows: TrackRows, step: float, refinement: Refinement) -> np.ndarray:
    _, track, lengths = np.unique(rows.ids, return_inverse=True, return_counts=True)
    _, kind, kind_sizes = np.unique(rows.labels, return_inverse=True, return_counts=True)
    usual_score = (np.bincount(kind, rows.scores) / kind_sizes)[kind]
    doubt = refinement.doubt / step * min(np.ptp(rows.frames) * step / _FULL_LENGTH, 1.0)
    quality = (np.bincount(track, rows.scores / np.maximum(usual_score, 1e-9)) - doubt) / lengths
    return quality[track] >= refinement.min_quality


def _link(rows: TrackRows, camera: Camera, step: float, refinement: Refinement) -> TrackRows:
    """Give a track the id of one that ended shortly before, if each leads to the other."""
    smoothed, still = smooth(rows, camera, step, refinement)
    ids, first, lengths = np.unique(smoothed.ids, return_index=True, return_counts=True)
    by_start = np.argsort(smoothed.frames[first], kind="stable")
    first, last = first[by_start], (first + lengths - 1)[by_start]
    starts, ends = smoothed.take(first), smoothed.take(last)
    span = np.minimum(last - first, max(round(_VELOCITY_WINDOW / step), 1))
    duration = span[:, None] + 2.0 / step  # padded, since a brief track's velocity is mostly noise
    start_velocity = (still[first + span] - still[first]) / duration
    end_velocity = (still[last] - still[last - span]) / duration
    start_points, start_heights = starts.centres, starts.sizes[:, 1]
    end_points, end_heights = ends.centres, ends.sizes[:, 1]

    candidates = []
    for gap in range(1, int(min(refinement.link_gap / step, np.ptp(rows.frames))) + 2):
        frames = ends.frames + gap
        end_points = end_points + camera.shift(frames, end_points)
        earliest = np.searchsorted(starts.frames, frames)
        old, place = runs(np.searchsorted(starts.frames, frames, side="right") - earliest)
        new = earliest[old] + place
        way = start_points[new] - end_points[old]
        miss = sum(
            np.linalg.norm((way - gap * velocity) * _UPRIGHT, axis=1)
            for velocity in (end_velocity[old], start_velocity[new])
        ) / (end_heights[old] + start_heights[new])
        gains = np.full(len(old), 1.0 - 0.5 * (gap * step / refinement.link_gap) ** 2)
        gains -= (miss / (refinement.link_radius + refinement.link_drift * gap * step)) ** 2
        gains -= (np.log(end_heights[old] / start_heights[new]) / refinement.link_growth) ** 2
        fits = (gains > 0) & (ends.labels[old] == starts.labels[new])
        candidates.append((old[fits], new[fits], gains[fits]))

    old, new, gains = (np.concatenate(column) for column in zip(*candidates, strict=True))
    linked_ids = ids.copy()
    for pair in sorted(best_pairs(old, new, gains), key=new.__getitem__):  # so that chains resolve
        linked_ids[by_start[new[pair]]] = linked_ids[by_start[old[pair]]]
    return rows._replace(ids=linked_ids[np.searchsorted(ids, rows.ids)])
