"""What a detector finds in one frame."""

from typing import NamedTuple

import numpy as np


class Detections(NamedTuple):
    """(N, 4) boxes x1, y1, x2, y2 in the source's pixels, (N,) scores and (N,) labels from 0."""

    boxes: np.ndarray
    scores: np.ndarray
    labels: np.ndarray

    @classmethod
    def empty(cls) -> "Detections":
        return cls(np.empty((0, 4)), np.empty(0), np.empty(0, np.int64))

    def select(self, rows: np.ndarray) -> "Detections":
        """The rows that an (N,) mask or an array of indices picks."""
        return Detections(self.boxes[rows], self.scores[rows], self.labels[rows])
