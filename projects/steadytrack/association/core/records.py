"""The record types that hold all of a tracker's state. Times are in frames of 1/30 s."""

import numpy as np

HISTORY = 3  # observations kept for the direction term

TRACK = np.dtype(
    [
        ("id", "i8"),  # 0 until first reported
        ("label", "i8"),
        ("detection", "i8"),  # this frame's index in the caller's arrays, or -1
        ("hits", "i8"),
        ("streak", "i8"),  # consecutive hits
        ("misses", "i8"),  # frames missed since the last hit, this one excluded
        ("confirmed", "?"),
        ("has_appearance", "?"),
        ("score", "f8"),  # of the last observation
        ("born", "f8"),
        ("last_seen", "f8"),
        ("box", "f8", (4,)),  # the filter's estimate, x1 y1 x2 y2
        ("last_box", "f8", (4,)),  # the last observation
        ("filter", "f8", (4, 5)),  # see kalman.py
        ("saved_filter", "f8", (4, 5)),  # as it was after the last observation
        ("history", "f8", (HISTORY, 3)),  # centre x, centre y and frame number, newest first
        ("direction", "f8", (2,)),  # unit vector, or zero
    ],
    align=True,
)

DETECTION = np.dtype(
    [
        ("index", "i8"),  # in the caller's arrays
        ("label", "i8"),
        ("track", "i8"),  # row in the track table, or -1
        ("score", "f8"),
        ("box", "f8", (4,)),
    ],
    align=True,
)

SCENE = np.dtype(
    [
        ("count", "i8"),  # rows of the track table in use
        ("last_id", "i8"),
        ("frame", "i8"),  # 1 in the first update
        ("time", "f8"),
    ],
    align=True,
)
