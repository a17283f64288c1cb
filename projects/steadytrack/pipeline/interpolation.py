"""Tracks for the frames between two that the detector ran on."""

import numpy as np

from steadytrack.association.matching import overlap_matrix
from steadytrack.structures.detections import Detections
from steadytrack.structures.tracks import Tracks

_CONFIDENT_SCORE = 0.5
_FOLLOWED_IOU = 0.25
_MOST_JUMPED_SHARE = 0.4


def has_jumped(before: Detections, after: Detections) -> bool:
    """Whether things moved too far between two frames for a tracker to follow them."""
    confident = after.boxes[after.scores > _CONFIDENT_SCORE]
    if not len(confident):
        return False
    overlaps = overlap_matrix(confident, before.boxes).max(axis=1, initial=0)
    return bool(np.mean(overlaps < _FOLLOWED_IOU) > _MOST_JUMPED_SHARE)


def tracks_between(before: Tracks, after: Tracks, share: float) -> Tracks:
    """The tracks of the nearer frame, moved `share` of the way where both frames have them."""
    _, rows_before, rows_after = np.intersect1d(before.ids, after.ids, True, return_indices=True)
    nearer, rows = (before, rows_before) if share < 0.5 else (after, rows_after)
    tracks = unobserved(nearer)
    tracks.boxes[rows] = (1 - share) * before.boxes[rows_before] + share * after.boxes[rows_after]
    return tracks


def unobserved(tracks: Tracks) -> Tracks:
    """A copy that points at no detections."""
    no_detections = np.full(len(tracks), -1, np.int64)
    return Tracks(tracks.ids, tracks.boxes.copy(), tracks.scores, tracks.labels, no_detections)
