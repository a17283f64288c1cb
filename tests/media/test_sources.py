import os
import subprocess
import sys
from datetime import datetime, timezone

import cv2
import numpy as np
import pytest
from PIL import Image
from support.blobs import write_video
from support.videos import encode, numbered_images

from steadytrack.errors import InputError
from steadytrack.media.images import ArrayFrame, image_size, read_image, read_resized, write_image
from steadytrack.media.sources import find_sources, open_source
from steadytrack.media.video import Video


def corner_image(width=64, height=48):
    image = np.zeros((height, width, 3), np.uint8)
    image[:16, :16] = 200
    return image


@pytest.mark.parametrize(
    ("name", "codec", "pixel_format", "size"),
    [
        ("odd.mkv", "libx264", "yuv444p", (65, 47)),
        ("grey.mkv", "ffv1", "gray", (64, 48)),
        ("old.avi", "mpeg4", "yuv420p", (64, 48)),
        ("web.webm", "libvpx-vp9", "yuv420p", (65, 47)),
        ("ten bits.mov", "libx264", "yuv420p10le", (64, 48)),
        ("raw.h264", "libx264", "yuv420p", (64, 48)),
    ],
)
def test_containers(tmp_path, name, codec, pixel_format, size):
    encode(tmp_path / name, [corner_image(*size)] * 4, codec, pixel_format=pixel_format)
    frames = list(open_source(tmp_path / name).frames())
    assert [frame.timestamp for frame in frames] == pytest.approx([0, 0.04, 0.08, 0.12])
    assert frames[3].image.shape == (size[1], size[0], 3)
    assert frames[3].image[4:12, 4:12].mean() == pytest.approx(200, abs=4)


def test_a_phone_clip_is_turned_upright(tmp_path):
    encode(tmp_path / "phone.mp4", [corner_image()], rotation=-90)
    (frame,) = open_source(tmp_path / "phone.mp4").frames((32, 24))
    assert (frame.source_size, frame.image.shape[:2]) == ((48, 64), (32, 24))
    assert frame.image[2, -2, 0] > 150


@pytest.mark.parametrize("name", ["a.jpg", "a.tif", "a.png"])
def test_a_turned_photograph_is_upright(tmp_path, name):
    orientation = Image.Exif()
    orientation[0x0112] = 6
    Image.fromarray(corner_image()).save(tmp_path / name, exif=orientation)
    image, size = read_resized(tmp_path / name, (32, 24))
    assert image_size(tmp_path / name) == size
    assert (size, image.shape[:2]) == ((48, 64), (32, 24)) and image[2, -2, 0] > 150


def test_variable_frame_rate_and_a_time_range(tmp_path):
    times = np.cumsum([0] + [0.02, 0.1] * 150)
    write_video(tmp_path / "a.mp4", len(times), times=times)
    source = open_source(tmp_path / "a.mp4")
    whole, part = list(source.frames()), list(source.frames(start=16.01, end=17.01))
    assert [frame.timestamp for frame in whole] == pytest.approx(times, abs=1e-4)
    assert [f.index for f in part] == np.flatnonzero((times > 16.01) & (times < 17.01)).tolist()
    assert all((frame.image == whole[frame.index].image).all() for frame in part)


def test_leaving_a_video_early_with_ffmpegs_log_switched_on(tmp_path):
    # Importing an older torchvision switches it on. A deadlock needs a process of its own.
    encode(tmp_path / "a.mp4", numbered_images(12))
    script = (
        "import sys, av.logging; from steadytrack.media.video import Video;"
        "av.logging.set_level(av.logging.ERROR); video = Video(sys.argv[1]);"
        "print(sum(len(list(video.raw_frames(end=0.1))) for _ in range(1000)))"
    )
    command = [sys.executable, "-c", script, tmp_path / "a.mp4"]
    assert subprocess.check_output(command, text=True, timeout=60) == "3000\n"


def test_frames_come_in_natural_order(tmp_path):
    for number in (10, 9, 100):
        write_image(tmp_path / f"Frame{number}.PNG", np.full((8, 8, 3), number, np.uint8))
    (tmp_path / "._Frame9.PNG").write_bytes(b"left by macOS")
    (source,) = find_sources(tmp_path)
    assert [frame.image[0, 0, 0] for frame in source.frames()] == [9, 10, 100]


