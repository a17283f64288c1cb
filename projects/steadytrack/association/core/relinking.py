"""Giving a newly confirmed track the id of a lost one that it continues.

Gains and costs are log odds. Lengths are in box sizes, the root of the area.
"""

from typing import Any

import numpy as np

from .appearance import appearance_evidence, track_similarity
from .boxes import area, blend, centre, corners, iou
from .classes import has_been_called
from .compilation import kernel
from .timing import is_expired

_SECOND = 30.0
_RADIUS, _DRIFT = 0.45, 0.65  # the deviation of the position at once, and more in a second
_TRAVEL, _TRAVEL_SPREAD = 0.8, 0.3  # mean and deviation of the share of its predicted way gone
_HEIGHT_SPREAD = 0.35  # of the logarithm
_FURTHEST = 5.0  # deviations
_NEIGHBOURHOOD = 8.0
_GAP_COST = 0.75  # a second
_CROWD_COST = 4.0  # on the logarithm of the number of neighbours
_APPEARANCE_GAIN = 8.0
_AT_REST = -8.0  # the cost where something that stood still is found exactly where it stood


@kernel
def _motion_cost(lost: Any, new: Any, time: float) -> float:
    """How unlikely the new box is, given where the lost track was and where it was going."""
    last, predicted, box = corners(lost.last_box), corners(lost.box), corners(new.last_box)
    if iou(last, box) > 0.75 and iou(last, predicted) > 0.5:
        return _AT_REST
    last_x, last_y = centre(last)
    predicted_x, predicted_y = centre(predicted)
    expected_x, expected_y = centre(blend(last, predicted, _TRAVEL))
    x, y = centre(box)
    squared_size = np.sqrt(area(last) * area(box))
    squared_travel = ((predicted_x - last_x) ** 2 + (predicted_y - last_y) ** 2) / squared_size
    squared_miss = ((x - expected_x) ** 2 + (y - expected_y) ** 2) / squared_size

    seconds = (time - lost.last_seen) / _SECOND
    variance = _RADIUS**2 + _DRIFT**2 * seconds + _TRAVEL_SPREAD**2 * squared_travel
    if squared_miss > _FURTHEST**2 * variance:
        return np.inf
    growth = np.log((box[3] - box[1]) / (last[3] - last[1])) / _HEIGHT_SPREAD
    return 0.5 * (squared_miss / variance + growth**2) + np.log(variance) + _GAP_COST * seconds


@kernel
def _crowd_cost(tracks: np.ndarray, new: Any) -> float:
    """Where there are many objects, a newcomer is no surprise."""
    x, y = centre(corners(new.box))
    squared_reach = _NEIGHBOURHOOD**2 * area(corners(new.box))
    neighbours = 0
    for row in range(len(tracks)):
        other_x, other_y = centre(corners(tracks[row].last_box))
        is_near = (other_x - x) ** 2 + (other_y - y) ** 2 < squared_reach
        neighbours += is_near & (tracks[row].id > 0)
    return _CROWD_COST * np.log(max(neighbours, 1))


@kernel
def _best_lost_row(
    tracks: np.ndarray, gallery: np.ndarray, new_row: int, scene: Any, settings: Any
) -> int:
    new, best_row, best = tracks[new_row], -1, 0.0
    for row in range(len(tracks)):
        lost = tracks[row]
        if lost.last_seen >= new.born or lost.id == 0 or not has_been_called(lost, new.label):
            continue
        has_appearance = lost.has_appearance and new.has_appearance
        max_age = max(settings.max_age, settings.recovery_age if has_appearance else 0.0)
        if is_expired(lost, scene, max_age + scene.time - new.born):
            continue
        gain = settings.relink_odds - _motion_cost(lost, new, scene.time)
        if has_appearance and gain > -np.inf:
            cosine = track_similarity(gallery[row], gallery[new_row])
            gain += _APPEARANCE_GAIN * appearance_evidence(cosine, scene)
        if gain > best:
            best_row, best = row, gain
    return best_row if best_row >= 0 and best > _crowd_cost(tracks, new) else -1


@kernel
def _resume(tracks: np.ndarray, gallery: np.ndarray, lost_row: int, new_row: int) -> None:
    """The lost track keeps its row and identity, and takes the new one's motion."""
    lost, new = tracks[lost_row], tracks[new_row]
    if new.has_appearance and not lost.has_appearance:
        for stripe in range(gallery.shape[1]):
            for index in range(gallery.shape[2]):
                gallery[lost_row, stripe, index] = gallery[new_row, stripe, index]
    new.has_appearance |= lost.has_appearance
    new.id, new.born = lost.id, lost.born
    new.label, new.votes = lost.label, lost.votes
    new.rival_label, new.rival_votes = lost.rival_label, lost.rival_votes
    tracks[lost_row] = tracks[new_row]


@kernel
def relink(
    tracks: np.ndarray, gallery: np.ndarray, is_removed: np.ndarray, scene: Any, settings: Any
) -> None:
    """Move each track that is about to get an id into the row of any that it continues."""
    if scene.frame == scene.first_frame:
        return
    for row in range(len(tracks)):
        track = tracks[row]
        if track.id == 0 and track.confirmed and track.detection >= 0:
            lost_row = _best_lost_row(tracks, gallery, row, scene, settings)
            if lost_row >= 0:
                _resume(tracks, gallery, lost_row, row)
                is_removed[row] = 1
