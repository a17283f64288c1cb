"""A frame's detections as records, in an order that does not depend on the caller's."""

from typing import Any

import numpy as np

from .boxes import corners, is_usable, store_box
from .compilation import kernel
from .records import DETECTION


@kernel
def _precedes(first: Any, second: Any) -> bool:
    if first.score != second.score:
        return first.score > second.score
    for side in range(4):
        if first.box[side] != second.box[side]:
            return first.box[side] < second.box[side]
    return first.label < second.label


@kernel
def gather_detections(
    boxes: np.ndarray, scores: np.ndarray, labels: np.ndarray, min_score: float
) -> np.ndarray:
    """The usable detections, best first. Empty `labels` means class 0."""
    detections = np.empty(len(boxes) + 1, DETECTION)
    count = 0
    for index in range(len(boxes)):
        box = corners(boxes[index])
        if min_score < scores[index] < np.inf and is_usable(box):
            detection = detections[count]
            detection.index, detection.score, detection.track = index, scores[index], -1
            detection.label = labels[index] if len(labels) else 0
            store_box(detection.box, box)
            count += 1

    # Shell sort: linear on the sorted output of NMS, and far quicker to compile than NumPy's.
    gap = 1
    while gap < count // 9:
        gap = 3 * gap + 1
    while gap > 0:
        for start in range(gap, count):
            detections[count] = detections[start]
            position = start
            while position >= gap and _precedes(detections[count], detections[position - gap]):
                detections[position] = detections[position - gap]
                position -= gap
            detections[position] = detections[count]
        gap //= 3
    return detections[:count]