def test_frames_named_by_the_time_are_ordered_and_timed_by_it(tmp_path):
    times = [1700000000.25, 1700000000.5, 1700000000.625, 1700000002.0]
    for time, image in zip(times, numbered_images(4), strict=True):
        write_image(tmp_path / f"{time}.png", image)
    source = open_source(tmp_path)
    assert [path.stem for path in source.images] == list(map(str, times))
    assert [frame.timestamp for frame in source.frames()] == [0, 0.25, 0.375, 1.75]
    assert source.start_time.timestamp() == times[0]
    assert [frame.timestamp for frame in open_source(tmp_path, 2).frames()] == [0, 0.5, 1, 1.5]


def test_a_point_between_two_counters_is_no_decimal_point(tmp_path):
    names = ["clip1.9.png", "clip1.10.png", "clip2.1.png"]
    for name in names:
        write_image(tmp_path / name, corner_image())
    assert [path.name for path in open_source(tmp_path).images] == names


def test_recorders_files_are_found_and_a_bad_one_fails_only_when_read(tmp_path):
    for name in ("a.264", "b.m2ts", "c.mp4"):
        encode(tmp_path / name, [corner_image()] * 3)
    encode(tmp_path / "d.h265", [corner_image()] * 3, "libx265", {"x265-params": "log-level=none"})
    (tmp_path / "e.dav").write_bytes((tmp_path / "a.264").read_bytes())
    (tmp_path / "c.mp4").write_bytes((tmp_path / "c.mp4").read_bytes()[:200])
    (tmp_path / "f").mkdir()
    (tmp_path / "f" / "seqinfo.ini").write_text("not a section")
    (tmp_path / "loop").symlink_to(tmp_path)
    sources = {source.name: source for source in find_sources(tmp_path)}
    assert list(sources) == list("abcdef") and len({s.identity for s in sources.values()}) == 6
    assert [len(list(sources[name].frames())) for name in "abde"] == [3] * 4
    for name, cause in ("c", "c.mp4: not a readable video"), ("f", "seqinfo.ini"):
        with pytest.raises(InputError, match=cause):
            next(sources[name].frames())


@pytest.mark.skipif(sys.platform != "linux", reason="other systems keep names as Unicode")
def test_a_file_name_in_windows_1252(tmp_path):
    encode(tmp_path / "a.mp4", [corner_image()] * 2)
    (tmp_path / "a.mp4").rename(tmp_path / os.fsdecode("Tür.mp4".encode("cp1252")))
    (source,) = find_sources(tmp_path)
    assert source.name == "Tür" and len(list(source.frames())) == 2


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_seqinfo_as_windows_saves_it(tmp_path, encoding):
    write_image(tmp_path / "Bilder ä" / "1.png", corner_image())
    info = "[Sequence]\r\nimDir=Bilder ä\r\nframeRate=7\r\n"
    (tmp_path / "seqinfo.ini").write_bytes(info.encode(encoding))
    assert (open_source(tmp_path).frame_rate, open_source(tmp_path).length) == (7, 1)


def test_a_file_that_is_no_image_is_one_lost_frame(tmp_path):
    for number in range(3):
        write_image(tmp_path / f"{number}.png", corner_image())
    (tmp_path / "1.png").write_bytes(b"")
    source = open_source(tmp_path)
    assert [frame.index for frame in source.frames()] == [0, 2]
    assert source.losses() == "1 frame lost to damage"


def test_a_given_rate_times_only_footage_with_no_clock(tmp_path):
    for name in ("bare.264", "timed.mp4"):
        encode(tmp_path / name, [corner_image()] * 3, rate=10)
    encode(tmp_path / "bare.mjpeg", [corner_image()] * 3, "mjpeg", pixel_format="yuvj420p")

    def last_time(name, rate):
        return list(open_source(tmp_path / name, rate).frames())[-1].timestamp

    assert last_time("bare.264", None) == last_time("timed.mp4", 5) == pytest.approx(0.2)
    assert last_time("bare.264", 5) == last_time("bare.mjpeg", 5) == pytest.approx(0.4)


def test_a_path_as_text_is_a_file(tmp_path):
    encode(tmp_path / "a.mp4", [corner_image()] * 3)
    video = Video(str(tmp_path / "a.mp4"))
    assert not video.is_live and video.name == "a" and video.length == 3


