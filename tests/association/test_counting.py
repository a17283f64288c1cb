"""One object, one id, and nobody where there is nobody."""

import json

import numpy as np
import pytest

from steadytrack import Tracker
from steadytrack.association import PRESETS, load_preset
from steadytrack.association.camera_motion import CUT
from steadytrack.errors import InputError

PERSON, CAR = np.array([0.0, 0, 40, 100]), np.array([300.0, 0, 500, 90])
RIGHT, DOWN = np.array([1.0, 0, 1, 0]), np.array([0.0, 1, 0, 1])
DIRECTIONS = [RIGHT, DOWN, -DOWN, 0.7 * (DOWN - RIGHT)]

own_presets = pytest.mark.parametrize("preset", ["default", "erratic"])
every_preset = pytest.mark.parametrize("preset", PRESETS)


def follow(boxes, score=0.9, tracker=None, rate=30):
    """Each frame's ids, for one object that is missed where its box is None."""
    tracker = tracker or Tracker()
    frames = ([] if box is None else [box] for box in boxes)
    return [
        tracker.update(seen, [score] * len(seen), timestamp=index / rate).ids.tolist()
        for index, seen in enumerate(frames)
    ]


def ids_in(frames):
    return {identity for ids in frames for identity in ids}


@own_presets
@pytest.mark.parametrize("rate", [30, 10])
def test_scattered_weak_boxes_start_no_track(preset, rate):
    rng, tracker = np.random.default_rng(0), Tracker.from_preset(preset)
    for frame in range(30 * rate):
        boxes = PERSON + np.tile(rng.uniform(0, 600, (15, 2)), 2)
        assert not len(tracker.update(boxes, rng.uniform(0.1, 0.4, 15), timestamp=frame / rate))


@own_presets
def test_a_steady_weak_box_is_not_shown(preset):
    assert not ids_in(follow([PERSON] * 900, 0.25, Tracker.from_preset(preset)))


@pytest.mark.parametrize("rate", [30, 10, 1])
@pytest.mark.parametrize(("label", "seconds"), [(2, 1), (0, 2)])
def test_a_person_at_half_is_shown_beside_a_sure_neighbour(rate, label, seconds):
    tracker = Tracker()
    for frame in range(20 * rate):
        count = 1 if frame < 3 * rate else 2
        frame_input = [CAR, PERSON][:count], [0.92, 0.5][:count], [label, 0][:count]
        tracks = tracker.update(*frame_input, timestamp=frame / rate)
        if frame >= 3 * rate + max(seconds * rate, 10):
            assert tracks.ids.tolist() == [1, 2]


def test_someone_who_stands_still_stays_but_a_track_left_on_clutter_fades():
    standing, left_behind = Tracker(), Tracker()
    for frame in range(1800):
        stays = standing.update([PERSON], [0.9 if frame < 30 else 0.3])
        fades = left_behind.update([PERSON], [0.9 if frame < 30 else 0.08])
    assert stays.ids.tolist() == [1] and not len(fades)


def test_a_box_within_a_tracked_one_needs_more_evidence():
    tracker, torso = Tracker(), [5, 0, 35, 45]
    for _ in range(90):
        tracks = tracker.update([PERSON, torso, torso + 300 * RIGHT], [0.85, 0.5, 0.5])
    assert tracks.detection_index.tolist() == [0, 2]


@own_presets
def test_a_flipping_label_gives_one_track_of_the_commonest_class(preset):
    tracker = Tracker.from_preset(preset)
    for frame, label in enumerate([7, 2, 2, 7, 2] * 10):
        tracks = tracker.update([CAR + 3 * frame * RIGHT], [0.9], [label])
        assert tracks.ids.tolist() == [1] and tracks.detection_index.tolist() == [0]
    assert tracks.labels.tolist() == [2]
    for _ in range(20):  # Nor does it split when it is called both at once.
        tracks = tracker.update([CAR + 150 * RIGHT] * 2, [0.9, 0.8], [2, 7])
    assert tracks.ids.tolist() == [1]


