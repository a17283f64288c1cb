"""A Python function as the detector."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from steadytrack.errors import InputError
from steadytrack.runtimes.classes import ClassChoice, assumed_classes
from steadytrack.structures.detections import Detections
from steadytrack.structures.detector import Detector
from steadytrack.structures.frames import Frame, in_source_pixels
from steadytrack.structures.model_info import DEFAULT_INPUT_SIZE, ModelInfo

DetectingFunction = Callable[[np.ndarray], Any]


class FunctionDetector(Detector):
    """Calls `function` on each (H, W, 3) uint8 BGR image, from one thread at a time.

    It returns (N, 4) boxes x1, y1, x2, y2 in that image's pixels, (N,) scores and (N,) labels from
    0, as arrays, lists or tensors; or supervision's `Detections`.
    """

    def __init__(self, function: DetectingFunction, classes: ClassChoice = None) -> None:
        self.info = ModelInfo(DEFAULT_INPUT_SIZE, assumed_classes(None, classes))
        self._function, self._lock = function, threading.Lock()

    def detect(self, frames: Sequence[Frame], alone: bool) -> list[Detections]:
        return [self._detect(frame) for frame in frames]

    def _detect(self, frame: Frame) -> Detections:
        with self._lock:
            # A copy, since the function may draw on it.
            found = _as_detections(self._function(frame.image.copy()))
        found = found.select(found.labels < len(self.info.classes))
        return found._replace(boxes=in_source_pixels(found.boxes, frame))


def _as_detections(result: Any) -> Detections:
    if hasattr(result, "xyxy"):
        result = Detections.from_supervision(result)
    try:
        boxes, scores, labels = (_as_array(part) for part in result)
    except (TypeError, ValueError):
        raise InputError(
            "the model's function must return three arrays: boxes, scores and labels from 0"
        ) from None
    if boxes.size == scores.size == labels.size == 0:
        return Detections.empty()
    if scores.ndim != 1 or boxes.shape != (len(scores), 4) or labels.shape != scores.shape:
        raise InputError(
            f"the model's function returned boxes {boxes.shape}, scores {scores.shape} and labels "
            f"{labels.shape}, where (N, 4), (N,) and (N,) are needed"
        )
    if not (np.isfinite(labels) & (labels >= 0) & (labels == labels.round())).all():
        raise InputError(
            "the model's function returned labels that are not whole numbers from 0; the order is "
            "boxes, scores, labels"
        )
    return Detections(boxes, scores, labels.astype(np.int64))


def _as_array(values: Any) -> np.ndarray:
    # A tensor may be on a GPU or need gradients; its list is plain.
    is_tensor = hasattr(values, "detach")
    return np.array(values.tolist() if is_tensor else values, dtype=float)
