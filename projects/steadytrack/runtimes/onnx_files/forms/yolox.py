"""Megvii's YOLOX, and ByteTrack's: one output of (1, places, 5 + classes)."""

from functools import cache

import numpy as np

from steadytrack.runtimes.onnx_files.form import (
    LOWEST_SCORE,
    Form,
    from_centres,
    without_duplicates,
)
from steadytrack.runtimes.onnx_files.preparation import Preparation
from steadytrack.runtimes.pixels import IMAGENET_MEAN, IMAGENET_STD, takes_raw_pixels
from steadytrack.structures.detections import Detections

_STRIDES = (8, 16, 32)
_FOCUS_CHANNELS = 12


class YOLOX(Form):
    def recognises(self) -> bool:
        # Other YOLOs give rows of this length too, but only YOLOX begins with its Focus layer.
        has_focus = any(kernel.shape[1] == _FOCUS_CHANNELS for kernel in self.graph.kernels()[:1])
        shapes = list(self.graph.outputs.values())
        if not (has_focus and len(shapes) == 1 and len(shapes[0]) == 3):
            return False
        height, width = next(iter(self.graph.inputs.values()))[2:]
        return not (height and width) or shapes[0][1] in (None, len(_grid((width, height))))

    def preparation(self) -> Preparation:
        if all(map(takes_raw_pixels, self.graph.kernels()[:1])):
            return Preparation()
        return Preparation(rgb=True, mean=IMAGENET_MEAN, std=IMAGENET_STD)

    def class_count(self) -> int | None:
        length = next(iter(self.graph.outputs.values()))[-1]
        return length and length - 5

    def decode(self, outputs: dict[str, np.ndarray], size: tuple[int, int]) -> Detections:
        (rows,) = outputs.values()
        places = np.flatnonzero(rows[:, 4] >= LOWEST_SCORE)
        boxes, objectness, class_scores = np.split(rows[places], [4, 5], axis=1)
        if "Exp" not in self.graph.operations:  # The file leaves decoding to us.
            cells, strides = np.split(_grid(size)[places], [2], axis=1)
            boxes = np.hstack([boxes[:, :2] + cells, np.exp(boxes[:, 2:])]) * strides
        scores, labels = self.best_classes(class_scores)
        return without_duplicates(
            Detections(from_centres(boxes), scores * objectness[:, 0], labels)
        )


@cache
def _grid(size: tuple[int, int]) -> np.ndarray:
    """The (places, 3) column, row and stride of each place."""
    levels = []
    for stride in _STRIDES:
        rows, columns = np.indices((size[1] // stride, size[0] // stride)).reshape(2, -1)
        levels.append(np.column_stack([columns, rows, np.full_like(rows, stride)]))
    return np.vstack(levels)
