import subprocess
import sys

import av
import cv2
import numpy as np
import pytest
from PIL import Image
from support.blobs import SIZE, write_video
from support.servers import serving

from steadytrack.errors import InputError
from steadytrack.media.images import read_resized, write_image
from steadytrack.media.sources import find_sources, open_source


def encode(path, images, codec, pixel_format, rotation=0):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 25)
        stream.height, stream.width = images[0].shape[:2]
        stream.pix_fmt = pixel_format
        if rotation:
            stream.set_display_rotation(rotation)
        for image in images:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="bgr24")))
        container.mux(stream.encode())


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
    encode(tmp_path / name, [corner_image(*size)] * 4, codec, pixel_format)
    frames = list(open_source(tmp_path / name).frames())
    assert [frame.timestamp for frame in frames] == pytest.approx([0, 0.04, 0.08, 0.12])
    assert frames[3].image.shape == (size[1], size[0], 3)
    assert frames[3].image[4:12, 4:12].mean() == pytest.approx(200, abs=4)


def test_a_phone_clip_is_turned_upright(tmp_path):
    encode(tmp_path / "phone.mp4", [corner_image()], "libx264", "yuv420p", rotation=-90)
    (frame,) = open_source(tmp_path / "phone.mp4").frames((32, 24))
    assert (frame.source_size, frame.image.shape[:2]) == ((48, 64), (32, 24))
    assert frame.image[2, -2, 0] > 150


def test_a_turned_photograph_is_upright(tmp_path):
    orientation = Image.Exif()
    orientation[0x0112] = 6
    Image.fromarray(corner_image()).save(tmp_path / "a.jpg", exif=orientation)
    image, size = read_resized(tmp_path / "a.jpg", (32, 24))
    assert (size, image.shape[:2]) == ((48, 64), (32, 24)) and image[2, -2, 0] > 150


def test_variable_frame_rate_and_a_time_range(tmp_path):
    times = np.cumsum([0] + [0.02, 0.1] * 150)
    write_video(tmp_path / "a.mp4", len(times), times=times)
    source = open_source(tmp_path / "a.mp4")
    whole, part = list(source.frames()), list(source.frames(start=16.01, end=17.01))
    assert [frame.timestamp for frame in whole] == pytest.approx(times, abs=1e-4)
    assert [f.index for f in part] == np.flatnonzero((times > 16.01) & (times < 17.01)).tolist()
    assert all((frame.image == whole[frame.index].image).all() for frame in part)


def test_frames_come_in_natural_order(tmp_path):
    for number in (10, 9, 100):
        write_image(tmp_path / f"Frame{number}.PNG", np.full((8, 8, 3), number, np.uint8))
    (tmp_path / "._Frame9.PNG").write_bytes(b"left by macOS")
    (source,) = find_sources(tmp_path)
    assert [frame.image[0, 0, 0] for frame in source.frames()] == [9, 10, 100]


def test_a_stream_url(tmp_path):
    encode(tmp_path / "gate.ts", [corner_image()] * 5, "libx264", "yuv420p")
    with serving(tmp_path) as address:
        source = open_source(f"{address}/gate.ts")
        assert (source.name, source.is_live, len(list(source.frames()))) == ("gate", True, 5)
        with pytest.raises(InputError, match="not a readable video") as refused:
            open_source(f"{address}/absent.ts".replace("://", "://me:secret@"))
    assert "secret" not in str(refused.value)


def test_a_camera(tmp_path, monkeypatch):
    write_video(tmp_path / "a.mp4", 3)
    capture = cv2.VideoCapture
    monkeypatch.setattr(cv2, "VideoCapture", lambda number: capture(str(tmp_path / "a.mp4")))
    frames = open_source("0").frames((96, 96))
    assert [next(frames).source_size for _ in range(3)] == [SIZE] * 3
    with pytest.raises(InputError, match="camera0 stopped sending after frame 3"):
        next(frames)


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
