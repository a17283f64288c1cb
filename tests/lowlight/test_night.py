import numpy as np
import pytest
from support.blobs import write_sequence, write_video
from support.commands import refusal, steadytrack

from steadytrack.lowlight.night import NightModel
from steadytrack.lowlight.sensor import DarkSensor
from steadytrack.media.images import read_image
from steadytrack.media.video import Video
from steadytrack.mm.datasets.low_light import LowLightAugment

STILL = dict(brightness=(0.5, 0.5), blur=(0, 0), noise=(0, 0))


def test_contrast_brightness_and_gamma_by_hand():
    image = np.array([[[51] * 3, [255] * 3]], np.uint8)
    # Mean 0.6; contrast gives 0.28 and 0.92; halved, 0.14 and 0.46; to the 1.5, .0524 and .3120.
    dark = NightModel(**STILL)(image, np.random.default_rng(0))
    assert dark[0, :, 0].tolist() == [13, 80]


@pytest.mark.parametrize("scale", [0.5, 1.0])
def test_noise_and_blur_follow_the_picture_size(scale):
    rng, flat = np.random.default_rng(0), np.full((90, 90, 3), 255, np.uint8)
    noisy = NightModel(**{**STILL, "noise": (0.04, 0.04)})(flat, rng, scale)
    assert noisy.std() == pytest.approx(255 * 0.04 * scale, rel=0.03)
    line = np.zeros((9, 41, 3), np.uint8)
    line[:, 20] = 255
    blurred = NightModel(1, (1, 1), (3, 3), 1, (0, 0))(line, rng, scale)[4, :, 0]
    spread = np.sqrt(np.average((np.arange(41) - 20) ** 2, weights=blurred))
    assert spread == pytest.approx(3 * scale, rel=0.05)


def test_deep_night_writes_white_as_14():
    dark = DarkSensor()(np.full((90, 90, 3), 255, np.uint8), np.random.default_rng(0))
    # Noise of √31 photons on 30, through the curve's slope of 14 / (2.2 × 30), and rounding.
    assert dark.mean() == pytest.approx(14, abs=0.1) and dark.std() == pytest.approx(1.23, abs=0.1)


@pytest.mark.parametrize(("prob", "expected"), [(1, 90), (0, 255)])
def test_transform_keeps_the_type(prob, expected):
    image = LowLightAugment(prob, **STILL)(dict(img=np.full((4, 4, 3), 255, np.float32)))["img"]
    assert image.dtype == np.float32 and (image == expected).all()


def test_darken_is_seeded_and_keeps_labels(tmp_path):
    source = write_sequence(tmp_path / "day" / "train" / "a", 3).parents[1]
    frames = {}
    for name, seed in (("one", 0), ("again", 0), ("other", 1)):
        steadytrack("darken", source, tmp_path / name, "--seed", seed)
        frames[name] = read_image(tmp_path / name / "train/a/img1/000002.jpg")
    assert (frames["one"] == frames["again"]).all() and (frames["one"] != frames["other"]).any()
    assert frames["one"].mean() < 60
    labels = "train/a/gt/gt.txt"
    assert (tmp_path / "one" / labels).read_text() == (source / labels).read_text()

    (tmp_path / "one/train/a/img1/000002.jpg").unlink()
    steadytrack("darken", source, tmp_path / "one")
    assert (read_image(tmp_path / "one/train/a/img1/000002.jpg") == frames["again"]).all()
    assert "holds other files" in refusal("darken", source, tmp_path / "one", "--seed", 1)


def test_darken_a_video(tmp_path):
    write_video(tmp_path / "day.mp4", 5)
    steadytrack("darken", tmp_path / "day.mp4", tmp_path / "deep.mp4", "--level", "deep")
    means = [frame.image.mean() for frame in Video(tmp_path / "deep.mp4").frames()]
    assert len(means) == 5 and 2 < min(means) <= max(means) < 7


def test_darken_never_writes_over_its_source(tmp_path):
    source = write_sequence(tmp_path / "a", 1)
    write_video(tmp_path / "day.mp4", 1)
    assert "inside" in refusal("darken", source, source)
    assert "holds other files" in refusal("darken", source, tmp_path)
    assert "exists already" in refusal("darken", tmp_path / "day.mp4", tmp_path / "day.mp4")
    assert "no such" in refusal("darken", tmp_path / "absent", tmp_path / "new")
