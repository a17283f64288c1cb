"""Videos that are cut short, trimmed or damaged, and videos that were never closed."""

import shutil

import av
import numpy as np
import pytest
from support.videos import encode, number_in, numbered_images

from steadytrack.errors import InputError
from steadytrack.media.video import Video
from steadytrack.media.video_writer import VideoWriter

IMAGES = np.random.default_rng(0).integers(0, 255, (60, 48, 64, 3), np.uint8)


@pytest.fixture(autouse=True, params=[1, 8])
def cores(request, monkeypatch):
    """A decoder on several threads reports damage some packets late."""
    monkeypatch.setattr("steadytrack.media.video.usable_cores", lambda: request.param)


@pytest.mark.parametrize("suffix", [".mkv", ".avi", ".mp4"])
def test_a_cut_file_is_reported_after_its_frames_and_a_whole_one_is_not(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    options = {"movflags": "faststart"} if path.suffix in (".mp4", ".mov") else {}
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream("mpeg4", 10, width=64, height=48)
        for tick, image in enumerate(IMAGES):
            picture = av.VideoFrame.from_ndarray(image, "bgr24")
            picture.pts = tick + 20 * (tick > 5)  # The camera dropped two seconds.
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
    whole, late = (list(Video(path).frames(start=start)) for start in (0, 5.95))
    assert len(whole) == 60 and Video(path).stated_duration == pytest.approx(8, abs=0.2)
    assert [frame.index for frame in late] == list(range(40, 60))
    np.testing.assert_array_equal(late[0].image, whole[40].image)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    read = []
    with pytest.raises(InputError, match=r"cut short|damaged"):
        read.extend(Video(path).frames())
    assert len(read) > 15


def test_a_video_trimmed_by_an_edit_list_is_whole(tmp_path):
    path = tmp_path / "a.mp4"
    encode(path, numbered_images(60), options={"g": "10", "bf": "0"}, rate=10)
    content = bytearray(path.read_bytes())
    edit = content.index(b"elst") + 12
    content[edit : edit + 8] = (2000).to_bytes(4, "big") + (25 * 1024).to_bytes(4, "big")
    path.write_bytes(content)
    frames = list(Video(path).frames())
    assert [number_in(frame.image) for frame in frames] == list(range(25, 45))
    assert [frame.index for frame in frames] == list(range(20)) and Video(path).length == 20


@pytest.mark.parametrize(
    ("name", "codec", "zeros"),
    [
        ("a.mp4", "libx264", 40),
        ("a.mp4", "libx264", 8192),
        ("a.avi", "mpeg4", 8192),
        ("a.avi", "libx264", 8192),
        ("a.avi", "mjpeg", 8192),
        ("a.mkv", "libx264", 8192),
        ("a.ts", "libx264", 8192),
    ],
)
def test_damage_costs_a_few_frames_and_the_rest_keep_their_numbers(tmp_path, name, codec, zeros):
    path, pixel_format = tmp_path / name, "yuvj420p" if codec == "mjpeg" else "yuv420p"
    encode(path, numbered_images(100), codec, {"g": "10", "qmax": "12"}, pixel_format, rate=10)
    with av.open(str(path)) as container:
        position = [packet.pos for packet in container.demux()][43]
    content = bytearray(path.read_bytes())
    content[position : position + zeros] = bytes(zeros)
    path.write_bytes(content)
    video = Video(path)
    frames = list(video.frames())
    assert 0 < video.lost_frames == 100 - len(frames) < 30 and "lost to damage" in video.losses()
    for frame in frames[-20:]:
        assert frame.index == number_in(frame.image) == round(10 * frame.timestamp)


@pytest.mark.parametrize("packet", [0, 24, 28, 29])
def test_damage_at_either_end_is_counted(tmp_path, packet):
    path = tmp_path / "a.mp4"
    encode(path, numbered_images(30), options={"g": "5", "bf": "0"})
    with av.open(str(path)) as container:
        position = [packet.pos for packet in container.demux()][packet]
    content = bytearray(path.read_bytes())
    content[position : position + 40] = bytes(40)
    path.write_bytes(content)
    video = Video(path)
    frames = list(video.frames())
    assert 0 < video.lost_frames == 30 - len(frames) <= 6
    assert all(frame.index == number_in(frame.image) for frame in frames[:20])


def test_a_video_plays_before_it_is_closed(tmp_path):
    with VideoWriter(tmp_path / "a.mp4", 10, preset="ultrafast") as writer:
        for index, image in enumerate(IMAGES):
            writer.write(image, index / 10)
        shutil.copy(tmp_path / "a.mp4", tmp_path / "killed.mp4")
    assert len(list(Video(tmp_path / "killed.mp4").frames())) >= 10
    assert Video(tmp_path / "a.mp4").length == 60
