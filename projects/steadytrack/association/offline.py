"""Improving a whole sequence's tracks with hindsight."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from .table import FRAME_RATE

_LONGEST_GAP = 30.0  # frames of 1/30 s


class TrackRows(NamedTuple):
    """One row a box: (N,) frames and ids, (N, 4) boxes x1 y1 x2 y2, (N,) scores and labels."""

    frames: np.ndarray
    ids: np.ndarray
    boxes: np.ndarray
    scores: np.ndarray
    labels: np.ndarray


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
) -> TrackRows:
    """Refine the online tracks of one sequence. The result is sorted by frame, then id.

    Args:
        frames, ids, boxes, scores, labels: one row a box, in any order; see `TrackRows`.
        detection_index: (N,) from `Tracks`. Rows with -1 were only predicted, and are replaced.
        camera_motion: for each frame number, the (2, 3) map from the frame before.
        frame_rate: frames a second.
    """
    labels = np.zeros(len(ids), np.int64) if labels is None else labels
    order = np.lexsort((frames, ids))
    if detection_index is not None:
        order = order[detection_index[order] >= 0]
    frames, ids, boxes, scores, labels = (x[order] for x in (frames, ids, boxes, scores, labels))
    gaps = np.diff(frames, append=frames[-1:])
    fills = (np.diff(ids, append=-1) == 0) & (gaps <= _LONGEST_GAP * frame_rate / FRAME_RATE)
    counts = np.where(fills, gaps, 1)
    source = np.repeat(np.arange(len(ids)), counts)
    offset = np.arange(len(source)) - np.repeat(np.cumsum(counts) - counts, counts)
    share = (offset / counts[source])[:, None]
    boxes = (1 - share) * boxes[source] + share * boxes[source + (offset > 0)]
    rows = TrackRows(frames[source] + offset, ids[source], boxes, scores[source], labels[source])
    order = np.lexsort((rows.ids, rows.frames))
    return TrackRows(*(column[order] for column in rows))
