"""Videos that end before their headers say, and videos that were never closed."""

import shutil

import av
import numpy as np
import pytest

from steadytrack.errors import InputError
from steadytrack.media.video import Video
from steadytrack.media.video_writer import VideoWriter

IMAGES = np.random.default_rng(0).integers(0, 255, (60, 48, 64, 3), np.uint8)


@pytest.mark.parametrize("suffix", [".mkv", ".avi"])
def test_a_cut_file_is_reported_after_its_frames_and_a_whole_one_is_not(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    with av.open(str(path), "w") as container:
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


def test_a_video_plays_before_it_is_closed(tmp_path):
    with VideoWriter(tmp_path / "a.mp4", 10, preset="ultrafast") as writer:
        for index, image in enumerate(IMAGES):
            writer.write(image, index / 10)
        shutil.copy(tmp_path / "a.mp4", tmp_path / "killed.mp4")
    assert len(list(Video(tmp_path / "killed.mp4").frames())) >= 10
    assert Video(tmp_path / "a.mp4").length == 60
