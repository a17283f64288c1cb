"""The default matcher: every track against every detection, in one optimal assignment."""

from typing import Any

import numpy as np

from .appearance import appearance_evidence, similarity
from .assignment import best_assignment
from .boxes import (
    Box,
    area,
    centre,
    corners,
    intersection,
    iou,
    nesting,
    overlapping_pairs,
    store_box,
)
from .classes import has_been_called
from .compilation import allocating_kernel, kernel
from .kalman import VARIANCE, measurement_variance
from .life_cycle import may_start_track
from .timing import is_expired

_TAIL = 2.0  # degrees of freedom of the Student's t errors: detectors make gross ones
_USUAL_SPREAD = 1e-5  # product of the x and y variances, in squared box sizes, of a steady track
_MOST_SPREAD = 0.1
_TOKEN_GAIN = 0.01
_JUMP_SHAPE, _JUMP_SCORE = 0.6, 0.3  # the differences in IoU and in score that rule out a jump


@kernel
def _log(value: float) -> float:
    return np.log(np.float32(value))


@kernel
def _widened(box: Box, x: float, y: float) -> Box:
    return box[0] - x, box[1] - y, box[2] + x, box[3] + y


@kernel
def _margins(track: Any, settings: Any) -> tuple[float, float]:
    state, margin = track.filter, settings.search_margin
    return margin * np.sqrt(state[0, VARIANCE]), margin * np.sqrt(state[1, VARIANCE])


@kernel
def _first_reach(track: Any, scene: Any, settings: Any) -> float:
    """How far a track of unknown speed may have gone, in pixels. 0 once it has a speed."""
    if track.hits > 1 or track.misses > 0:
        return 0.0
    return settings.first_reach * np.sqrt(area(corners(track.box)))


@kernel
def _fill_queries(tracks: np.ndarray, queries: np.ndarray, scene: Any, settings: Any) -> None:
    for row in range(len(tracks)):
        track = tracks[row]
        if is_expired(track, scene, min(settings.max_age, settings.search_age)):
            store_box(queries[row], (np.inf, np.inf, np.inf, np.inf))
            continue
        x, y = _margins(track, settings)
        reach = _first_reach(track, scene, settings)
        x, y = max(2.0 * x, reach), max(2.0 * y, reach)
        store_box(queries[row], _widened(corners(track.box), x, y))


@kernel
def _jump_gain(track: Any, detection: Any, reach: float, settings: Any) -> float:
    """A token gain for a like box within reach: it wins only what nothing else wants."""
    box, seen = corners(track.box), corners(detection.box)
    (x, y), (seen_x, seen_y) = centre(box), centre(seen)
    shift_x, shift_y = seen_x - x, seen_y - y
    moved = box[0] + shift_x, box[1] + shift_y, box[2] + shift_x, box[3] + shift_y
    unlikeness = (1.0 - iou(moved, seen)) / _JUMP_SHAPE
    unlikeness += abs(detection.score - track.score) / _JUMP_SCORE
    return _TOKEN_GAIN * (1.0 - (shift_x**2 + shift_y**2) / reach**2 - unlikeness**2)


@kernel
def _may_relabel(track: Any, detection: Any, settings: Any) -> bool:
    seen = corners(detection.box)
    overlap = max(iou(corners(track.box), seen), iou(corners(track.last_box), seen))
    return overlap > settings.relabel_iou or has_been_called(track, detection.label)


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
        if track.misses == 0:  # The video is slow, which is no fault of the track's.
            spread = min(spread, _MOST_SPREAD)
        base = settings.match_bonus - settings.spread_weight * _log(spread / _USUAL_SPREAD)
        reach = _first_reach(track, scene, settings)
        for edge in range(starts[row], starts[row + 1]):
            detection = detections[partners[edge]]
            seen = corners(detection.box)
            is_relabelled = detection.label != track.label
            if is_relabelled and not _may_relabel(track, detection, settings):
                continue
            gain = (
                base
                + iou(_widened(box, x, y), _widened(seen, x, y)) * (1.0 - settings.last_box_weight)
                + iou(last_box, seen) * settings.last_box_weight
                - (1.0 - detection.confidence) * settings.score_weight
                - abs(detection.confidence - track.confidence) * settings.score_change_weight
            )
            if reach == 0.0 and gain + appearance_weight <= 0.0:
                continue
            # Height and the position of the feet both tell near from far.
            height_variance = state[3, VARIANCE] + noise[3] * detection.noise
            foot_variance = state[1, VARIANCE] + noise[1] * detection.noise + height_variance / 4.0
            height_error = (seen[3] - seen[1] - height) ** 2 / height_variance
            foot_error = (seen[3] - box[3]) ** 2 / foot_variance
            gain -= settings.depth_weight * _log(
                (1.0 + height_error / _TAIL) * (1.0 + foot_error / _TAIL)
            )
            if reach > 0.0 and gain < _TOKEN_GAIN and detection.score > settings.birth_score:
                gain = max(gain, _jump_gain(track, detection, reach, settings))
            index = detection.index
            appearance_matters = appearance_weight > 0.0 and gain + appearance_weight > 0.0
            if appearance_matters and track.has_appearance and inverse_norms[index, 0] > 0.0:
                cosine = similarity(gallery[row], embeddings[index], inverse_norms[index], settings)
                gain += appearance_weight * appearance_evidence(cosine, scene)
            gains[edge] = 0.5 * gain if is_relabelled else gain


@kernel
def _apply(
    tracks: np.ndarray, detections: np.ndarray, graph: Any, edges: np.ndarray, settings: Any
) -> None:
    """Record the matches, and how far each leftover is hidden by the things that were matched."""
    starts, partners, _ = graph
    for column in range(len(detections)):
        detections[column].is_open = may_start_track(detections[column], settings)
    for row in range(len(tracks)):
        if edges[row] >= 0:
            detection = detections[partners[edges[row]]]
            detection.track, tracks[row].detection = row, detection.index
            detection.is_open = not tracks[row].confirmed
    any_open = False
    for column in range(len(detections)):
        any_open |= detections[column].is_open
    for row in range(len(tracks)):
        track = tracks[row]
        if edges[row] < 0:
            box, hidden = corners(track.box), 0.0
            for edge in range(starts[row], starts[row + 1]):
                other = detections[partners[edge]]
                hidden = max(hidden, intersection(box, corners(other.box)) * (other.track >= 0))
            track.cover = hidden / area(box)
        if edges[row] < 0 or not any_open:
            continue
        box = corners(detections[partners[edges[row]]].box)
        for edge in range(starts[row], starts[row + 1]):
            other = detections[partners[edge]]
            if other.is_open and other.track != row and has_been_called(track, other.label):
                other_box = corners(other.box)
                other.crowding = max(other.crowding, iou(box, other_box))
                if track.confirmed:
                    other.nesting = max(other.nesting, nesting(box, other_box))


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
    _fill_queries(tracks, queries, scene, settings)
    starts, partners = overlapping_pairs(queries, box_edges)
    gains = np.zeros(starts[-1], np.float64)
    graph = starts, partners, gains
    _fill_gains(tracks, detections, graph, appearance, scene, settings)
    edges = best_assignment(starts, partners, gains, len(detections))
    _apply(tracks, detections, graph, edges, settings)
