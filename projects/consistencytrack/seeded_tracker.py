"""The seeded variant's tracker: the shared one, told how the camera moved by the likely pairs."""

from __future__ import annotations

from typing import Any

import numpy as np
from mmdet.registry import MODELS

from consistencytrack.structures import Observations, Priors
from consistencytrack.tracker import as_array, last_seen_boxes
from steadytrack.association import Tracker
from steadytrack.association.clock import FRAME_RATE
from steadytrack.association.core.kalman import VALUE, VELOCITY
from steadytrack.structures.tracks import Tracks

LIKELY_ASSOCIATION = 0.6
MAX_VOTERS = 32
MAX_CANDIDATES = 256


@MODELS.register_module()
class SeededPairTracker:
    """`steadytrack.Tracker` on a head's detections and association vectors.

    It needs no pixels for camera motion. Each track just seen is paired with the detections of
    about its height, and of a high association score if the head gives one, and the pairs vote.

    Attributes:
        boxes, scores: (D, 4) and (D,), the last frame's detections.

    Args:
        preset, **overrides: as for `Tracker.from_preset`.
    """

    def __init__(self, preset: str = "default", **overrides: Any) -> None:
        self.core = Tracker.from_preset(preset, **overrides)
        self.reset()

    def reset(self) -> None:
        """Forget every track."""
        self.core.reset()
        self._timestamp: float | None = None
        self._vectors: np.ndarray | None = None
        self.boxes, self.scores = np.zeros((0, 4)), np.zeros(0)

    def priors(self) -> Priors:
        """Where the next frame's proposals may start."""
        return Priors(last_seen_boxes(self.core.rows), motion=0.0)

    def update(self, found: Observations, timestamp: float | None = None) -> Tracks:
        """Take a frame's findings, at `timestamp` seconds or 1/30 s on, and return its tracks."""
        boxes, scores = as_array(found.boxes), as_array(found.scores)
        vectors = None if found.embeddings is None else as_array(found.embeddings)
        voters = self.core.rows[self.core.rows["misses"] == 0][:MAX_VOTERS]
        likely = np.tile(scores > self.core.settings.high_score, (len(voters), 1))
        if vectors is not None and self._vectors is not None:
            likely &= self._vectors[voters["detection"]] @ vectors.T > LIKELY_ASSOCIATION
        frames = 1.0
        if timestamp is not None and self._timestamp is not None:
            frames = (timestamp - self._timestamp) * FRAME_RATE
        shift = _camera_shift(voters, frames, boxes, likely)
        self._timestamp, self._vectors = timestamp, vectors
        self.boxes, self.scores = boxes, scores
        return self.core.update(boxes, scores, None, vectors, shift, timestamp)


def _camera_shift(
    tracks: np.ndarray, frames: float, boxes: np.ndarray, likely: np.ndarray
) -> np.ndarray | None:
    """The (2, 3) shift, if any, that brings clearly more tracks onto a `likely` partner."""
    heights = tracks["last_box"][:, 3] - tracks["last_box"][:, 1]
    alike = np.abs(boxes[:, 3] - boxes[:, 1] - heights[:, None]) < heights[:, None] / 4
    rows, columns = np.nonzero(likely & alike)
    first_pairs = np.unique(rows, return_index=True)[1]
    if len(first_pairs) < 3:
        return None
    expected = tracks["filter"][:, :2, VALUE] + frames * tracks["filter"][:, :2, VELOCITY]
    shifts = (boxes[columns, :2] + boxes[columns, 2:]) / 2 - expected[rows]
    shortest = np.argsort(np.abs(shifts).sum(1), kind="stable")[:MAX_CANDIDATES]
    candidates = np.vstack([np.zeros(2), shifts[shortest]])
    distances = ((candidates[:, None] - shifts) ** 2).sum(-1) / (0.1 * heights[rows]) ** 2
    agreement = np.exp(-distances / 2)
    # Each track votes once for a candidate, with its best partner.
    votes = np.maximum.reduceat(agreement, first_pairs, axis=1).sum(1)
    best = votes.argmax()
    if votes[best] < votes[0] + 1:
        return None
    return np.column_stack([np.eye(2), np.average(shifts, 0, agreement[best])])
