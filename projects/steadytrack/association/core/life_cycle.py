"""A track's life: birth, prediction, observation, reporting and removal."""

from typing import Any

import numpy as np

from . import kalman
from .boxes import Box, area, blend, centre, corners, iou, overlapping_pairs, store_box
from .classes import is_pedestrian, vote
from .compilation import allocating_kernel, kernel
from .evidence import is_hopeless, weigh_detection, weigh_miss
from .records import HISTORY
from .relinking import relink
from .timing import ROUNDING, advance, is_expired

CUT_SHIFT = 1e7  # pixels; a camera motion that long says that the frame shows another scene

_CONFIDENCE_RATE = 0.35
_TENTATIVE_AGE = 18.0  # how long evidence waits for a track's next detection
_JUMP_IOU = 0.3
_CLEAR_SCORE = 0.7  # The detector does not just overlook an object that scores this.
_FAINT_SPREAD = 0.5  # as `occluded_spread`
_MIN_COVER = 0.5  # share of a box that must be hidden for a miss to count as an occlusion


@kernel
def _warp_track(track: Any, motion: Any, zoom: float, settings: Any) -> None:
    kalman.warp(track.filter, motion, zoom, settings)
    if settings.reupdate:
        kalman.warp(track.saved_filter, motion, zoom, settings)
    box = corners(track.last_box)
    x, y = centre(box)
    x, y = kalman.warp_point(x, y, motion)
    half_width, half_height = 0.5 * zoom * (box[2] - box[0]), 0.5 * zoom * (box[3] - box[1])
    store_box(track.last_box, (x - half_width, y - half_height, x + half_width, y + half_height))
    history = track.history
    for slot in range(HISTORY if settings.direction_weight > 0.0 else 0):
        x, y = kalman.warp_point(history[slot, 0], history[slot, 1], motion)
        history[slot, 0], history[slot, 1] = x, y


@kernel
def _follow_camera(
    tracks: np.ndarray, scene: Any, camera_motion: np.ndarray, settings: Any
) -> None:
    first, second = camera_motion[0], camera_motion[1]
    motion = first[0], first[1], first[2], second[0], second[1], second[2]
    zoom = np.sqrt(abs(first[0] * second[1] - first[1] * second[0]))
    shift = abs(first[2]) + abs(second[2])
    if not (0.05 < zoom < 20.0 and shift < 1e9):  # a failed estimate
        return
    if shift > 0.5 * CUT_SHIFT:
        scene.count, scene.first_frame = 0, scene.frame
    elif settings.compensate_camera or kalman.is_resize(zoom):
        for row in range(scene.count):
            _warp_track(tracks[row], motion, zoom, settings)


@kernel
def begin_frame(
    tracks: np.ndarray, scene: Any, camera_motion: np.ndarray, step: float, settings: Any
) -> None:
    """Move every track `step` frames ahead. `camera_motion` is (2, 3), or empty for none."""
    advance(scene, step)
    if len(camera_motion):
        _follow_camera(tracks, scene, camera_motion, settings)
    if scene.frame == 1:
        scene.first_frame = 1
    for row in range(scene.count):
        track = tracks[row]
        kalman.predict(track.filter, step, track.misses > 0, settings)
        store_box(track.box, kalman.estimated_box(track.filter, settings))
        track.detection, track.cover = -1, 0.0


@kernel
def direction_to(track: Any, box: Box, frame: int) -> tuple[float, float]:
    """Unit vector to `box` from the oldest observation of the last 3 frames, else the latest."""
    history = track.history
    slot = HISTORY - 1
    while slot > 0 and history[slot, 2] < frame - HISTORY:
        slot -= 1
    x, y = centre(box)
    x, y = x - history[slot, 0], y - history[slot, 1]
    length = np.sqrt(x * x + y * y) + 1e-6
    return x / length, y / length


@kernel
def _note_observation(track: Any, detection: Any, scene: Any, settings: Any) -> None:
    box = corners(detection.box)
    if settings.direction_weight > 0.0:
        history = track.history
        for slot in range(HISTORY - 1, 0, -1):
            for column in range(3):
                history[slot, column] = history[slot - 1, column]
        history[0, 0], history[0, 1] = centre(box)
        history[0, 2] = scene.frame
    store_box(track.last_box, box)
    store_box(track.box, kalman.estimated_box(track.filter, settings))
    if settings.reupdate:
        kalman.copy_filter(track.saved_filter, track.filter)
    track.detection, track.score, track.last_seen = detection.index, detection.score, scene.time
    track.confidence += _CONFIDENCE_RATE * (detection.confidence - track.confidence)
    track.hits += 1
    track.streak += 1
    track.misses = 0
    if settings.min_evidence == 0.0:
        track.confirmed |= track.streak >= settings.min_hits
    vote(track, detection.label)


