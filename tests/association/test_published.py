"""The published presets against their equations, written out here with dense matrices."""

import numpy as np
import pytest

from steadytrack import Tracker
from steadytrack.association import TrackTable, load_preset
from steadytrack.association.matching import match_boxes

MOVE = np.eye(8) + np.eye(8, k=4)
LOOK = np.eye(4, 8)


def predict(mean, covariance, noise):
    return MOVE @ mean, MOVE @ covariance @ MOVE.T + np.diag(noise)


def correct(mean, covariance, measured, noise):
    gain = covariance @ LOOK.T @ np.linalg.inv(LOOK @ covariance @ LOOK.T + np.diag(noise))
    return mean + gain @ (measured - mean[:4]), covariance - gain @ LOOK @ covariance


def assert_filter(tracker, mean, covariance):
    state = tracker.rows["filter"][0]
    np.testing.assert_allclose(state[:, :2].T.ravel(), mean, atol=1e-8)
    np.testing.assert_allclose(state[:, [2, 4]].T.ravel(), covariance.diagonal(), atol=1e-8)
    np.testing.assert_allclose(state[:, 3], covariance.diagonal(4), atol=1e-8)


def path(frames):
    jitter = np.random.default_rng(0).normal(0, 1, (frames, 4))
    return np.array([0, 0, 40, 100]) + np.arange(frames)[:, None] * [3, 1, 3.2, 1.5] + jitter


def box(x, y=0):
    return [x, y, x + 40, y + 100]


def test_ocsort_filter_with_reupdate_along_a_straight_line():
    boxes, missed = path(16), range(6, 11)
    straight = boxes.copy()
    straight[5:12] = np.linspace(boxes[5], boxes[11], 7)
    sizes = straight[:, 2:] - straight[:, :2]
    measured = np.c_[straight[:, :2] + sizes / 2, sizes.prod(axis=1), sizes[:, 0] / sizes[:, 1]]
    state = np.r_[measured[0], np.zeros(4)], np.diag([10, 10, 10, 10, 1e4, 1e4, 1e4, 0])
    tracker = Tracker.from_preset("ocsort")
    for frame in range(16):
        if frame:
            state = predict(*state, [1, 1, 1, 1, 0.01, 0.01, 1e-4, 0])
            state = correct(*state, measured[frame], [1, 1, 10, 10])
        tracker.update(*(([], []) if frame in missed else ([boxes[frame]], [0.9])))
        if frame not in missed:
            assert_filter(tracker, *state)


def test_bytetrack_filter():
    def variances(height, position, aspect, velocity):
        return np.r_[[position * height] * 2, aspect, position * height] ** 2, (
            np.r_[[velocity * height] * 2, 1e-5, velocity * height] ** 2
        )

    boxes, tracker = path(12), Tracker.from_preset("bytetrack")
    sizes = boxes[:, 2:] - boxes[:, :2]
    measured = np.c_[boxes[:, :2] + sizes / 2, sizes[:, 0] / sizes[:, 1], sizes[:, 1]]
    first = np.concatenate(variances(sizes[0, 1], 2 / 20, 0.01, 10 / 160))
    state = np.r_[measured[0], np.zeros(4)], np.diag(first)
    for frame in range(12):
        if frame:
            state = predict(*state, np.concatenate(variances(state[0][3], 1 / 20, 0.01, 1 / 160)))
            state = correct(*state, measured[frame], variances(state[0][3], 1 / 20, 0.1, 0)[0])
        tracker.update([boxes[frame]], [0.9])
        assert_filter(tracker, *state)


def test_one_long_step_equals_several_short_ones():
    stepped, jumped = Tracker.from_preset("ocsort"), Tracker.from_preset("ocsort")
    for frame, seen in enumerate(path(4)):
        for tracker in (stepped, jumped):
            tracker.update([seen], [0.9], timestamp=frame / 30)
    for _ in range(6):
        stepped.update([], [])
    jumped.update([], [], timestamp=9 / 30)
    np.testing.assert_allclose(jumped.rows["filter"], stepped.rows["filter"])


@pytest.mark.parametrize(("preset", "follows"), [("crtrack", True), ("ocsort", False)])
def test_camera_motion_carries_position_velocity_and_observations(preset, follows):
    still, moved = Tracker.from_preset(preset), Tracker.from_preset(preset)
    for seen in path(5):
        still.update([seen], [0.9])
        moved.update([seen], [0.9])
    motion = np.array([[0.8, -0.6, 300], [0.6, 0.8, -50]])
    still.update([], [])
    moved.update([], [], camera_motion=motion)
    turn, shift = (motion[:, :2], motion[:, 2]) if follows else (np.eye(2), 0)
    before, after = still.rows[0], moved.rows[0]
    for name in ("filter", "saved_filter"):
        np.testing.assert_allclose(after[name][:2, 0], turn @ before[name][:2, 0] + shift)
        np.testing.assert_allclose(after[name][:2, 1], turn @ before[name][:2, 1])
    centres = [row["last_box"].reshape(2, 2).mean(axis=0) for row in (before, after)]
    np.testing.assert_allclose(centres[1], turn @ centres[0] + shift)
    np.testing.assert_allclose(after["history"][:, :2], before["history"][:, :2] @ turn.T + shift)


