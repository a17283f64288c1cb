"""Faults that users of other trackers hit."""

import pickle

import numpy as np
import pytest

from steadytrack import Tracker
from steadytrack.association import PRESETS

every_preset = pytest.mark.parametrize("preset", PRESETS)


def box(x, y=0.0, size=40.0):
    return [x, y, x + size, y + size]


def walk(tracker, frames, speed=8.0, rate=None):
    """The ids after showing a walking box in `frames`. With a rate, others are dropped."""
    for frame in frames if rate else range(max(frames) + 1):
        boxes = [box(speed * frame)] if frame in frames else []
        timestamp = frame / rate if rate else None
        tracks = tracker.update(boxes, [0.9] * len(boxes), timestamp=timestamp)
    return tracks.ids.tolist()


@every_preset
def test_id_survives_ten_empty_frames(preset):
    assert walk(Tracker.from_preset(preset), [*range(10), *range(20, 24)]) == [1]


@pytest.mark.parametrize("preset", ["default", "erratic"])
def test_three_frames_suffice_to_learn_the_speed(preset):
    assert walk(Tracker.from_preset(preset), [0, 1, 2, 13]) == [1]


@every_preset
@pytest.mark.parametrize("rate", [None, 30])
@pytest.mark.parametrize(("gap", "expected"), [(20, [1]), (21, [2])])
def test_id_ends_just_past_the_age_limit(preset, rate, gap, expected):
    tracker = Tracker.from_preset(preset, max_age=20)
    assert walk(tracker, [*range(10), *range(10 + gap, 14 + gap)], speed=1, rate=rate) == expected


@every_preset
def test_shrinking_box_stays_finite_through_every_gap(preset):
    for gap in range(1, int(Tracker.from_preset(preset).settings.max_age) + 1):
        tracker, size = Tracker.from_preset(preset), 200.0
        for is_seen in ([True] * 5 + [False] * gap) * 2 + [True] * 3:
            size *= 0.85 if is_seen else 1.0
            boxes = [box(-size / 2, -size / 2, size)] if is_seen else []
            tracker.update(boxes, [0.9] * len(boxes))
            assert np.isfinite(tracker.rows["filter"]).all()
            assert (tracker.rows["box"][:, 2:] > tracker.rows["box"][:, :2]).all()


@every_preset
def test_interleaved_reset_and_pickled_trackers_equal_solo_runs(preset, street, as_lists):
    def solo(video):
        tracker = Tracker.from_preset(preset)
        return [as_lists(tracker.update(*frame)) for frame in video]

    first, second = Tracker.from_preset(preset), Tracker.from_preset(preset)
    first_tracks, second_tracks = [], []
    for index, (one, other) in enumerate(zip(street(1), street(2), strict=True)):
        if index == 40:
            first.reset()
            second = pickle.loads(pickle.dumps(second))
        first_tracks.append(as_lists(first.update(*one)))
        second_tracks.append(as_lists(second.update(*other)))
    assert first_tracks == solo(street(1)[:40]) + solo(street(1)[40:])
    assert second_tracks == solo(street(2))


