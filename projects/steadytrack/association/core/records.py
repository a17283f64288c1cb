"""The record types that hold all of a tracker's state. Times are in frames of 1/30 s."""

import numpy as np

HISTORY = 3  # observations kept for the direction term

TRACK = np.dtype(
    [
        ("id", "i8"),  # 0 until first reported
        ("label", "i8"),
        ("detection", "i8"),  # this frame's index in the caller's arrays, or -1
        ("streak", "i8"),  # consecutive hits
        ("misses", "i8"),  # frames missed since the last hit, this one excluded
        ("confirmed", "?"),
        ("has_appearance", "?"),
        ("score", "f8"),  # of the last observation
        ("confidence", "f8"),  # running mean of its detections' confidence
        ("cover", "f8"),  # if unseen in this frame: the share of its box behind a tracked object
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
        ("confidence", "f8"),  # the score on the scale of a strong detector
        ("noise", "f8"),  # factor on the measurement variance
        ("crowding", "f8"),  # if unmatched: its largest IoU with a matched detection
        ("box", "f8", (4,)),
    ],
    align=True,
)

# A row of `Tracks`.
REPORT = np.dtype(
    [("id", "i8"), ("box", "f8", (4,)), ("score", "f8"), ("label", "i8"), ("detection", "i8")],
    align=True,
)

SCENE = np.dtype(
    [
        ("count", "i8"),  # rows of the track table in use
        ("last_id", "i8"),
        ("frame", "i8"),  # 1 in the first update
        ("time", "f8"),
        ("score_sums", "f8", (2,)),  # fading sums of score^4 and score^5
        # Fading count, sum and sum of squares of similarities: of one object, of two.
        ("similarity_sums", "f8", (2, 3)),
    ],
    align=True,
)
