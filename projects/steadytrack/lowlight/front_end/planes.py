"""A picture as full-size brightness and small colour, where each step costs least."""

from typing import NamedTuple

import cv2
import numpy as np

from steadytrack.lowlight.front_end.measures import LUMA, Cast
from steadytrack.media.gain import lift

_SMALL_SIDE = 240
_GUIDE_WINDOW = (3, 3)
# Out of 255, before the gain. At this luma half of the colour is the codec's rounding.
_COLOURLESS = 4.0


class Planes(NamedTuple):
    """Float32, from 0 to 255.

    Attributes:
        luma: (H, W).
        small: (h, w, 4), about 240 pixels long: blue, green and red less the luma, then the luma.
    """

    luma: np.ndarray
    small: np.ndarray


def split(image: np.ndarray, gain: float, cast: Cast | None) -> Planes:
    """The lifted planes of a BGR image; with `cast`, less that and the colour of near black."""
    pixels = image.astype(np.float32, copy=False)
    factor = max(round(max(image.shape) / _SMALL_SIDE), 1)
    height, width = (max(side // factor, 1) for side in image.shape[:2])
    whole = pixels[: height * factor, : width * factor]
    colour = cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA)
    small: np.ndarray = cv2.transform(colour, np.vstack([np.eye(3) - LUMA, LUMA]))
    if cast is not None:
        small = _neutral(small, cast)
    small *= (gain / (1 + (gain - 1) / 255 * small[..., 3]))[..., None]
    return Planes(lift(cv2.transform(pixels, LUMA[None]), gain), small)


def _neutral(small: np.ndarray, cast: Cast) -> np.ndarray:
    *tints, luma = cv2.split(small)
    reached = np.minimum(luma, np.float32(cast.reach))
    trust = luma**2 / (luma**2 + _COLOURLESS**2)
    parts = zip(tints, cast.offset, cast.slope, strict=True)
    return cv2.merge(
        [*((tint - offset - slope * reached) * trust for tint, offset, slope in parts), luma]
    )


def smoothed(planes: Planes, edge_step: float, colour_sigma: float) -> Planes:
    """A self-guided filter on the luma, and a blur of `colour_sigma` small pixels on the colour.

    Steps in the luma well above `edge_step`, out of 255, are kept.
    """
    luma = cv2.GaussianBlur(planes.luma, (3, 3), edge_step / 8)
    # The filter's coefficients are smooth, so they are worked out at half the size.
    size = luma.shape[::-1]
    half = cv2.resize(luma, (-(-size[0] // 2), -(-size[1] // 2)))
    mean = cv2.blur(half, _GUIDE_WINDOW)
    variance = cv2.blur(half * half, _GUIDE_WINDOW) - mean * mean
    kept = cv2.divide(variance, variance + np.float32(edge_step**2))
    slope, offset = (
        cv2.resize(cv2.blur(part, _GUIDE_WINDOW), size) for part in (kept, mean - kept * mean)
    )
    luma = cv2.accumulateProduct(slope, luma, offset)
    return Planes(luma, cv2.GaussianBlur(planes.small, (0, 0), colour_sigma))


def joined(planes: Planes) -> np.ndarray:
    """As (H, W, 3) uint8 BGR. This is the only rounding."""
    size = planes.luma.shape[::-1]
    luma = cv2.convertScaleAbs(planes.luma)
    # Differences from the luma are signed, so they are enlarged about 128.
    colour = cv2.add(planes.small[..., :3], (128.0,) * 3, dtype=cv2.CV_8U)
    grey = cv2.cvtColor(luma, cv2.COLOR_GRAY2BGR)
    return cv2.addWeighted(grey, 1.0, cv2.resize(colour, size), 1.0, -128.0)
