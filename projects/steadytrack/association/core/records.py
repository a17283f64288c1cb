"""The record types that hold all of a tracker's state. Times are in frames of 1/30 s."""

import numpy as np

HISTORY = 3  # observations kept for the direction term
CLASS_SLOTS = 256  # Labels that are this far apart share their statistics.

TRACK = np.dtype(
    [
        ("id", "i8"),  # 0 until first reported
        ("label", "i8"),  # the commonest among its detections
        ("votes", "i8"),
        ("rival_label", "i8"),  # the latest other one, or else `label` again
        ("rival_votes", "i8"),
        ("detection", "i8"),  # this frame's index in the caller's arrays, or -1
        ("hits", "i8"),  # since its filter started
        ("streak", "i8"),  # consecutive hits
        ("misses", "i8"),  # frames missed since the last hit, this one excluded
        ("confirmed", "?"),
        ("has_appearance", "?"),
        ("score", "f8"),  # of the last observation
        ("mean_score", "f8"),  # a running mean
        ("evidence", "f8"),  # see evidence.py
        ("confidence", "f8"),  # running mean of its detections' confidence
        ("cover", "f8"),  # if unseen in this frame: the share of its box behind a tracked object
        ("born", "f8"),
        ("last_seen", "f8"),
        ("last_embedded", "f8"),
        ("box", "f8", (4,)),  # the filter's estimate, x1 y1 x2 y2
        ("last_box", "f8", (4,)),  # the last observation
        ("filter", "f8", (4, 6)),  # see kalman.py
        ("saved_filter", "f8", (4, 6)),  # as it was after the last observation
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
        ("is_open", "?"),  # whether it may start a track, or belongs to an unconfirmed one
        ("score", "f8"),
        ("confidence", "f8"),  # the score on the scale of a strong detector
        ("noise", "f8"),  # factor on the measurement variance
        ("crowding", "f8"),  # if open: its largest IoU with a matched detection
        ("nesting", "f8"),  # if open: the same for `nesting`, with confirmed tracks' only
        ("box", "f8", (4,)),
    ],
    align=True,
)

# A row of `Tracks`.
REPORT = np.dtype(
    [("id", "i8"), ("box", "f8", (4,)), ("score", "f8"), ("label", "i8"), ("detection", "i8")],
    align=True,
)

# Fading sums over one class's detections, each weighted by its score to the fourth power.
CLASS = np.dtype(
    [("frame", "i8"), ("weight", "f8"), ("score", "f8"), ("upright", "f8")], align=True
)

SCENE = np.dtype(
    [
        ("count", "i8"),  # rows of the track table in use
        ("last_id", "i8"),
        ("frame", "i8"),  # 1 in the first update
        ("first_frame", "i8"),  # of the video, or since the last cut
        ("time", "f8"),
        ("step", "f8"),  # time since the frame before
        ("least_age", "f8"),  # a floor under every age limit, for slow video
        ("has_boxes", "?"),  # in this frame
        ("box_balance", "i8"),  # boxes so far with their corners in order, less those inverted
        ("classes", CLASS, (CLASS_SLOTS,)),
        # Fading count, sum and sum of squares of similarities: of one object, of two.
        ("similarity_sums", "f8", (2, 3)),
    ],
    align=True,
)
