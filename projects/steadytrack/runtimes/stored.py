"""Boxes that were found earlier, as a detector."""

from collections.abc import Mapping, Sequence

import numpy as np

from steadytrack.structures.box_table import BoxTable
from steadytrack.structures.detections import Detections
from steadytrack.structures.detector import Detector
from steadytrack.structures.frames import Frame
from steadytrack.structures.model_info import ModelInfo

_PICTURE_SIZE = (960, 544)  # for an embedder


class StoredDetector(Detector):
    """Gives each frame the rows of `table` that have its number.

    Args:
        classes: the names of classes 1, 2, ...
        camera_motion: for each frame number, the (2, 3) map from the frame before.
    """

    def __init__(
        self,
        table: BoxTable,
        classes: Sequence[str] = ("person",),
        camera_motion: Mapping[int, np.ndarray] | None = None,
    ) -> None:
        self.info = ModelInfo(_PICTURE_SIZE, tuple(classes), {})
        self.camera_motion = camera_motion or {}
        self._table = table

    def detect(self, frames: Sequence[Frame], alone: bool) -> list[Detections]:
        table = self._table
        return [
            Detections(table.boxes[rows], table.scores[rows], table.classes[rows] - 1)
            for rows in table.frame_slices([frame.index + 1 for frame in frames])
        ]
