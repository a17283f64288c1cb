"""Tells a scene in which something moves from one that has only noise."""

import cv2
import numpy as np

_TILES_DOWN, _TILES_ACROSS = 6, 8
_NOISE_MARGIN = 2.3
# Steps out of 255. A codec leaves some even in a picture with no noise, more so where it is bright.
_CODEC_STEP, _CODEC_SHARE = 1.7, 0.03
# A step above either of these is never noise. The share is of the picture's mean.
_SURE_STEP, _SURE_SHARE = 12.0, 0.4


def has_changed(before: np.ndarray, after: np.ndarray) -> bool:
    """Whether two small float32 grey pictures differ anywhere by more than their noise."""
    if before.shape != after.shape:
        return True
    level = cv2.mean(before)[0]
    exposure = (level + 1e-3) / (cv2.mean(after)[0] + 1e-3)  # Lamps flicker, and cameras hunt.
    difference = np.abs(cv2.blur(after * np.float32(exposure) - before, (3, 3)))
    noise = np.maximum(_NOISE_MARGIN * _usual_peak(difference), _CODEC_STEP + _CODEC_SHARE * before)
    limit = np.minimum(noise, min(_SURE_STEP, _SURE_SHARE * level))
    return bool((difference > limit).any())


def _usual_peak(difference: np.ndarray) -> float:
    """The largest difference in a tile where nothing moves.

    A codec turns noise into rare blotches, so their size says more than any deviation does.
    """
    height, width = difference.shape
    tops = np.arange(_TILES_DOWN) * height // _TILES_DOWN
    lefts = np.arange(_TILES_ACROSS) * width // _TILES_ACROSS
    peaks = np.maximum.reduceat(np.maximum.reduceat(difference, tops), lefts, axis=1)
    return float(np.median(peaks))
