"""Improving a whole sequence's tracks with hindsight."""

from collections.abc import Mapping, Sequence

import numpy as np

from .arrays import usable_boxes
from .clock import FRAME_RATE
from .linking import link
from .smoothing import Camera, Refinement, Timeline, TrackRows, smooth, usual_spacing

__all__ = ["Refinement", "TrackRows", "refine_tracks"]

_FULL_LENGTH = 90.0  # In a shorter sequence, tracks are short through no fault of their own.
_SURE_SCORE = 0.85  # Neighbours that score more than this do not make a track look worse.
_DETECTION_INTERVAL = 4.0  # `track` detects about this often, in frames of 1/30 s.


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
    timestamps: Mapping[int, float] | None = None,
    embeddings: Mapping[int, Sequence[np.ndarray]] | None = None,
    refinement: Refinement | None = None,
) -> TrackRows:
    """Link broken tracks, drop doubtful ones, fill gaps and smooth. Sorted by frame, then id.

    Args:
        frames, ids, boxes, scores, labels: one sequence's online tracks, in any order of rows.
        detection_index: (N,) from `Tracks`. Rows with -1 were only predicted, and are replaced.
        camera_motion: for each frame number, the (2, 3) map from the frame before.
        frame_rate: frames a second.
        timestamps: for each frame number, its seconds; in place of `frame_rate`.
        embeddings: for each id, some of its (stripes, D) or (D,) features, in order of time.
    """
    refinement = refinement or Refinement()
    labels = np.zeros(len(ids), np.int64) if labels is None else labels
    rows = TrackRows(frames, ids, boxes.astype(np.float64), scores, labels)
    is_seen = True if detection_index is None else detection_index >= 0
    rows = rows.take(usable_boxes(rows.boxes) & is_seen).by_track()
    if not len(rows.ids):
        return rows
    camera, timeline = Camera(camera_motion or {}), Timeline(timestamps, frame_rate)
    rows = _with_commonest_labels(rows)
    if refinement.link_gap > 0:
        rows = link(rows, camera, timeline, embeddings or {}, refinement).by_track()
    rows = rows.take(_is_credible(rows, timeline, refinement))
    if len(rows.ids):
        rows, _ = smooth(rows, camera, timeline, refinement)
    return rows.take(np.lexsort((rows.ids, rows.frames)))


def _with_commonest_labels(rows: TrackRows) -> TrackRows:
    _, track = np.unique(rows.ids, return_inverse=True)
    labels, label = np.unique(rows.labels, return_inverse=True)
    votes = np.zeros((track.max() + 1, len(labels)), np.int32)
    np.add.at(votes, (track, label), 1)
    return rows._replace(labels=labels[votes.argmax(axis=1)][track])


def _is_credible(rows: TrackRows, timeline: Timeline, refinement: Refinement) -> np.ndarray:
    """A track earns its place by time seen, the sooner the better it scores for its class."""
    _, track = np.unique(rows.ids, return_inverse=True)
    _, label, label_counts = np.unique(rows.labels, return_inverse=True, return_counts=True)
    mean_scores = np.bincount(label, rows.scores) / label_counts
    quality = rows.scores / mean_scores.clip(1e-9, _SURE_SCORE)[label]

    times, spacing = timeline.at(rows.frames), usual_spacing(rows, timeline)
    continues = np.append(False, np.diff(rows.ids) == 0)
    # A row stands for the time since the one before, but not for a gap.
    intervals = np.minimum(np.diff(times, prepend=times[0]), max(spacing, _DETECTION_INTERVAL))
    durations = np.where(continues, intervals, spacing)
    support = np.bincount(track, durations * (quality - refinement.min_quality))
    needed = refinement.doubt * min(np.ptp(times) / _FULL_LENGTH, 1.0)
    return support[track] >= needed
