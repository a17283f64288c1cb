"""A frame's detections as records, in an order that does not depend on the caller's."""

from typing import Any

import numpy as np

from .boxes import Box, corners, is_usable
from .classes import count_detection, score_level
from .compilation import allocating_kernel, kernel
from .records import DETECTION

LARGE_SCORE, INVERTED_BOXES = -1, -2

_LARGEST_SCORE = 1.5  # Some detectors overshoot 1 a little.
_STRONG_LEVEL = 0.85  # mean score, weighted by score^4, of YOLOX-X by day
_LOWEST_SCALE = 0.4  # Below this, weak scores are more likely noise than a weak detector.
_CLEAR_SCORE = 0.9  # the confidence at which `measurement_noise` holds


@kernel
def _sort_key(box: Box, score: float, label: int) -> float:
    """The left edge. The other values, under irrational weights, only break ties."""
    rest = np.pi * box[1] + np.e * box[2] + 2**0.5 * box[3] + 3**0.5 * score + 5**0.5 * label
    return box[0] + 1e-5 * rest


@kernel
def set_confidence(detection: Any, scale: float, settings: Any) -> None:
    detection.confidence = min(detection.score / scale, 1.0)
    detection.noise = np.exp(
        np.float32(2.0 * settings.score_noise * (_CLEAR_SCORE - detection.confidence))
    )


@kernel
def _calibrate(detections: np.ndarray, scene: Any, settings: Any) -> None:
    """Put each class's scores on the scale of a strong detector, for use as cues in matching."""
    for column in range(len(detections)):
        count_detection(detections[column], scene)
    for column in range(len(detections)):
        detection = detections[column]
        scale = score_level(detection.label, scene) / _STRONG_LEVEL
        scale = min(max(scale, _LOWEST_SCALE), 1.0) if settings.calibrate_scores else 1.0
        set_confidence(detection, scale, settings)


@kernel
def input_fault(boxes: np.ndarray, scores: np.ndarray, scene: Any) -> int:
    """A negative code if the frame is plainly in other units than `update` takes, or 0."""
    balance = scene.box_balance
    for index in range(len(boxes)):
        score, (x1, y1, x2, y2) = scores[index], corners(boxes[index])
        if _LARGEST_SCORE < score < np.inf:
            return LARGE_SCORE
        balance += (x2 > x1) & (y2 > y1)
        balance -= (0.0 < x2 < x1) | (0.0 < y2 < y1)
    if balance < 0:
        return INVERTED_BOXES
    scene.box_balance = balance
    return 0


@allocating_kernel
def gather_detections(
    boxes: np.ndarray, scores: np.ndarray, labels: np.ndarray, scene: Any, settings: Any
) -> tuple[np.ndarray, np.ndarray]:
    """The usable detections from left to right, and their (4, N) edges. No labels means class 0."""
    keys = np.empty(len(boxes), np.float64)
    count = 0
    for index in range(len(boxes)):
        box = boxes[index, 0], boxes[index, 1], boxes[index, 2], boxes[index, 3]
        keys[index] = np.inf
        if settings.min_score < scores[index] < np.inf and is_usable(box):
            keys[index] = _sort_key(box, scores[index], labels[index] if len(labels) else 0)
            count += 1
    order = np.argsort(keys)
    detections, edges = np.empty(count, DETECTION), np.empty((4, count), np.float64)
    for column in range(count):
        detection, index = detections[column], order[column]
        detection.index, detection.score = index, scores[index]
        detection.label = labels[index] if len(labels) else 0
        detection.track, detection.crowding, detection.nesting = -1, 0.0, 0.0
        for side in range(4):
            detection.box[side] = edges[side, column] = boxes[index, side]
    scene.has_boxes = len(boxes) > 0
    _calibrate(detections, scene, settings)
    return detections, edges
