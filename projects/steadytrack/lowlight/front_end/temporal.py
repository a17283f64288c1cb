"""Averages frames along their motion."""

from functools import lru_cache

import cv2
import numpy as np

from steadytrack.lowlight.front_end.planes import Planes

_MEMORY = 6  # frames that a still part of the picture is averaged over
# A difference of up to this many times the picture's usual one is noise.
_NOISE_MARGIN = 1.5
# Out of 255, after the gain. A usual difference above this is a cut or a jolt, not noise.
_MOST_NOISE = 7.0
_SMALLEST_FLOW = 32  # Optical flow needs a few patches each way.


class TemporalFilter:
    """A Kalman filter for each pixel, carried along by dense optical flow.

    The flow follows the camera and walkers alike. Where the last picture still disagrees with this
    one, as behind a walker, its variance rises and the new frame takes over.
    """

    def __init__(self) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(0)
        self._flow.setPatchStride(6)
        self.reset()

    def reset(self) -> None:
        self._average: Planes | None = None
        self._variance: np.ndarray = np.ones((0, 0), np.float32)  # relative to one frame's noise

    def update(self, new: Planes) -> Planes:
        last, shape = self._average, new.small.shape[:2]
        if last is None or last.luma.shape != new.luma.shape or min(shape) < _SMALLEST_FLOW:
            self._average, self._variance = new, np.ones(shape, np.float32)
            return new
        size = new.luma.shape[::-1]
        flow = self._flow.calc(_for_flow(new), _for_flow(last), None)  # type: ignore[call-overload]
        small, variance = (_moved(part, flow) for part in (last.small, self._variance))
        luma = _moved(last.luma, cv2.resize(flow * np.float32(size[0] / shape[1]), size))

        change = new.small - small
        energy = cv2.GaussianBlur(cv2.GaussianBlur(change[..., 3], (0, 0), 1.0) ** 2, (0, 0), 1.5)
        usual = min(float(np.median(energy[::3, ::3])) + 0.01, _MOST_NOISE**2)
        variance += np.maximum(energy / usual - _NOISE_MARGIN, 0) / 2 + 1 / _MEMORY**2
        self._variance = share = variance / (variance + 1)
        luma += cv2.resize(share, size) * (new.luma - luma)
        self._average = Planes(luma, small + share[..., None] * change)
        return self._average


def _for_flow(planes: Planes) -> np.ndarray:
    return cv2.convertScaleAbs(cv2.GaussianBlur(planes.small[..., 3], (0, 0), 0.8), alpha=2.0)


def _moved(picture: np.ndarray, flow: np.ndarray) -> np.ndarray:
    where = flow + _grid(*flow.shape[:2])
    return cv2.remap(picture, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]


@lru_cache(maxsize=8)
def _grid(height: int, width: int) -> np.ndarray:
    return np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