def test_state_is_flat_over_100000_frames():
    tracker, scores, sizes = Tracker(), np.full(2, 0.9), []
    places = [np.array([box(0), box(200 + 150 * place)]) for place in range(50)]
    for frame in range(100_000):
        tracks = tracker.update(places[frame // 10 % 50], scores)
        if frame in (999, 99_999):
            sizes.append((len(tracker.rows), len(pickle.dumps(tracker))))
    assert tracks.ids.tolist() == [1, 10_001]
    assert sizes[0] == sizes[1]


@every_preset
def test_overlapping_classes_keep_apart_and_age_alike(preset):
    tracker = Tracker.from_preset(preset, max_age=5)
    for frame in range(5):
        labels = [0, 200] if frame % 2 else [200, 0]
        tracks = tracker.update([box(0), box(0)], [0.9, 0.9], labels)
        assert dict(zip(tracks.ids, tracks.labels, strict=True)) == {1: 0, 2: 200}
    alive = []
    for _ in range(8):
        tracker.update([box(0)], [0.9], [0])
        alive.append(200 in tracker.rows["label"])
    assert alive == [True] * 6 + [False] * 2


@pytest.mark.parametrize(
    ("recovery_age", "look", "expected"), [(150, 0, 1), (0, 0, 3), (50, 0, 3), (150, 2, 3)]
)
@pytest.mark.parametrize("preset", ["default", "crtrack"])
def test_distinct_embedding_returns_after_60_frames(preset, recovery_age, look, expected):
    tracker, looks = Tracker.from_preset(preset, recovery_age=recovery_age), np.eye(8)
    for _ in range(10):
        tracker.update([box(0), box(200)], [0.9, 0.9], embeddings=looks[:2])
    for _ in range(60):
        tracker.update([box(200)], [0.9], embeddings=looks[1:2])
    for _ in range(3):
        tracks = tracker.update([box(900), box(200)], [0.9, 0.9], embeddings=looks[[look, 1]])
    assert tracks.ids[tracks.detection_index == 0].tolist() == [expected]


def test_lookalikes_are_not_recovered():
    tracker, looks = Tracker(), np.eye(8)[[0, 0, 1]]
    for _ in range(10):
        tracker.update([box(0), box(200), box(400)], [0.9] * 3, embeddings=looks)
    for _ in range(60):
        tracker.update([], [], embeddings=[])
    assert tracker.update([box(900)], [0.9], embeddings=looks[:1]).ids.tolist() == [4]


@every_preset
def test_bad_boxes_leave_the_good_tracks_unchanged(preset, street, as_lists):
    bad = [[50, 50, 50, 90], [90, 90, 10, 10], [np.nan, 0, 9, 9], [0, 0, np.inf, 9], box(1e30)]
    bad, bad_scores = np.array([*bad, box(0)]), [0.9] * 5 + [np.nan]
    clean, dirty = Tracker.from_preset(preset), Tracker.from_preset(preset)
    for boxes, scores, *_ in street():
        tracks = dirty.update(np.vstack([bad, boxes]), np.append(bad_scores, scores))
        expected = clean.update(boxes, scores)
        assert as_lists(tracks) == as_lists(expected)
        seen = expected.detection_index >= 0
        assert (tracks.detection_index == expected.detection_index + seen * len(bad)).all()


@every_preset
def test_off_image_box_leaves_the_good_tracks_unchanged(preset):
    clean, dirty = Tracker.from_preset(preset), Tracker.from_preset(preset)
    for frame in range(12):
        boxes = [box(3 * frame), box(300 - frame)] + [box(-5000, -5000)] * (frame == 6)
        tracks = dirty.update(boxes, [0.9] * len(boxes))
        expected = clean.update(boxes[:2], [0.9] * 2)
        assert tracks.ids[:2].tolist() == expected.ids.tolist()
        np.testing.assert_array_equal(tracks.boxes[:2], expected.boxes)


@every_preset
def test_order_of_videos_is_irrelevant(preset, street, as_lists):
    tracker = Tracker.from_preset(preset)

    def run(seed):
        tracker.reset()
        return [as_lists(tracker.update(*frame)) for frame in street(seed)]

    assert [run(1), run(2)] == [run(2), run(1)][::-1]


@every_preset
def test_ages_follow_time_at_five_frames_a_second(preset):
    def ids_after(gap):
        frames = [*range(5), *range(5 + gap, 9 + gap)]
        return walk(Tracker.from_preset(preset, max_age=30), frames, speed=4, rate=5)

    assert (ids_after(3), ids_after(8)) == ([1], [2])


@every_preset
def test_motion_follows_time_over_dropped_frames(preset):
    frames = [*range(12), 24, 25, 26, 40, 41, 42]
    assert walk(Tracker.from_preset(preset), frames, rate=30) == [1]
