"""Streams and cameras. No assertion here needs the machine to be quick."""

import itertools
import shutil
import threading
import time
from itertools import islice, pairwise
from pathlib import Path

import av.logging
import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.servers import serving
from support.streams import free_port, mjpeg_camera, mjpeg_part, publishing, rtsp_server
from support.videos import encode, number_in, numbered_images

from steadytrack.errors import InputError
from steadytrack.media import live, network
from steadytrack.media.backlog import Backlog
from steadytrack.media.sources import find_sources, open_source
from steadytrack.system.stopping import stop_requested

IMAGES = numbered_images(200)
PARTS = [mjpeg_part(image) for image in IMAGES]
needs_mediamtx = pytest.mark.skipif(not shutil.which("mediamtx"), reason="no MediaMTX")


@pytest.fixture(autouse=True)
def little_patience(monkeypatch):
    monkeypatch.setattr(network, "_LEAST_PATIENCE", 0.1)
    monkeypatch.setattr(network, "_MOST_PATIENCE", 0.1)
    yield
    stop_requested.clear()


@pytest.fixture
def nothing_dropped(monkeypatch):
    monkeypatch.setattr(live, "_LONGEST_WAIT", 1000)
    monkeypatch.setattr(live, "_MOST_WAITING", 1000)


def numbers(frames):
    return [number_in(frame.image) for frame in frames]


def rise(frames):
    return all(a.timestamp < b.timestamp and a.index < b.index for a, b in pairwise(frames))


@pytest.mark.parametrize("ending", [b"", b"--frame--\r\n"])
@pytest.mark.parametrize("bad", [0, 3])
def test_a_bad_jpeg_is_skipped_and_a_clean_end_is_no_error(nothing_dropped, ending, bad):
    parts = [*PARTS[:bad], mjpeg_part(b"no picture" * 50), *PARTS[bad:6], ending]
    with mjpeg_camera(parts) as url:
        source = open_source(url)
        assert numbers(source.frames()) == list(range(6))
    assert source.is_live and source.losses() == "1 frame lost to damage"
    assert abs(source.start_time.timestamp() - time.time()) < 60


def test_mjpeg_is_timed_by_the_clock_or_by_a_given_rate(nothing_dropped):
    def slowly():
        yield from PARTS[:3]
        has_begun.wait()
        time.sleep(0.5)
        yield from PARTS[3:5]

    has_begun, frames = threading.Event(), []
    with mjpeg_camera(slowly()) as url:
        for frame in open_source(url).frames():
            has_begun.set()
            frames.append(frame)
    assert rise(frames) and frames[-1].timestamp > 0.5
    with mjpeg_camera(PARTS[:4]) as url:
        times = [frame.timestamp for frame in open_source(url, frame_rate=2).frames()]
    assert times == [0, 0.5, 1, 1.5]


def test_a_dropped_stream_is_tried_again_until_it_is_back(nothing_dropped):
    dropped = [*PARTS[:4], PARTS[4][:300]]
    with mjpeg_camera(dropped, None, None, PARTS[10:14]) as url:
        source = open_source(url)
        frames = list(source.frames())
    assert numbers(frames) == [0, 1, 2, 3, 10, 11, 12, 13] and rise(frames)
    assert frames[4].timestamp - frames[3].timestamp > 0.5
    assert source.losses() == "1 frame lost to damage, 1 reconnection"


def test_a_camera_that_hangs_up_goes_on_but_a_clip_is_not_played_twice(nothing_dropped):
    with mjpeg_camera(PARTS[:3], PARTS[3:6], PARTS[3:6], PARTS[6:9]) as url:
        assert numbers(open_source(url).frames()) == list(range(6))


