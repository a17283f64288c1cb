"""What Python calls: a whole frame at once, or the steps of one for trackers with their own rounds.

`scenes` and `options` are arrays of one record, which Numba receives faster than a bare record.
"""

from functools import partial
from typing import Any

import numpy as np

from .appearance import fill_inverse_norms, reidentify, sample_similarities, update_embedding
from .assignment import best_assignment
from .boxes import corners, iou, overlapping_pairs
from .classes import count_detection
from .compilation import allocating_kernel, entry_point, kernel
from .detections import gather_detections, input_fault, set_confidence
from .joint import match_jointly
from .life_cycle import (
    begin_frame,
    finish_frame,
    may_start_track,
    observe,
    restart_motion,
    start_track,
)
from .rounds import match_in_rounds


@kernel
def _update_and_start(
    tracks: np.ndarray, detections: np.ndarray, appearance: Any, scene: Any, settings: Any
) -> None:
    """Update the matched tracks; let each good leftover detection resume a track or start one."""
    gallery, embeddings, inverse_norms = appearance
    if len(embeddings):
        sample_similarities(tracks, detections, appearance, scene, settings)
    old_tracks = tracks[: scene.count]
    for column in range(len(detections)):
        detection = detections[column]
        row, index = detection.track, detection.index
        has_embedding = len(embeddings) > 0 and inverse_norms[index, 0] > 0.0
        if row >= 0:
            observe(tracks[row], detection, scene, settings)
        elif not may_start_track(detection, settings):
            continue
        elif has_embedding and settings.recovery_age > 0.0:
            row = reidentify(old_tracks, detection, appearance, scene, settings)
            if row >= 0:
                restart_motion(tracks[row], detection, scene, settings)
        if row < 0:
            row = scene.count
            scene.count += 1
            is_first = scene.frame == scene.first_frame and not settings.reconfirm
            is_sure = detection.confidence > settings.instant_score
            confirmed = settings.min_evidence == 0.0 and (is_first or is_sure)
            start_track(tracks[row], detection, confirmed, scene, settings)
        if has_embedding:
            embedding = embeddings[index], inverse_norms[index]
            update_embedding(tracks[row], gallery[row], embedding, scene, settings)


@allocating_kernel
def _track_frame(
    tracks: np.ndarray,
    gallery: np.ndarray,
    report: np.ndarray,
    scenes: np.ndarray,
    options: np.ndarray,
    boxes: np.ndarray,
    scores: np.ndarray,
    labels: np.ndarray,
    embeddings: np.ndarray,
    camera_motion: np.ndarray,
    step: float,
) -> tuple[int, int]:
    """One update. The table needs a free row for each box. Returns rows in use and rows shown."""
    scene, settings = scenes[0], options[0]
    fault = input_fault(boxes, scores, scene)
    if fault:
        return scene.count, fault
    begin_frame(tracks, scene, camera_motion, step, settings)
    detections, box_edges = gather_detections(boxes, scores, labels, scene, settings)
    inverse_norms = np.empty((embeddings.shape[0], embeddings.shape[1]), np.float64)
    fill_inverse_norms(embeddings, detections, inverse_norms, settings.high_score)
    appearance = gallery, embeddings, inverse_norms
    if settings.joint_matching:
        match_jointly(tracks[: scene.count], detections, box_edges, appearance, scene, settings)
    else:
        match_in_rounds(tracks[: scene.count], detections, box_edges, appearance, scene, settings)
    _update_and_start(tracks, detections, appearance, scene, settings)
    shown = finish_frame(tracks, gallery, report, scene, settings)
    return scene.count, shown


@partial(entry_point, _nrt=False)  # Borrowing the arrays saves an allocation for each.
def track_frame(arguments: Any) -> tuple[int, int]:
    return _track_frame(*arguments)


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
        set_confidence(detection, 1.0, settings)
        if detection.track >= 0:
            detection.label = tracks[detection.track].label
        count_detection(detection, scene)
        if detection.track >= 0:
            observe(tracks[detection.track], detection, scene, settings)
        else:
            start_track(tracks[scene.count], detection, confirmed, scene, settings)
            scene.count += 1


@entry_point
def finish(
    tracks: np.ndarray,
    gallery: np.ndarray,
    report: np.ndarray,
    scenes: np.ndarray,
    options: np.ndarray,
) -> int:
    return finish_frame(tracks, gallery, report, scenes[0], options[0])


@entry_point
def overlaps(first: np.ndarray, second_edges: np.ndarray) -> Any:
    """Sparse rows (starts, partners, IoU) of the overlapping pairs of (M, 4) and (4, N) boxes."""
    starts, partners = overlapping_pairs(first, second_edges)
    values = np.zeros(starts[-1], np.float64)
    for row in range(len(first)):
        for edge in range(starts[row], starts[row + 1]):
            values[edge] = iou(corners(first[row]), corners(second_edges[:, partners[edge]]))
    return starts, partners[: starts[-1]], values


@entry_point
def assign(starts: np.ndarray, partners: np.ndarray, gains: np.ndarray, columns: int) -> np.ndarray:
    return best_assignment(starts, partners, gains, columns)
