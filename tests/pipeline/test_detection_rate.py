"""Which frames the detector runs on, and the tracks of the rest."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from support.boxes import BlockFinder, write_scene

from steadytrack import VideoTracker
from steadytrack.errors import InputError
from steadytrack.media.video import Video
from steadytrack.pipeline import stream
from steadytrack.pipeline.change import has_changed

SIZE = (320, 180)


def walking(count, speed=2.0):
    return [(10 + speed * index, 60) for index in range(count)]


def track(path, contrast=40, **options):
    options = dict(size=SIZE, front_end=False) | options
    return list(VideoTracker(BlockFinder(contrast), **options).track(path))


def detected(results):
    return [result.index for result in results if result.is_detected]


@pytest.mark.parametrize(("rate", "step"), [(60, 6), (30, 3), (25, 3), (15, 2), (10, 1), (5, 1)])
def test_the_rate_follows_the_frame_rate(tmp_path, rate, step):
    results = track(write_scene(tmp_path / "a.mp4", walking(25, 1.0), rate=rate))
    assert detected(results) == list(range(0, 25, step))


def test_every_frame_gets_its_tracks(tmp_path):
    places = walking(32)
    results = track(write_scene(tmp_path / "a.mp4", places))
    assert [result.index for result in results] == list(range(32)) and results[-1].is_detected
    for result, (left, _) in list(zip(results, places, strict=True))[9:]:
        assert result.tracks.ids.tolist() == [1]
        assert result.tracks.boxes[0, ::2].mean() == pytest.approx(left + 10, abs=1.2)
        assert result.tracks.detection_index[0] == (0 if result.is_detected else -1)
    assert results[10].frame.image[80, round(places[10][0]) + 2, 0] > 200


@pytest.mark.parametrize(
    ("seconds", "alone", "step"), [(0.02, False, 3), (0.1, False, 6), (9, False, 30), (9, True, 3)]
)
def test_streams_that_share_a_busy_machine_detect_less_often(
    tmp_path, monkeypatch, seconds, alone, step
):
    monkeypatch.setattr(
        stream, "time", SimpleNamespace(monotonic=itertools.count(0, seconds).__next__)
    )
    frames = Video(write_scene(tmp_path / "a.mp4", walking(90))).raw_frames()
    tracker = VideoTracker(BlockFinder(40), size=SIZE, front_end=False)
    results = list(tracker.stream().follow(frames, alone))
    assert len(results) == 90 and results[-1].tracks.ids.tolist() == [1]
    assert np.diff(detected(results))[-2] == step


def test_a_fixed_rate(tmp_path):
    path = write_scene(tmp_path / "a.mp4", walking(12))
    assert detected(track(path, every=1)) == list(range(12))
    assert detected(track(path, every=5)) == [0, 5, 10, 11]
    with pytest.raises(InputError, match="whole number"):
        track(path, every=0)


def test_fast_motion_is_detected_on_every_frame(tmp_path):
    results = track(write_scene(tmp_path / "a.mp4", walking(25, speed=8)))
    assert detected(results) == list(range(25))
    assert {identity for result in results for identity in result.tracks.ids} == {1}


def test_someone_who_stands_still_stays_with_a_look_each_second(tmp_path):
    results = track(write_scene(tmp_path / "a.mp4", [(100, 60)] * 150, noise=2))
    looks = detected(results)
    assert len(looks) < 14 and max(np.diff([*looks, 150])) <= 30
    assert all(result.tracks.ids.tolist() == [1] for result in results[15:])


@pytest.mark.parametrize("arrival", [44, 58])
def test_a_dim_distant_walker_wakes_the_detector(tmp_path, arrival):
    places = [None] * arrival + [(300 + 0.4 * index, 100) for index in range(16)]
    scene = dict(size=(960, 540), ground=20, figure=28, noise=5, box=(8, 22))
    looks = detected(track(write_scene(tmp_path / "a.mp4", places, **scene)))
    assert sum(27 < look < arrival for look in looks) <= 1
    assert sum(arrival <= look < arrival + 15 for look in looks) >= 4


@pytest.mark.parametrize("seed", range(5))
def test_noise_and_flicker_are_no_change_but_a_pan_is(seed):
    rng = np.random.default_rng(seed)
    scene = rng.uniform(10, 60, (135, 250)).astype(np.float32)
    first, second = scene + rng.normal(0, rng.uniform(0.1, 1.5), (2, *scene.shape)).astype("f")
    assert not has_changed(first, second * 1.2)
    assert has_changed(first[:, 5:], second[:, :-5])


def test_threads_change_no_track(tmp_path):
    path = write_scene(tmp_path / "a.mp4", [*walking(20), *[(48, 60)] * 40, *walking(10, 9)])
    tracker = VideoTracker(BlockFinder(), size=SIZE)
    in_turn = tracker.stream().follow(Video(path).raw_frames())
    for ahead, plain in zip(tracker.track(path), in_turn, strict=True):
        np.testing.assert_array_equal(ahead.tracks.boxes, plain.tracks.boxes)
