"""Test-time augmentation: each frame at several scales, with the detections merged."""

from dataclasses import replace

import cv2
import numpy as np

from steadytrack.association.matching import overlap_matrix
from steadytrack.structures.detections import Detections
from steadytrack.structures.detector import Detector
from steadytrack.structures.frames import Frame

# Zoom, and whether mirrored.
_AUGMENTATIONS = ((1.0, False), (1.4, True), (0.7, True))
_SAME_OBJECT_IOU = 0.5
_SAME_ACROSS_SCALES_IOU = 0.3  # A box's size shifts with the zoom.
_LEAST_SCORE = 0.03


def detect_augmented(detector: Detector, frame: Frame) -> Detections:
    """Each object once, with the mean of its two best scores among the augmentations."""
    passes = [_detect(detector, frame, *augmentation) for augmentation in _AUGMENTATIONS]
    boxes, scores, labels = (np.concatenate(column) for column in zip(*passes, strict=True))
    pass_of = np.repeat(np.arange(len(passes)), [len(one.scores) for one in passes])
    overlaps = overlap_matrix(boxes, boxes) * (labels[:, None] == labels)
    is_same = (overlaps > _SAME_OBJECT_IOU) | _counterparts(overlaps, pass_of)
    is_free, leaders = np.ones(len(boxes), bool), []
    merged_boxes, merged_scores = boxes.copy(), scores.copy()
    for leader in np.argsort(-scores):
        if not is_free[leader]:
            continue
        group = is_free & is_same[leader]
        group[leader], is_free[group] = True, False
        best = np.zeros(len(passes))
        np.maximum.at(best, pass_of[group], scores[group])
        merged_boxes[leader] = np.average(boxes[group], axis=0, weights=scores[group] ** 2)
        merged_scores[leader] = np.sort(best)[-2:].mean()
        leaders.append(leader)
    return Detections(merged_boxes[leaders], merged_scores[leaders], labels[leaders])


def _counterparts(overlaps: np.ndarray, pass_of: np.ndarray) -> np.ndarray:
    """(N, N): pairs from two passes, in which each box is the other's best match in its pass."""
    is_best = np.zeros(overlaps.shape, bool)
    for number in np.unique(pass_of):
        own = overlaps[:, pass_of == number]
        is_best[:, pass_of == number] = own == own.max(axis=1, keepdims=True)
    return is_best & is_best.T & (overlaps > _SAME_ACROSS_SCALES_IOU)


def _detect(detector: Detector, frame: Frame, zoom: float, mirrored: bool) -> Detections:
    image = cv2.resize(frame.image, None, fx=zoom, fy=zoom)
    image = cv2.flip(image, 1) if mirrored else image
    boxes, scores, labels = detector.detect([replace(frame, image=image)], alone=False)[0]
    if mirrored:
        boxes[:, [2, 0]] = frame.source_size[0] - boxes[:, [0, 2]]
    kept = scores >= _LEAST_SCORE
    return Detections(boxes[kept], scores[kept], labels[kept])