def test_a_slow_consumer_gets_the_newest_frame():
    with mjpeg_camera(PARTS[:60], pause=0.002) as url:
        source = open_source(url)
        frames = source.frames()
        taken = [next(frames)]
        while any(thread.name == "live source" for thread in threading.enumerate()):
            time.sleep(0.02)
        time.sleep(0.4)
        taken += frames
    assert len(taken) <= 2 and numbers(taken)[-1] == 59
    assert source.losses() == f"{60 - len(taken)} frames dropped to keep up"


@pytest.mark.parametrize("state", ["silent", "reconnecting", "connecting"])
def test_a_stop_ends_the_frames_whatever_the_stream_is_doing(monkeypatch, state):
    def falling_silent(parts):
        yield from parts
        released.wait()

    monkeypatch.setattr(network, "_SILENCE", 600.0)
    released = threading.Event()
    scripts = dict(
        silent=falling_silent(PARTS[:3]),
        reconnecting=[*PARTS[:3], PARTS[3][:300]],
        connecting=falling_silent([]),
    )
    with mjpeg_camera(scripts[state]) as url:
        threading.Timer(0.4, stop_requested.set).start()
        began = time.monotonic()
        list(open_source(url).frames())
        released.set()
    assert stop_requested.is_set() and time.monotonic() - began < 30


def test_a_recording_on_a_server_is_read_whole_however_slowly(tmp_path):
    encode(tmp_path / "gate.ts", IMAGES[:30])
    with serving(tmp_path) as address:
        source = open_source(f"{address}/gate.ts")
        frames = source.frames()
        taken = [next(frames)]
        time.sleep(0.4)
        taken += frames
    assert numbers(taken) == list(range(30)) and taken[-1].timestamp == pytest.approx(29 / 25)
    assert source.name.startswith("gate-") and not source.losses()


def test_a_live_playlist_comes_at_its_own_pace(tmp_path, nothing_dropped):
    encode(tmp_path / "gate.m3u8", IMAGES[:25], options={"g": "5"})
    playlist = tmp_path / "gate.m3u8"
    playlist.write_text(playlist.read_text().replace("#EXT-X-ENDLIST", ""))
    with serving(tmp_path) as address:
        began = time.monotonic()
        frames = list(islice(open_source(f"{address}/gate.m3u8").frames(), 16))
        assert time.monotonic() - began >= frames[-1].timestamp == pytest.approx(0.6)
    assert numbers(frames) == list(range(16))


@pytest.mark.parametrize(
    "form",
    [
        "http://admin:SECRET@{}/live",
        "http://admin:SECRET@SECRET@{}/live",
        "http://{}/live?user=admin&pwd=SECRET",
        "http://{}/user=admin&password=SECRET&stream=0.sdp",
        "http://{}/user=admin_password=SECRET_channel=1.sdp",
        "http://{}/user=admin&password=a/SECRET",
        "http://{}/live/admin/SECRET/1.ts",
        "http://{}/live/k3ySECRET77x",
        "admin:SECRET@{}/live",
    ],
)
def test_a_password_appears_nowhere(form, capfd, caplog):
    said = []
    av.logging.set_level(av.logging.DEBUG)
    try:
        with mjpeg_camera() as url:
            address = form.format(url.split("/")[2])
            for name in (address, Path(address)):
                with pytest.raises(InputError, match=r"404|a URL begins") as refused:
                    (source,) = find_sources(name)
                    said += [source.name, source.location, source.identity]
                    next(source.frames())
                said.append(str(refused.value))
    finally:
        av.logging.set_level(None)
    assert "SECRET" not in " ".join([*said, *capfd.readouterr(), caplog.text])