@kernel
def restart_motion(track: Any, detection: Any, scene: Any, settings: Any) -> None:
    """Observe a detection that owes nothing to where the track was."""
    track.confidence, track.hits = detection.confidence, 0
    track.direction[0] = track.direction[1] = 0.0
    for slot in range(HISTORY):
        track.history[slot, 0] = track.history[slot, 1] = 0.0
        track.history[slot, 2] = -HISTORY
    kalman.initiate(track.filter, corners(detection.box), detection.noise, settings)
    _note_observation(track, detection, scene, settings)


@kernel
def may_start_track(detection: Any, settings: Any) -> bool:
    if detection.crowding > settings.birth_iou:
        return False
    if settings.min_evidence > 0.0:
        return detection.score > settings.birth_score
    return detection.confidence > max(settings.birth_score, settings.high_score)


@kernel
def start_track(track: Any, detection: Any, confirmed: bool, scene: Any, settings: Any) -> None:
    """Fill the unused row `track`."""
    track.id = track.hits = track.streak = track.votes = track.rival_votes = 0
    track.label = track.rival_label = detection.label
    track.born = track.last_embedded = scene.time
    track.evidence, track.mean_score = 0.0, detection.score
    track.confirmed, track.has_appearance = confirmed, False
    if settings.min_evidence > 0.0:
        weigh_detection(track, detection, np.inf, scene, settings)
    restart_motion(track, detection, scene, settings)


@kernel
def _replay_gap(track: Any, box: Box, time: float, settings: Any) -> None:
    """OC-SORT's re-update: filter again along a straight line from the last observation."""
    kalman.copy_filter(track.filter, track.saved_filter)
    last, steps = corners(track.last_box), track.misses + 1
    for step in range(1, steps + 1):
        kalman.predict(track.filter, (time - track.last_seen) / steps, False, settings)
        if step < steps:
            kalman.correct(track.filter, blend(last, box, step / steps), 1.0, settings)


@kernel
def observe(track: Any, detection: Any, scene: Any, settings: Any) -> None:
    box, elapsed = corners(detection.box), scene.time - track.last_seen
    if settings.min_evidence > 0.0:
        weigh_detection(track, detection, elapsed, scene, settings)
    has_no_speed = track.hits == 1 and settings.first_reach > 0.0
    if has_no_speed and iou(corners(track.box), box) < _JUMP_IOU:
        kalman.allow_jump(track.filter, box, max(elapsed, 0.1))
    if settings.reupdate and track.misses > 0:
        _replay_gap(track, box, scene.time, settings)
    kalman.correct(track.filter, box, detection.noise, settings)
    if settings.direction_weight > 0.0:
        track.direction[0], track.direction[1] = direction_to(track, box, scene.frame)
    _note_observation(track, detection, scene, settings)


@allocating_kernel
def _mark_duplicates(
    tracks: np.ndarray, count: int, min_iou: float, is_removed: np.ndarray
) -> None:
    """Where a seen and a lost track coincide, remove the one with the shorter history."""
    boxes = np.empty((count, 4), np.float64)
    edges = np.empty((4, count), np.float64)
    for row in range(count):
        for side in range(4):
            boxes[row, side] = edges[side, row] = tracks[row].box[side]
    starts, partners = overlapping_pairs(boxes, edges)
    for row in range(count):
        lost = tracks[row]
        if lost.detection >= 0 or is_removed[row]:
            continue
        for edge in range(starts[row], starts[row + 1]):
            seen = tracks[partners[edge]]
            is_rival = seen.detection >= 0 and seen.label == lost.label
            if is_rival and iou(corners(seen.box), corners(lost.box)) > min_iou:
                seen_is_older = seen.last_seen - seen.born > lost.last_seen - lost.born
                is_removed[row if seen_is_older else partners[edge]] = 1