@pytest.mark.parametrize(("weight", "expected"), [(0.2, 0), (0.0, 1)])
def test_direction_term_prefers_the_box_ahead(weight, expected):
    tracker = Tracker.from_preset("ocsort", direction_weight=weight)
    for frame in range(8):
        tracker.update([box(frame)], [0.9])
    # IoU with the prediction: 0.702 ahead, 0.739 behind. The term is worth 0.09 either way.
    tracks = tracker.update([box(15), box(2)], [0.9, 0.9])
    assert tracks.detection_index.tolist() == [expected]


@pytest.mark.parametrize(("last_seen_iou", "expected"), [(0.3, [1]), (1.0, [2])])
def test_recovery_finds_a_walker_who_stopped_while_hidden(last_seen_iou, expected):
    tracker = Tracker.from_preset("ocsort", last_seen_iou=last_seen_iou)
    for boxes in [[box(8 * frame)] for frame in range(8)] + [[]] * 10 + [[box(56)]] * 3:
        tracks = tracker.update(boxes, [0.9] * len(boxes))
    assert tracks.ids.tolist() == expected


def test_ocsort_shows_three_consecutive_hits_except_at_the_start():
    tracker, seen = Tracker.from_preset("ocsort"), [0, 1, 1, 1, 1, 0, 1, 1, 1]
    shown = [len(tracker.update([box(0)] * count, [0.9] * count)) for count in seen]
    assert shown == [0, 1, 1, 1, 1, 0, 0, 0, 1]


def test_bytetrack_extends_tracks_with_low_scores_but_starts_and_resumes_none():
    tracker = Tracker.from_preset("bytetrack")
    scores = [0.3, 0.9, 0.9, 0.3, 0.05, 0.3, 0.65]
    assert [len(tracker.update([box(0)], [score])) for score in scores] == [0, 0, 1, 1, 0, 0, 1]


def winner(remembered, near, far, far_x, **overrides):
    """Whether appearance makes a still track take a box at `far_x` over one exactly in place."""
    tracker = Tracker.from_preset("crtrack", **overrides)
    tracker.update([box(0)], [0.9], embeddings=[remembered])
    tracks = tracker.update([box(0), box(far_x)], [0.9, 0.9], embeddings=[near, far])
    return ["near", "far"][tracks.detection_index[0]]


@pytest.mark.parametrize(("cap", "weight"), [(0.5, 0.75 + 0.3 / 2), (0.1, 0.8), (0.0, 0.75)])
def test_adaptive_weight(cap, weight):
    # Cosines of 0.6 and 0.9: the row's gap is 0.3, and each column has one entry.
    looks = [1, 0], [0.6, 0.8], [0.9, 0.19**0.5]
    even_iou = 1 - weight * 0.3
    even_x = 40 * (1 - even_iou) / (1 + even_iou)
    assert winner(*looks, even_x - 0.02, adaptive_weight_cap=cap) == "far"
    assert winner(*looks, even_x + 0.02, adaptive_weight_cap=cap) == "near"


@pytest.mark.parametrize(
    ("far", "split", "plain"),
    [
        (np.eye(6)[[1, 2, 0]], "far", "near"),  # Stripes may match in any order.
        (np.eye(6)[[0, 1, 5]], "near", "far"),  # One stripe with no match makes it 0.
    ],
)
def test_split_cosine_and_the_plain_product(far, split, plain):
    remembered, near = np.eye(6)[:3], np.eye(6)[3:]
    assert winner(remembered, near, far, 5) == split
    assert winner(remembered, near, far, 5, split_cosine=False) == plain


def test_dynamic_appearance():
    tracker = Tracker.from_preset("crtrack")
    tracker.update([box(0)], [0.9], embeddings=[[[5, 0], [0, 2]]])
    tracker.update([box(0)], [0.7], embeddings=[[[0, 3], [4, 0]]])
    alpha = 0.95 + 0.05 * (1 - 0.7) / 0.4
    expected = np.array([[alpha, 1 - alpha], [1 - alpha, alpha]]) / np.hypot(alpha, 1 - alpha)
    np.testing.assert_allclose(tracker.embeddings[0], expected, rtol=1e-5)


def test_table_steps_equal_the_tracker(as_lists):
    table, tracker = TrackTable(load_preset("bytetrack")), Tracker.from_preset("bytetrack")
    for frame in range(50):
        boxes = np.array([box(2 * frame), box(300, frame)][: 2 if 5 < frame < 12 else 1], float)
        scores = np.full(len(boxes), 0.9)
        table.begin()
        rows, columns = match_boxes(table.rows["box"], boxes, 0.1)
        table.observe(rows, boxes[columns], scores[columns], columns)
        new = np.setdiff1d(range(len(boxes)), columns)
        table.start(boxes[new], scores[new], indices=new, confirmed=table.frame == 1)
        assert as_lists(table.finish()) == as_lists(tracker.update(boxes, scores))
        assert len(table.rows) == len(tracker.rows)
