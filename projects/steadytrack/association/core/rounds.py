"""The matching rounds of the published trackers. The settings switch each one on."""

from typing import Any

import numpy as np

from .appearance import similarity, similarity_gaps
from .assignment import best_assignment
from .boxes import corners, iou, overlapping_pairs, store_box
from .compilation import allocating_kernel, kernel
from .life_cycle import direction_to
from .timing import is_expired

MAIN, LOW_SCORE, TENTATIVE, LAST_SEEN = range(4)
_NOWHERE = (np.inf, np.inf, np.inf, np.inf)


@kernel
def _min_iou(stage: int, settings: Any) -> float:
    if stage == MAIN:
        return settings.min_iou
    if stage == LOW_SCORE:
        return settings.low_score_iou
    return settings.tentative_iou if stage == TENTATIVE else settings.last_seen_iou


@kernel
def _takes_part(track: Any, stage: int, scene: Any, settings: Any) -> bool:
    if track.detection >= 0 or is_expired(track, scene, settings.max_age):
        return False
    if stage == MAIN:
        return track.confirmed or settings.tentative_iou >= 1.0
    if stage == LOW_SCORE:
        return track.confirmed and track.misses == 0
    return stage == LAST_SEEN or not track.confirmed


@allocating_kernel
def _add_cues(
    tracks: np.ndarray,
    detections: np.ndarray,
    graph: Any,
    appearance: Any,
    frame: int,
    settings: Any,
) -> None:
    """Add OC-SORT's direction term and Deep OC-SORT's appearance term to the gains."""
    starts, partners, gains = graph
    gallery, embeddings, inverse_norms = appearance
    uses_appearance = len(embeddings) > 0 and settings.appearance_weight > 0.0
    gaps = np.zeros(len(tracks) + len(detections), np.float64)
    if uses_appearance and settings.adaptive_weight_cap > 0.0:
        gaps = similarity_gaps(tracks, detections, appearance, settings)
    for row in range(len(tracks)):
        track = tracks[row]
        for edge in range(starts[row], starts[row + 1]):
            if gains[edge] <= 0.0:
                continue
            detection = detections[partners[edge]]
            if settings.direction_weight > 0.0:
                x, y = direction_to(track, corners(detection.box), frame)
                along = x * track.direction[0] + y * track.direction[1]
                agreement = np.arcsin(min(max(along, -1.0), 1.0)) / np.pi  # (pi / 2 - angle) / pi
                gains[edge] += settings.direction_weight * detection.score * agreement
            index = detection.index
            if uses_appearance and track.has_appearance and inverse_norms[index, 0] > 0.0:
                cap = settings.adaptive_weight_cap
                boost = min(gaps[row], cap) + min(gaps[len(tracks) + partners[edge]], cap)
                cosine = similarity(gallery[row], embeddings[index], inverse_norms[index], settings)
                gains[edge] += (settings.appearance_weight + 0.5 * boost) * cosine


@allocating_kernel
def _match_stage(
    tracks: np.ndarray,
    detections: np.ndarray,
    box_edges: np.ndarray,
    appearance: Any,
    stage: int,
    scene: Any,
    settings: Any,
) -> None:
    min_iou = _min_iou(stage, settings)
    queries = np.empty((len(tracks), 4), np.float64)
    for row in range(len(tracks)):
        track = tracks[row]
        box = corners(track.last_box) if stage == LAST_SEEN else corners(track.box)
        takes_part = _takes_part(track, stage, scene, settings)
        store_box(queries[row], box if takes_part else _NOWHERE)
    starts, partners = overlapping_pairs(queries, box_edges)

    overlaps = np.zeros(starts[-1], np.float64)
    claims = np.zeros(len(detections), np.int64)
    is_contested = False
    for row in range(len(tracks)):
        choices = 0
        for edge in range(starts[row], starts[row + 1]):
            detection = detections[partners[edge]]
            is_wanted = (detection.score > settings.high_score) != (stage == LOW_SCORE)
            if is_wanted and detection.track < 0 and detection.label == tracks[row].label:
                overlaps[edge] = iou(corners(queries[row]), corners(detection.box))
                if settings.fuse_score and stage != LOW_SCORE:
                    overlaps[edge] *= detection.score
                if overlaps[edge] > min_iou:
                    choices += 1
                    claims[partners[edge]] += 1
                    is_contested |= choices > 1 or claims[partners[edge]] > 1

    # SORT assigns first and rejects weak matches afterwards; ByteTrack gates first.
    gate_first = settings.gate_first or (stage == MAIN and not is_contested)
    gains = np.zeros(len(overlaps), np.float64)
    for edge in range(len(gains)):
        gains[edge] = overlaps[edge] - (min_iou if gate_first else 0.0)
    if stage == MAIN and is_contested:
        _add_cues(tracks, detections, (starts, partners, gains), appearance, scene.frame, settings)
    edges = best_assignment(starts, partners, gains, len(detections))
    for row in range(len(tracks)):
        if edges[row] >= 0 and overlaps[edges[row]] >= min_iou:
            detection = detections[partners[edges[row]]]
            detection.track, tracks[row].detection = row, detection.index


@allocating_kernel
def match_in_rounds(
    tracks: np.ndarray,
    detections: np.ndarray,
    box_edges: np.ndarray,
    appearance: Any,
    scene: Any,
    settings: Any,
) -> None:
    """Pair tracks with detections, setting `track.detection` and `detection.track`."""
    for stage in range(4):
        if _min_iou(stage, settings) < 1.0:
            _match_stage(tracks, detections, box_edges, appearance, stage, scene, settings)