@kernel
def _has_failed(track: Any, scene: Any, settings: Any) -> bool:
    """Whether a track that has not been shown yet should be given up."""
    is_missed = track.misses > settings.tentative_misses
    if settings.min_evidence == 0.0:
        return is_missed
    return is_hopeless(track) or (is_missed and is_expired(track, scene, _TENTATIVE_AGE))


@kernel
def _age(tracks: np.ndarray, is_removed: np.ndarray, scene: Any, settings: Any) -> None:
    for row in range(len(is_removed)):
        track = tracks[row]
        if track.detection < 0:
            track.misses += 1
            track.streak = 0
            if settings.min_evidence > 0.0:
                weigh_miss(track, scene)
            max_age = settings.max_age
            if track.has_appearance and track.id > 0:
                max_age = max(max_age, settings.recovery_age)
            is_removed[row] |= is_expired(track, scene, max_age)
        if track.id == 0 and not track.confirmed:
            is_removed[row] |= _has_failed(track, scene, settings)
        if settings.reconfirm and track.detection < 0:
            track.confirmed = False


@kernel
def _remove(tracks: np.ndarray, gallery: np.ndarray, is_removed: np.ndarray) -> int:
    """Close up the table, keeping its order. Returns the number of rows left."""
    kept = 0
    for row in range(len(is_removed)):
        if is_removed[row]:
            continue
        if kept < row:
            tracks[kept] = tracks[row]
            for stripe in range(gallery.shape[1]):
                target, source = gallery[kept, stripe], gallery[row, stripe]
                for index in range(len(source)):
                    target[index] = source[index]
        kept += 1
    return kept


@kernel
def _is_shown(track: Any, scene: Any, settings: Any) -> bool:
    has_faded = track.confirmed and track.evidence < 0.0
    if track.detection >= 0:
        return (track.confirmed and not has_faded) or scene.frame <= settings.warmup_frames
    unseen = max(scene.time - track.last_seen - ROUNDING, ROUNDING)
    if track.id == 0 or has_faded or unseen >= settings.max_age:
        return False
    if unseen < settings.coast:
        return True
    # A vehicle's predicted box is wrong more often than right.
    if unseen >= settings.occluded_coast or not is_pedestrian(track.label, scene):
        return False
    spread = np.sqrt(track.filter[0, kalman.VARIANCE]) / (track.box[2] - track.box[0])
    if track.cover > _MIN_COVER:
        return spread < settings.occluded_spread
    # A detector that barely saw an object is likely to miss it now and then.
    faintness = 1.0 - track.mean_score / _CLEAR_SCORE
    return spread < _FAINT_SPREAD and unseen < settings.faint_coast * faintness


@kernel
def _shown_box(track: Any, settings: Any) -> Box:
    estimate, seen = corners(track.box), corners(track.last_box)
    if track.detection < 0:
        return estimate
    if not settings.smooth_boxes:
        return seen
    return blend(estimate, seen, settings.detection_share * track.confidence)


@kernel
def _report(tracks: np.ndarray, report: np.ndarray, scene: Any, settings: Any) -> int:
    shown = 0
    for row in range(scene.count):
        track = tracks[row]
        if not _is_shown(track, scene, settings):
            continue
        box = _shown_box(track, settings)
        is_too_wide = 0.0 < settings.max_aspect < (box[2] - box[0]) / (box[3] - box[1])
        if (is_too_wide or area(box) <= settings.min_area) and is_pedestrian(track.label, scene):
            continue
        if track.id == 0:
            scene.last_id += 1
            track.id = scene.last_id
        entry = report[shown]
        entry.id, entry.label, entry.detection = track.id, track.label, track.detection
        entry.score = track.score
        store_box(entry.box, box)
        shown += 1
    return shown


@allocating_kernel
def finish_frame(
    tracks: np.ndarray, gallery: np.ndarray, report: np.ndarray, scene: Any, settings: Any
) -> int:
    """Age and remove tracks, and fill `report`. Returns how many rows it filled."""
    is_removed = np.zeros(scene.count, np.int64)
    if settings.relink_odds > 0.0:
        relink(tracks[: scene.count], gallery, is_removed, scene, settings)
    _age(tracks, is_removed, scene, settings)
    if settings.duplicate_iou < 1.0:
        _mark_duplicates(tracks, scene.count, settings.duplicate_iou, is_removed)
    scene.count = _remove(tracks, gallery, is_removed)
    return _report(tracks, report, scene, settings)
