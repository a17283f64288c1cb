"""Ultralytics' exports: (1, 4 + classes, places), or (1, N, 6) with NMS or without need of it."""

import json

import numpy as np

from steadytrack.errors import InputError
from steadytrack.runtimes.onnx_files.form import Form, from_centres, without_duplicates
from steadytrack.runtimes.onnx_files.preparation import Preparation
from steadytrack.structures.detections import Detections

_ROW_LENGTH = 6  # box, score and label


class Ultralytics(Form):
    def recognises(self) -> bool:
        if self.graph.metadata.keys() >= {"task", "stride", "names"}:
            return True
        # Tools that simplify or quantise a file may drop its metadata.
        shape = self.graph.outputs.get("output0", ())
        if "images" not in self.graph.inputs or len(self.graph.outputs) != 1 or len(shape) != 3:
            return False
        rows, columns = shape[1:]
        if self._has_labels:
            return columns == _ROW_LENGTH
        return rows is not None and (columns is None or rows < columns)

    def preparation(self) -> Preparation:
        task = self.graph.metadata.get("task", "detect")
        if task not in ("detect", "segment", "pose"):
            raise InputError(f"{self.graph.path} is for the task {task}, not for upright boxes")
        height, width = json.loads(self.graph.metadata.get("imgsz", "[640, 640]"))
        return Preparation(
            (width, height), rgb=True, std=(255.0,) * 3, stretch=self._is_detr, centre=True
        )

    def class_count(self) -> int | None:
        name, shape = next(iter(self.graph.outputs.items()))
        return self.graph.scores_behind(name) if self._has_labels else shape[1] and shape[1] - 4

    def decode(self, outputs: dict[str, np.ndarray], size: tuple[int, int]) -> Detections:
        # A second output holds masks, and later columns their weights, or keypoints.
        rows = next(iter(outputs.values()))
        if self._is_detr:
            boxes = from_centres(rows[:, :4]) * np.tile(size, 2)
            # Earlier releases give a score for each class, and later ones a score and a label.
            if rows.shape[1] == _ROW_LENGTH and (rows[:, 5] % 1 == 0).all():
                return Detections(boxes, rows[:, 4], rows[:, 5])
            return Detections(boxes, *self.best_classes(rows[:, 4:]))
        if self._has_labels:
            return Detections(rows[:, :4], rows[:, 4], rows[:, 5])
        scores, labels = self.best_classes(rows[4:].T)
        return without_duplicates(Detections(from_centres(rows[:4].T), scores, labels))

    @property
    def _is_detr(self) -> bool:
        return "GridSample" in self.graph.operations

    @property
    def _has_labels(self) -> bool:
        """Whether the network has picked each box's class itself."""
        return not self.graph.operations.isdisjoint({"NonMaxSuppression", "TopK"})