def test_names_tell_urls_apart_and_outlast_a_change_of_password():
    urls = [
        "rtsp://a:SECRET@127.0.0.1/stream1",
        "rtsp://a:SECRET@127.0.0.1:8554/stream1",
        "rtsp://a:SECRET@127.0.0.1/stream1?channel=2",
        "rtsp://127.0.0.1/user=a_password=SECRET_channel=1.sdp",
        "rtsp://127.0.0.1/user=a_password=SECRET_channel=2.sdp",
    ]
    names = [open_source(url).name for url in urls]
    assert len(set(names)) == len(urls) and names[0].startswith("stream1-")
    assert [open_source(url.replace("SECRET", "other")).name for url in urls] == names
    for url in ("rtsp://a:12#SECRET@127.0.0.1/b", "rtsp://127.0.0.1/b?pwd=a@SECRET"):
        assert open_source(url).location == "rtsp://..."


@settings(max_examples=50, deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(st.floats(0, 9), st.none() | st.floats(-1e6, 1e6), st.booleans())))
def test_times_rise_and_stay_near_the_clock_whatever_a_stream_states(arrivals):
    clock, now, times = live.LiveClock(None), 100.0, []
    for wait, stated, is_new_connection in arrivals:
        now += wait
        if is_new_connection:
            clock.interrupt()
        clock.advance(now, stated)
        times.append(clock.timestamp)
    assert all(0 < later - earlier < 15 * len(times) for earlier, later in pairwise(times))


def decoded_delays(cost, stated_rate):
    """How late each decoded frame is, for a minute at 60 a second with a key frame every second."""
    backlog, now, delays = Backlog(), 0.0, []
    for number in range(3600):
        now = max(now, number / 60)
        if backlog.admits(now, number / stated_rate, number % 60 == 0):
            now += cost
            backlog.spend(cost)
            delays.append(now - number / 60)
    return delays


@pytest.mark.parametrize("cost", [1 / 50, 1 / 20])
def test_a_stream_that_is_too_much_to_decode_stays_under_a_second_behind(cost):
    delays = decoded_delays(cost, stated_rate=60)
    assert max(delays) < 1 and len(delays) * cost > 30


@pytest.mark.parametrize("stated_rate", [60, 100])
def test_nothing_is_skipped_for_a_camera_whose_clock_is_slow(stated_rate):
    assert len(decoded_delays(0.002, stated_rate)) == 3600


def test_a_camera_that_is_unplugged_is_opened_again(tmp_path, monkeypatch, nothing_dropped):
    encode(tmp_path / "a.mp4", IMAGES[:3])
    capture, files = cv2.VideoCapture, itertools.cycle(["a.mp4", "absent.mp4"])
    monkeypatch.setattr(cv2, "VideoCapture", lambda _: capture(str(tmp_path / next(files))))
    frames = list(islice(open_source("0").frames((64, 48)), 6))
    assert numbers(frames) == [0, 1, 2] * 2 and rise(frames)


def test_an_absent_camera(monkeypatch):
    capture = cv2.VideoCapture
    monkeypatch.setattr(cv2, "VideoCapture", lambda _: capture())
    with pytest.raises(InputError, match="camera 7 cannot be opened"):
        next(open_source(7).frames())


@needs_mediamtx
def test_rtsp_goes_on_after_its_server_restarts_and_ends_with_its_stream(tmp_path, monkeypatch):
    monkeypatch.setattr(network, "_LEAST_PATIENCE", 3.0)
    monkeypatch.setattr(network, "_MOST_PATIENCE", 3.0)
    port = free_port()
    with rtsp_server(tmp_path, port) as server, publishing(f"{server}/gate", IMAGES[:100]):
        source = open_source(f"{server}/gate")
        frames = source.frames()
        taken = list(islice(frames, 10))
    with rtsp_server(tmp_path, port):
        with publishing(f"{server}/gate", IMAGES[100:]):
            while number_in(taken[-1].image) < 100:
                taken.append(next(frames))
            monkeypatch.setattr(network, "_MOST_PATIENCE", 0.1)
        taken += frames
    assert rise(taken) and "1 reconnection" in source.losses()
    steps = np.diff([frame.timestamp for frame in taken[1:10]])
    np.testing.assert_allclose(steps, np.diff(numbers(taken[1:10])) / 25, atol=0.002)
