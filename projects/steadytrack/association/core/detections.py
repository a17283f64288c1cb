"""A frame's detections as records, in an order that does not depend on the caller's."""

from typing import Any

import numpy as np

from .boxes import Box, is_usable
from .compilation import allocating_kernel, kernel
from .records import DETECTION

_STRONG_LEVEL = 0.85  # mean score, weighted by score^4, of YOLOX-X by day
_LOWEST_SCALE = 0.4  # Below this, weak scores are more likely noise than a weak detector.
_SCORE_MEMORY = 0.995  # per frame with detections
_CLEAR_SCORE = 0.9  # the confidence at which `measurement_noise` holds


@kernel
def _sort_key(box: Box, score: float, label: int) -> float:
    """The left edge. The other values, under irrational weights, only break ties."""
    rest = np.pi * box[1] + np.e * box[2] + 2**0.5 * box[3] + 3**0.5 * score + 5**0.5 * label
    return box[0] + 1e-5 * rest


@kernel
def _score_scale(detections: np.ndarray, scene: Any, settings: Any) -> float:
    """How this detector's better scores compare with a strong detector's."""
    if not settings.calibrate_scores:
        return 1.0
    sums = scene.score_sums
    if len(detections):
        sums[0] *= _SCORE_MEMORY
        sums[1] *= _SCORE_MEMORY
    for column in range(len(detections)):
        score = min(detections[column].score, 1.0)
        sums[0] += score**4
        sums[1] += score**5
    return min(max(sums[1] / (sums[0] + 1e-30) / _STRONG_LEVEL, _LOWEST_SCALE), 1.0)


@kernel
def set_confidence(detection: Any, scale: float, settings: Any) -> None:
    detection.confidence = min(detection.score / scale, 1.0)
    detection.noise = np.exp(
        np.float32(2.0 * settings.score_noise * (_CLEAR_SCORE - detection.confidence))
    )


@kernel
def _calibrate(detections: np.ndarray, scene: Any, settings: Any) -> None:
    scale = _score_scale(detections, scene, settings)
    for column in range(len(detections)):
        set_confidence(detections[column], scale, settings)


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
        detection.track, detection.crowding = -1, 0.0
        for side in range(4):
            detection.box[side] = edges[side, column] = boxes[index, side]
    _calibrate(detections, scene, settings)
    return detections, edges
