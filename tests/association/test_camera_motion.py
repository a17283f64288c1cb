import cv2
import numpy as np
import pytest

from steadytrack.association.camera_motion import CameraMotionEstimator
from steadytrack.errors import InputError

SIZE = 960, 540
PAN = np.array([[1.01, -0.008, 9.0], [0.008, 1.01, -11.0]])
POINTS = np.array([[100, 100, 1], [860, 440, 1]]).T


def scene(seed=0):
    blocks = np.random.default_rng(seed).integers(0, 256, (27, 48, 3), np.uint8)
    return cv2.GaussianBlur(cv2.resize(blocks, SIZE, interpolation=cv2.INTER_NEAREST), (0, 0), 2)


def panned(image, motion=PAN):
    return cv2.warpAffine(image, motion, SIZE, borderMode=cv2.BORDER_REFLECT)


def noisy(image, gain, noise, seed):
    grain = np.random.default_rng(seed).normal(0, noise, image.shape)
    return (image * gain + grain).round().clip(0, 255).astype(np.uint8)


def estimate(first, second, boxes=()):
    estimator = CameraMotionEstimator()
    np.testing.assert_array_equal(estimator.estimate(first, boxes), np.eye(2, 3))
    return estimator.estimate(second, boxes)


@pytest.mark.parametrize(("gains", "noise"), [((1, 1), 0), ((0.2, 0.35), 8), ((0.03, 0.03), 2)])
def test_pan_by_day_in_flicker_and_in_the_dark(gains, noise):
    frames = noisy(scene(), gains[0], noise, 1), noisy(panned(scene()), gains[1], noise, 2)
    motion = estimate(*frames)
    np.testing.assert_allclose(motion @ POINTS, PAN @ POINTS, atol=0.7)
    np.testing.assert_array_equal(estimate(*frames), motion)


def test_grey_frames():
    motion = estimate(scene()[..., 0], panned(scene())[..., :1])
    np.testing.assert_allclose(motion @ POINTS, PAN @ POINTS, atol=0.7)


def test_boxes_are_ignored():
    first, second = scene(), panned(scene())
    first[:, :560] = second[:, :560] = scene(1)[:, :560]  # something big that moves with the camera
    assert np.abs((estimate(first, second) - PAN) @ POINTS).max() > 5
    motion = estimate(first, second, [[-20, -20, 580, 600], [np.nan] * 4])
    np.testing.assert_allclose(motion @ POINTS, PAN @ POINTS, atol=1.5)


@pytest.mark.parametrize("seed", range(3))
def test_identity_without_evidence(seed):
    black = np.zeros_like(scene())
    for first, second in [
        (black, black),
        (scene(), black),
        (noisy(black + 1, 20, 15, seed), noisy(black + 1, 20, 15, seed + 10)),
        (scene(seed), np.roll(scene(seed + 10), (7, 9), (0, 1))),
        (scene(), scene()[:400, :700]),
        (scene()[:3, :5], scene()[:3, :5]),
    ]:
        np.testing.assert_array_equal(estimate(first, second), np.eye(2, 3))


def test_reset_forgets_the_last_frame():
    estimator = CameraMotionEstimator()
    estimator.estimate(scene())
    estimator.reset()
    np.testing.assert_array_equal(estimator.estimate(panned(scene())), np.eye(2, 3))


def test_float_frame_is_refused():
    with pytest.raises(InputError, match="uint8"):
        CameraMotionEstimator().estimate(scene() / 255)