def test_a_rider_and_a_bicycle_stay_two():
    tracker, boxes = Tracker(), np.array([[10, 0, 70, 120], [0, 30, 80, 130]])
    for frame in range(40):
        rows = [[0, 1], [0, 1], [0], [1]][frame % 4]
        tracks = tracker.update(boxes[rows] + 3 * frame * RIGHT, [0.9] * len(rows), rows)
        seen = tracks.select(tracks.detection_index >= 0)
        assert sorted(zip(seen.labels, seen.ids, strict=True)) == [(r, 2 - r) for r in rows]


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("size", [(60, 60), (60, 30), (40, 100), (200, 90)])
@pytest.mark.parametrize("speed", [4, 10, 20])
def test_a_gap_is_bridged_in_any_direction(direction, size, speed):
    path = [np.array([0, 0, *size]) + speed * frame * direction for frame in range(50)]
    frames = follow([*path[:20], *[None] * 15, *path[35:]])
    assert ids_in(frames) == {1} and frames[-1] == [1]


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("score", [0.9, 0.6])
def test_a_ball_that_moves_more_than_its_size(direction, score):
    frames = follow([[0, 0, 20, 20] + 24 * frame * direction for frame in range(40)], score)
    assert frames[15:] == [[1]] * 25


def test_a_parked_car_behind_a_bus_for_three_seconds():
    rng, tracker = np.random.default_rng(0), Tracker()
    for frame in range(160):
        is_hidden = 30 <= frame < 120
        bus = np.array([0, -60, 900, 150]) + 6 * (frame - 110) * RIGHT
        box, label = (bus, 5) if is_hidden else (CAR + rng.normal(0, 1, 4), 2)
        tracks = tracker.update([box], [0.85], [label])
    assert tracks.ids[tracks.labels == 2].tolist() == [1]


def test_boxes_on_every_third_frame_with_empty_lists_between():
    boxes = [PERSON + frame * RIGHT if frame % 3 == 0 else None for frame in range(60)]
    frames = follow([None] * 9 + boxes, 0.75, Tracker(coast=10))
    assert frames[18:] == [[1]] * 51


@every_preset
@pytest.mark.parametrize("seconds", [2, 10])
def test_ids_last_in_slow_video(preset, seconds):
    boxes = [PERSON + 8 * frame * RIGHT for frame in range(10)]
    assert follow(boxes, 0.9, Tracker.from_preset(preset), rate=1 / seconds) == [[1]] * 10


@every_preset
def test_ids_end_at_a_cut_and_last_through_a_change_of_size(preset):
    tracker, box = Tracker.from_preset(preset), PERSON + 600 * RIGHT

    def ids_after(motion, seen):
        tracker.update([seen], [0.9], camera_motion=motion)
        return [tracker.update([seen], [0.9]).ids.tolist() for _ in range(4)][-1]

    assert ids_after(np.eye(2, 3), box) == [1]
    assert ids_after(np.eye(2, 3) / 2, box / 2) == [1]
    assert ids_after(CUT, box / 2) == [2]


@pytest.mark.parametrize("preset", ["bytetrack", "ocsort", "crtrack"])
def test_the_pedestrian_filter_is_for_pedestrians_only(preset):
    assert follow([CAR] * 5, 0.9, Tracker.from_preset(preset))[-1] == [1]
    boxes = [PERSON, PERSON + 100 * RIGHT, CAR]
    for labels, shown in [([0, 0, 2], [0, 1, 2]), ([0, 0, 0], [0, 1])]:
        tracks = Tracker.from_preset(preset).update(boxes, [0.9] * 3, labels)
        assert tracks.detection_index.tolist() == shown


@pytest.mark.parametrize(
    ("boxes", "score", "message"),
    [([PERSON], 87, "divide per cents by 100"), ([[300, 200, 40, 100]], 0.9, "left, top, width")],
)
def test_other_units_are_named(boxes, score, message):
    with pytest.raises(InputError, match=message):
        Tracker().update(boxes, [score])


@pytest.mark.parametrize("rate", [30, 10])
def test_timestamps_in_whole_seconds(rate):
    tracker, speed = Tracker(), 150 / rate
    for frame in range(5 * rate):
        boxes = [PERSON + speed * frame * RIGHT, PERSON + (speed * frame + 90) * RIGHT]
        tracks = tracker.update(boxes, [0.9, 0.9], timestamp=frame // rate)
        assert (tracks.ids.tolist(), tracks.detection_index.tolist()) == ([1, 2], [0, 1])
    np.testing.assert_allclose(tracks.boxes, boxes, atol=2)


def test_a_version_1_preset_file_keeps_its_meaning(tmp_path):
    path = tmp_path / "old.json"
    path.write_text(json.dumps({"version": 1, "settings": {"birth_score": 0.5}}))
    settings = load_preset(path)
    assert (settings.birth_score, settings.max_age, settings.min_evidence) == (0.5, 48, 0)
    assert follow([None] + [PERSON] * 2, 0.3, Tracker.from_preset(path)) == [[], [], [1]]
