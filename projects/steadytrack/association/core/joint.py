"""The default matcher: every track against every detection, in one optimal assignment."""

from typing import Any

import numpy as np

from .appearance import appearance_evidence, similarity
from .assignment import best_assignment
from .boxes import Box, area, corners, intersection, iou, overlapping_pairs, store_box
from .compilation import allocating_kernel, kernel
from .kalman import VARIANCE, measurement_variance
from .life_cycle import is_expired

_TAIL = 2.0  # degrees of freedom of the Student's t errors: detectors make gross ones
_USUAL_SPREAD = 1e-5  # product of the x and y variances, in squared box sizes, of a steady track


@kernel
def _log(value: float) -> float:
    """The logarithm within 0.06, read off the number's bits. An exact one slows an update by 5%."""
    return (np.float64(value).view(np.int64) * 2.0**-52 - 1023.0) * np.log(2.0)


@kernel
def _widened(box: Box, x: float, y: float) -> Box:
    return box[0] - x, box[1] - y, box[2] + x, box[3] + y


@kernel
def _margins(track: Any, settings: Any) -> tuple[float, float]:
    state, margin = track.filter, settings.search_margin
    return margin * np.sqrt(state[0, VARIANCE]), margin * np.sqrt(state[1, VARIANCE])


@kernel
def _fill_queries(tracks: np.ndarray, queries: np.ndarray, time: float, settings: Any) -> None:
    for row in range(len(tracks)):
        x, y = _margins(tracks[row], settings)
        if is_expired(tracks[row], time, settings.max_age):
            store_box(queries[row], (np.inf, np.inf, np.inf, np.inf))
        else:
            store_box(queries[row], _widened(corners(tracks[row].box), 2.0 * x, 2.0 * y))


@kernel
def _fill_gains(
    tracks: np.ndarray,
    detections: np.ndarray,
    graph: Any,
    appearance: Any,
    scene: Any,
    settings: Any,
) -> None:
    starts, partners, gains = graph
    gallery, embeddings, inverse_norms = appearance
    appearance_weight = settings.appearance_weight if len(embeddings) else 0.0
    for row in range(len(tracks)):
        track = tracks[row]
        if starts[row] == starts[row + 1]:
            continue
        box, last_box, state = corners(track.box), corners(track.last_box), track.filter
        width, height = box[2] - box[0], box[3] - box[1]
        x, y = _margins(track, settings)
        noise = measurement_variance(width, height, settings)
        spread = (state[0, VARIANCE] + noise[0]) * (state[1, VARIANCE] + noise[1]) / area(box) ** 2
        base = settings.match_bonus - settings.spread_weight * _log(spread / _USUAL_SPREAD)
        for edge in range(starts[row], starts[row + 1]):
            detection = detections[partners[edge]]
            if detection.label != track.label:
                continue
            seen = corners(detection.box)
            gain = (
                base
                + iou(_widened(box, x, y), _widened(seen, x, y)) * (1.0 - settings.last_box_weight)
                + iou(last_box, seen) * settings.last_box_weight
                - (1.0 - detection.confidence) * settings.score_weight
                - abs(detection.confidence - track.confidence) * settings.score_change_weight
            )
            # Height and the position of the feet both tell near from far.
            height_variance = state[3, VARIANCE] + noise[3] * detection.noise
            foot_variance = state[1, VARIANCE] + noise[1] * detection.noise + height_variance / 4.0
            height_error = (seen[3] - seen[1] - height) ** 2 / height_variance
            foot_error = (seen[3] - box[3]) ** 2 / foot_variance
            gain -= settings.depth_weight * _log(
                (1.0 + height_error / _TAIL) * (1.0 + foot_error / _TAIL)
            )
            index = detection.index
            appearance_matters = appearance_weight > 0.0 and gain + appearance_weight > 0.0
            if appearance_matters and track.has_appearance and inverse_norms[index, 0] > 0.0:
                cosine = similarity(gallery[row], embeddings[index], inverse_norms[index], settings)
                gain += appearance_weight * appearance_evidence(cosine, scene)
            gains[edge] = gain


@kernel
def _apply(
    tracks: np.ndarray, detections: np.ndarray, graph: Any, edges: np.ndarray, settings: Any
) -> None:
    """Record the matches, and how far each leftover is hidden by the things that were matched."""
    starts, partners, _ = graph
    for row in range(len(tracks)):
        if edges[row] >= 0:
            detection = detections[partners[edges[row]]]
            detection.track, tracks[row].detection = row, detection.index
    any_birth = False
    for column in range(len(detections)):
        detection = detections[column]
        any_birth |= (detection.track < 0) & (detection.confidence > settings.birth_score)
    for row in range(len(tracks)):
        track = tracks[row]
        if edges[row] < 0:
            box, hidden = corners(track.box), 0.0
            for edge in range(starts[row], starts[row + 1]):
                other = detections[partners[edge]]
                hidden = max(hidden, intersection(box, corners(other.box)) * (other.track >= 0))
            track.cover = hidden / area(box)
        elif any_birth:
            box = corners(detections[partners[edges[row]]].box)
            for edge in range(starts[row], starts[row + 1]):
                other = detections[partners[edge]]
                if (other.track < 0) & (other.label == track.label):
                    other.crowding = max(other.crowding, iou(box, corners(other.box)))


@allocating_kernel
def match_jointly(
    tracks: np.ndarray,
    detections: np.ndarray,
    box_edges: np.ndarray,
    appearance: Any,
    scene: Any,
    settings: Any,
) -> None:
    """Pair tracks with detections, setting `track.detection` and `detection.track`."""
    queries = np.empty((len(tracks), 4), np.float64)
    _fill_queries(tracks, queries, scene.time, settings)
    starts, partners = overlapping_pairs(queries, box_edges)
    gains = np.zeros(starts[-1], np.float64)
    graph = starts, partners, gains
    _fill_gains(tracks, detections, graph, appearance, scene, settings)
    edges = best_assignment(starts, partners, gains, len(detections))
    _apply(tracks, detections, graph, edges, settings)
