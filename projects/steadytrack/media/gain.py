"""Brightening that compresses highlights instead of clipping them."""

import cv2
import numpy as np

from steadytrack.media.images import as_bytes


def lift(values: np.ndarray, gain: float) -> np.ndarray:
    """Multiply shadows by `gain`, along a curve that still takes 255 to 255."""
    return cv2.divide(values, values * np.float32((gain - 1) / 255 / gain) + np.float32(1 / gain))


def with_gain(image: np.ndarray, gain: float) -> np.ndarray:
    """The lifted image, as uint8."""
    if gain == 1 or image.dtype != np.uint8:
        return as_bytes(image if gain == 1 else lift(image, gain))
    return cv2.LUT(image, as_bytes(lift(np.arange(256, dtype=np.float32), gain)))
