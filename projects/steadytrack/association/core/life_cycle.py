"""A track's life: birth, prediction, observation, reporting and removal."""

from typing import Any

import numpy as np

from . import kalman
from .boxes import Box, area, centre, corners, iou, overlapping_pairs, store_box
from .compilation import kernel
from .records import HISTORY

_ROUNDING = 1e-3  # of a frame: timestamps are rarely exact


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
    for slot in range(HISTORY):
        x, y = kalman.warp_point(history[slot, 0], history[slot, 1], motion)
        history[slot, 0], history[slot, 1] = x, y


@kernel
def is_expired(track: Any, time: float, max_age: float) -> bool:
    """Whether a track has been unseen for too long to be matched at `time`."""
    missed_time = time - track.last_seen - 1.0
    return track.misses > 0 and missed_time > max_age + _ROUNDING


@kernel
def begin_frame(
    tracks: np.ndarray, scene: Any, camera_motion: np.ndarray, step: float, settings: Any
) -> None:
    """Move every track `step` frames ahead. `camera_motion` is (2, 3), or empty for none."""
    scene.frame += 1
    scene.time += step
    if settings.compensate_camera and len(camera_motion):
        first, second = camera_motion[0], camera_motion[1]
        motion = first[0], first[1], first[2], second[0], second[1], second[2]
        zoom = np.sqrt(abs(first[0] * second[1] - first[1] * second[0]))
        if 0.1 < zoom < 10.0 and abs(first[2]) + abs(second[2]) < 1e9:  # else a failed estimate
            for row in range(scene.count):
                _warp_track(tracks[row], motion, zoom, settings)
    for row in range(scene.count):
        track = tracks[row]
        kalman.predict(track.filter, step, track.misses > 0, settings)
        store_box(track.box, kalman.estimated_box(track.filter, settings))
        track.detection = -1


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
    track.hits += 1
    track.streak += 1
    track.misses = 0
    track.confirmed |= track.streak >= settings.min_hits


@kernel
def start_track(track: Any, detection: Any, confirmed: bool, scene: Any, settings: Any) -> None:
    """Fill the unused row `track`."""
    track.id = track.hits = track.streak = 0
    track.label, track.born = detection.label, scene.time
    track.confirmed, track.has_appearance = confirmed, False
    track.direction[0] = track.direction[1] = 0.0
    for slot in range(HISTORY):
        track.history[slot, 0] = track.history[slot, 1] = 0.0
        track.history[slot, 2] = -HISTORY
    kalman.initiate(track.filter, corners(detection.box), settings)
    _note_observation(track, detection, scene, settings)


@kernel
def _replay_gap(track: Any, box: Box, time: float, settings: Any) -> None:
    """OC-SORT's re-update: filter again along a straight line from the last observation."""
    kalman.copy_filter(track.filter, track.saved_filter)
    last, steps = corners(track.last_box), track.misses + 1
    for step in range(1, steps + 1):
        kalman.predict(track.filter, (time - track.last_seen) / steps, step < 0, settings)
        if step < steps:
            share = step / steps
            between = (
                last[0] + share * (box[0] - last[0]),
                last[1] + share * (box[1] - last[1]),
                last[2] + share * (box[2] - last[2]),
                last[3] + share * (box[3] - last[3]),
            )
            kalman.correct(track.filter, between, settings)


@kernel
def observe(track: Any, detection: Any, scene: Any, settings: Any) -> None:
    box = corners(detection.box)
    if settings.reupdate and track.misses > 0:
        _replay_gap(track, box, scene.time, settings)
    kalman.correct(track.filter, box, settings)
    if settings.direction_weight > 0.0:
        track.direction[0], track.direction[1] = direction_to(track, box, scene.frame)
    _note_observation(track, detection, scene, settings)


@kernel
def _mark_duplicates(tracks: np.ndarray, count: int, min_iou: float, doomed: np.ndarray) -> None:
    """Where a seen and a lost track coincide, doom the one with the shorter history."""
    boxes = np.empty((count, 4), np.float64)
    for row in range(count):
        store_box(boxes[row], corners(tracks[row].box))
    starts, partners = overlapping_pairs(boxes, boxes)
    for row in range(count):
        lost = tracks[row]
        if lost.detection >= 0 or doomed[row]:
            continue
        for edge in range(starts[row], starts[row + 1]):
            seen = tracks[partners[edge]]
            is_rival = seen.detection >= 0 and seen.label == lost.label
            if is_rival and iou(corners(seen.box), corners(lost.box)) > min_iou:
                seen_is_older = seen.last_seen - seen.born > lost.last_seen - lost.born
                doomed[row if seen_is_older else partners[edge]] = 1


@kernel
def _remove_dead(tracks: np.ndarray, gallery: np.ndarray, scene: Any, settings: Any) -> None:
    doomed = np.zeros(scene.count, np.int64)
    for row in range(scene.count):
        track = tracks[row]
        if track.detection >= 0:
            continue
        track.misses += 1
        track.streak = 0
        max_age = settings.max_age
        if track.has_appearance and track.id > 0:
            max_age = max(max_age, settings.recovery_age)
        doomed[row] = is_expired(track, scene.time + 1.0, max_age) or (
            track.id == 0 and not track.confirmed and track.misses > settings.tentative_misses
        )
        if settings.reconfirm:
            track.confirmed = False
    if settings.duplicate_iou < 1.0:
        _mark_duplicates(tracks, scene.count, settings.duplicate_iou, doomed)
    kept = 0
    for row in range(scene.count):
        if doomed[row]:
            continue
        if kept < row:
            tracks[kept] = tracks[row]
            for stripe in range(gallery.shape[1]):
                target, source = gallery[kept, stripe], gallery[row, stripe]
                for index in range(len(source)):
                    target[index] = source[index]
        kept += 1
    scene.count = kept


@kernel
def finish_frame(tracks: np.ndarray, gallery: np.ndarray, scene: Any, settings: Any) -> Any:
    """Age and remove tracks. Returns ids, boxes, scores, labels and detection indices."""
    _remove_dead(tracks, gallery, scene, settings)
    ids = np.empty(scene.count, np.int64)
    labels = np.empty(scene.count, np.int64)
    indices = np.empty(scene.count, np.int64)
    boxes = np.empty((scene.count, 4), np.float64)
    scores = np.zeros(scene.count, np.float64)
    shown = 0
    for row in range(scene.count):
        track = tracks[row]
        if track.detection >= 0:
            is_shown = track.confirmed or scene.frame <= settings.warmup_frames
        else:
            is_shown = track.id > 0 and scene.time - track.last_seen <= settings.coast + _ROUNDING
        is_estimate = settings.smooth_boxes or track.detection < 0
        box = corners(track.box) if is_estimate else corners(track.last_box)
        is_too_wide = 0.0 < settings.max_aspect < (box[2] - box[0]) / (box[3] - box[1])
        if not is_shown or is_too_wide or area(box) <= settings.min_area:
            continue
        if track.id == 0:
            scene.last_id += 1
            track.id = scene.last_id
        ids[shown], labels[shown], indices[shown] = track.id, track.label, track.detection
        scores[shown] = track.score
        store_box(boxes[shown], box)
        shown += 1
    return ids[:shown], boxes[:shown], scores[:shown], labels[:shown], indices[:shown]