def test_the_identity_is_that_of_one_unchanged_file(tmp_path, monkeypatch):
    for camera in "ab":
        (tmp_path / camera).mkdir()
        encode(tmp_path / camera / "night.mp4", [corner_image()] * 3)
    monkeypatch.chdir(tmp_path / "a")
    first, other = (source.identity for source in find_sources(tmp_path))
    assert open_source("night.mp4").identity == first != other
    encode(tmp_path / "a" / "night.mp4", [corner_image()] * 4)
    assert open_source("night.mp4").identity != first


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_the_start_time_is_from_the_metadata(tmp_path, name):
    encode(tmp_path / name, [corner_image()], metadata={"creation_time": "2024-03-01T22:15:00Z"})
    assert Video(tmp_path / name).start_time == datetime(2024, 3, 1, 22, 15, tzinfo=timezone.utc)
    encode(tmp_path / name, [corner_image()])
    assert Video(tmp_path / name).start_time is None


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_title_that_is_not_utf8_does_no_harm(tmp_path, name):
    path = tmp_path / name
    encode(path, [corner_image()] * 2, metadata={"title": "Cafe door"})
    assert b"Cafe" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Cafe", "Café".encode("latin-1")))
    assert len(list(Video(path).raw_frames())) == 2


def test_wide_pixels_give_the_frames_of_the_full_width_video(tmp_path):
    encode(tmp_path / "full.mp4", [corner_image()])
    encode(tmp_path / "half.mp4", [corner_image()[:, ::2].copy()], pixel_aspect=2)
    for bounds in (None, (32, 24)):
        full, half = (next(Video(tmp_path / n).frames(bounds)) for n in ("full.mp4", "half.mp4"))
        assert half.source_size == full.source_size == (64, 48)
        assert np.abs(half.image.astype(int) - full.image).mean() < 3


def test_thermal_counts_are_stretched_and_a_deep_photograph_is_not(tmp_path):
    counts = np.where(corner_image()[..., 0] > 0, 8100, 7900).astype(np.uint16)
    cv2.imwrite(str(tmp_path / "thermal.tif"), counts)
    encode(tmp_path / "thermal.mkv", [counts], "ffv1", pixel_format="gray16le")
    video_frame = next(Video(tmp_path / "thermal.mkv").frames((64, 48)))
    for image in (read_image(tmp_path / "thermal.tif"), video_frame.image):
        assert (image[0, 0].tolist(), image[-1, -1].tolist()) == ([255] * 3, [0] * 3)
    cv2.imwrite(str(tmp_path / "photo.png"), corner_image().astype(np.uint16) * 257)
    np.testing.assert_array_equal(read_image(tmp_path / "photo.png"), corner_image())


def test_the_small_grey_picture_is_alike_from_every_kind_of_source(tmp_path):
    image = np.full((360, 640, 3), 40, np.uint8)
    image[:120, :160] = 200
    write_image(tmp_path / "frames" / "1.png", image)
    encode(tmp_path / "limited.mp4", [image])
    encode(tmp_path / "deep.mkv", [image], pixel_format="yuv420p10le")
    encode(tmp_path / "full.avi", [image], "mjpeg", pixel_format="yuvj420p")
    encode(tmp_path / "turned.mp4", [np.rot90(image).copy()], rotation=-90)
    expected = ArrayFrame(0, 0.0, image).grey()
    assert expected.shape == (180, 320) and expected[0, 0] == pytest.approx(200)
    for source in find_sources(tmp_path):
        grey = next(source.raw_frames()).grey()
        assert grey.dtype == np.float32 and np.abs(grey - expected).mean() < 1.5, source.name


def test_an_oversized_image_is_refused_from_its_header(tmp_path):
    Image.new("1", (9000, 9000)).save(tmp_path / "a.png")
    with pytest.raises(InputError, match="over the limit"):
        read_resized(tmp_path / "a.png", (96, 96))


def test_the_light_parts_import_neither_torch_nor_mm():
    script = (
        "import sys; from steadytrack import Tracker, VideoTracker; import steadytrack.cli as c;"
        "c.build_parser(); import steadytrack.workflows.track.job, steadytrack.evaluation.pairing;"
        "print({'torch', 'mmengine', 'mmdet', 'mmcv'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
