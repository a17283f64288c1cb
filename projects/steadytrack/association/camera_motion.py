"""Camera motion between consecutive frames, from sparse optical flow on a small grey image."""

from typing import Any

import cv2
import numpy as np

from steadytrack.errors import InputError

from .arrays import as_boxes, usable_boxes
from .core.life_cycle import CUT_SHIFT

_SMALLEST_SIDE = 32
_MAX_CORNERS = 100
_MIN_INLIERS = 11
_MIN_CORRELATION = 0.3  # of aligned detail; unrelated frames and pure noise give about 0

_THUMBNAIL = (32, 24)
_CUT_CORRELATION = 0.5  # of thumbnails, at their best shift
_LEAST_CONTRAST = 4.0  # grey levels in a thumbnail; a blank frame is no cut

# The motion into the first frame of another scene: everything earlier is far out of sight.
CUT = np.array([[1.0, 0.0, CUT_SHIFT], [0.0, 1.0, 0.0]])


class CameraMotionEstimator:
    """Estimates the similarity transform between each frame of one video and the one before.

    Args:
        size: frames are shrunk by a whole factor until their longer side is at most this.

    Attributes:
        saw_cut: whether the last frame began another scene.
    """

    def __init__(self, size: int = 320) -> None:
        self.size = size
        self.reset()

    def reset(self) -> None:
        self._shape: tuple[int, ...] = ()
        self._small = self._detail = self._mask = np.zeros((0, 0), np.uint8)
        self.saw_cut = self._was_aligned = False

    def estimate(self, frame: np.ndarray, boxes: Any = ()) -> np.ndarray:
        """The (2, 3) affine map from the previous frame's pixels to this frame's.

        It is the identity for a first frame, and wherever the images do not support an estimate:
        black frames, noise, a cut, a change of size.

        Args:
            frame: (H, W, 3) BGR or (H, W) grey, uint8.
            boxes: (N, 4) moving objects in this frame, x1 y1 x2 y2, to be ignored.
        """
        if frame.dtype != np.uint8 or frame.ndim < 2 or frame.shape[2:] not in ((), (1,), (3,)):
            raise InputError(f"a frame must be BGR or grey uint8, not {frame.dtype} {frame.shape}")
        factor = max(-(-max(frame.shape[:2]) // self.size), 1)
        if min(frame.shape[:2]) < _SMALLEST_SIDE * factor:
            self.reset()
            return np.eye(2, 3)
        shape, small, detail, mask = self._shape, self._small, self._detail, self._mask
        self._shape, self._small = frame.shape[:2], _shrunk(frame, factor)
        self._detail = _detail(self._small)
        self._mask = _background(self._detail.shape, as_boxes(boxes) / factor)
        motion = _align(detail, self._detail, mask) if shape == self._shape else None
        # Only a scene that could be followed until now can be seen to end.
        has_lost_scene = motion is None and self._was_aligned
        self.saw_cut = has_lost_scene and _are_unrelated(small, self._small)
        self._was_aligned = motion is not None
        if motion is None:
            return np.eye(2, 3)
        offset = np.full(2, factor / 2)  # Small pixel 0 is centred here in the frame.
        motion[:, 2] = factor * motion[:, 2] + offset - motion[:, :2] @ offset
        return motion


def _shrunk(frame: np.ndarray, factor: int) -> np.ndarray:
    height, width = frame.shape[0] // factor, frame.shape[1] // factor
    grey = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) if frame.shape[2:] == (3,) else frame
    grey = grey[: height * factor, : width * factor]
    return cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA).astype(np.float32)


def _are_unrelated(previous: np.ndarray, current: np.ndarray) -> bool:
    """Whether two grey frames differ in their broad layout, by more than a quick pan explains."""
    first, second = (
        cv2.resize(image, _THUMBNAIL, interpolation=cv2.INTER_AREA) for image in (previous, current)
    )
    if min(first.std(), second.std()) < _LEAST_CONTRAST:
        return False
    middle = second[3:-3, 5:-5]
    return bool(cv2.matchTemplate(first, middle, cv2.TM_CCOEFF_NORMED).max() < _CUT_CORRELATION)


def _detail(small: np.ndarray) -> np.ndarray:
    """A band-passed image of fixed contrast, so that exposure and flicker do not matter."""
    detail = cv2.GaussianBlur(small, (3, 3), 0) - cv2.blur(small, (15, 15))
    contrast = cv2.norm(detail, cv2.NORM_L1) / detail.size
    gain = 16.0 / max(contrast, 0.05)
    return cv2.addWeighted(detail, gain, detail, 0.0, 128.0, dtype=cv2.CV_8U)


def _background(shape: tuple[int, ...], boxes: np.ndarray) -> np.ndarray:
    mask = np.full(shape, 255, np.uint8)
    for x1, y1, x2, y2 in boxes[usable_boxes(boxes)].clip(0).astype(int).tolist():
        mask[y1 : y2 + 1, x1 : x2 + 1] = 0
    return mask


def _align(previous: np.ndarray, current: np.ndarray, mask: np.ndarray) -> np.ndarray | None:
    corners = cv2.goodFeaturesToTrack(previous, _MAX_CORNERS, 0.01, 8, mask=mask)
    if corners is None or len(corners) < _MIN_INLIERS:
        return None
    moved, is_found, _ = cv2.calcOpticalFlowPyrLK(
        previous,
        current,
        corners,
        corners.copy(),
        winSize=(16, 16),
        maxLevel=2,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.02),
    )
    found = is_found.ravel() > 0
    if found.sum() < _MIN_INLIERS:
        return None
    motion, inliers = cv2.estimateAffinePartial2D(
        corners[found], moved[found], ransacReprojThreshold=1.0, maxIters=200
    )
    if motion is None or inliers.sum() < max(_MIN_INLIERS, 0.25 * len(corners)):
        return None
    aligned = cv2.warpAffine(previous, motion, previous.shape[::-1], borderValue=(128,))
    first, second = aligned - np.float32(128), current - np.float32(128)
    agreement = np.vdot(first, second) / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-6)
    return motion if agreement > _MIN_CORRELATION else None
