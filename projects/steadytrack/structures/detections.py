"""What a detector finds in one frame."""

from typing import Any, NamedTuple

import numpy as np


class Detections(NamedTuple):
    """(N, 4) boxes x1, y1, x2, y2 in the source's pixels, (N,) scores and (N,) labels from 0."""

    boxes: np.ndarray
    scores: np.ndarray
    labels: np.ndarray

    @classmethod
    def empty(cls) -> "Detections":
        return cls(np.empty((0, 4)), np.empty(0), np.empty(0, np.int64))

    @classmethod
    def from_supervision(cls, found: Any) -> "Detections":
        """From `supervision.Detections`. Absent scores are 1, and absent labels 0."""
        count = len(found.xyxy)
        scores = np.ones(count) if found.confidence is None else found.confidence
        labels = np.zeros(count, np.int64) if found.class_id is None else found.class_id
        return cls(found.xyxy, scores, labels)

    def select(self, rows: np.ndarray) -> "Detections":
        """The rows that an (N,) mask or an array of indices picks."""
        return Detections(self.boxes[rows], self.scores[rows], self.labels[rows])
