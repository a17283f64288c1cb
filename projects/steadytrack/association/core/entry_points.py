"""What Python calls: a whole frame at once, or the steps of one for trackers with their own rounds.

`scenes` and `options` are arrays of one record, which Numba receives faster than a bare record.
"""

from typing import Any

import numpy as np

from .appearance import inverse_lengths, remember
from .assignment import best_assignment
from .boxes import corners, iou, overlapping_pairs
from .compilation import entry_point
from .detections import gather_detections
from .life_cycle import begin_frame, finish_frame, observe, start_track
from .rounds import match_in_rounds


@entry_point
def track_frame(
    tracks: np.ndarray,
    gallery: np.ndarray,
    scenes: np.ndarray,
    options: np.ndarray,
    boxes: np.ndarray,
    scores: np.ndarray,
    labels: np.ndarray,
    embeddings: np.ndarray,
    camera_motion: np.ndarray,
    step: float,
) -> Any:
    """One update. The table must have a free row for each box. Returns rows used, and tracks."""
    scene, settings = scenes[0], options[0]
    begin_frame(tracks, scene, camera_motion, step, settings)
    detections = gather_detections(boxes, scores, labels, settings.min_score)
    scales = inverse_lengths(embeddings, detections, settings.high_score)
    looks = gallery, embeddings, scales
    match_in_rounds(tracks[: scene.count], detections, looks, scene, settings)
    for column in range(len(detections)):
        detection = detections[column]
        row, index = detection.track, detection.index
        if row >= 0:
            observe(tracks[row], detection, scene, settings)
        elif detection.score > max(settings.birth_score, settings.high_score):
            row = scene.count
            scene.count += 1
            confirmed = scene.frame == 1 and not settings.reconfirm
            start_track(tracks[row], detection, confirmed, scene, settings)
        if row >= 0 and len(embeddings) and scales[index, 0] > 0.0:
            remember(tracks[row], gallery[row], embeddings[index], scales[index], settings)
    reported = finish_frame(tracks, gallery, scene, settings)
    return scene.count, reported


@entry_point
def begin(
    tracks: np.ndarray, scenes: np.ndarray, options: np.ndarray, motion: np.ndarray, step: float
) -> None:
    begin_frame(tracks, scenes[0], motion, step, options[0])


@entry_point
def absorb(
    tracks: np.ndarray,
    scenes: np.ndarray,
    options: np.ndarray,
    detections: np.ndarray,
    confirmed: bool,
) -> None:
    """Give each detection to its `track`, or start a track where that is -1."""
    scene, settings = scenes[0], options[0]
    for column in range(len(detections)):
        detection = detections[column]
        if detection.track >= 0:
            observe(tracks[detection.track], detection, scene, settings)
        else:
            start_track(tracks[scene.count], detection, confirmed, scene, settings)
            scene.count += 1


@entry_point
def finish(tracks: np.ndarray, gallery: np.ndarray, scenes: np.ndarray, options: np.ndarray) -> Any:
    return finish_frame(tracks, gallery, scenes[0], options[0])


@entry_point
def overlaps(first: np.ndarray, second: np.ndarray) -> Any:
    """Sparse rows (starts, partners, IoU) of the overlapping pairs."""
    starts, partners = overlapping_pairs(first, second)
    values = np.zeros(starts[-1], np.float64)
    for row in range(len(first)):
        for edge in range(starts[row], starts[row + 1]):
            values[edge] = iou(corners(first[row]), corners(second[partners[edge]]))
    return starts, partners[: starts[-1]], values


@entry_point
def assign(starts: np.ndarray, partners: np.ndarray, gains: np.ndarray, columns: int) -> np.ndarray:
    return best_assignment(starts, partners, gains, columns)
