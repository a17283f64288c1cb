"""Any detector whose description names its outputs."""

import numpy as np

from steadytrack.runtimes.onnx_files.form import Form, from_centres, without_duplicates
from steadytrack.runtimes.onnx_files.preparation import Preparation
from steadytrack.structures.detections import Detections


class Described(Form):
    def recognises(self) -> bool:
        return "boxes" in self.described

    def preparation(self) -> Preparation:
        return Preparation()

    def class_count(self) -> int | None:
        if "labels" in self.described:
            return self.graph.scores_behind(self.described["labels"])
        shape = self.graph.outputs[self.described["scores"]]
        return shape[2] if len(shape) == 3 else 1

    def decode(self, outputs: dict[str, np.ndarray], size: tuple[int, int]) -> Detections:
        described = self.described
        boxes, scores = outputs[described["boxes"]], outputs[described["scores"]]
        boxes = from_centres(boxes) if described.get("centres") else boxes
        boxes = boxes * np.tile(size, 2) if described.get("relative") else boxes
        if "labels" in described:
            labels = outputs[described["labels"]]
        else:
            scores, labels = self.best_classes(scores[:, None] if scores.ndim == 1 else scores)
        if described.get("logits"):
            scores = (1 + np.tanh(scores / 2)) / 2  # The sigmoid, with no overflow.
        return without_duplicates(Detections(boxes, scores, labels))
