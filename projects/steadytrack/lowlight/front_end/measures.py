"""What a picture is like: its light, noise, colour cast and sharpness."""

from typing import NamedTuple

import cv2
import numpy as np

from steadytrack.media.images import halved

LUMA = np.array([0.114, 0.587, 0.299], np.float32)  # of blue, green and red
SMALLEST_SIDE = 32  # pixels

_THUMBNAIL = (32, 18)
# Out of 255. Keeps ratios finite on black, and small where codecs leave only rounding.
_BLACK = 0.5
_MEASURING_WIDTH = 960
_LEAST_CONTRAST = 0.06
_CAST_REACH = 2.0  # levels


class Cast(NamedTuple):
    """What blue, green and red have over the luma in parts that should be grey.

    Sensors and codecs tint black itself, which is `offset`; lamps tint in proportion to the light,
    which is `slope`. Both are measured in the shadows, so the tint grows only up to luma `reach`.
    """

    offset: np.ndarray
    slope: np.ndarray
    reach: float


class Quality(NamedTuple):
    """Measures that change slowly. All are ratios, so that they do not depend on the exposure.

    Attributes:
        noise: grain in the flatter parts over the step at strong edges; 0.03 is clean footage,
            and 0.24 is noise alone.
        sharpness: the step at strong edges over one pixel of 960, relative to that over four;
            0.25 is all blur.
        contrast: the spread of light between parts of the picture, relative to its level.
        colour: the mean distance from grey, relative to the level; 0 for infrared video.
        blue, red: each channel's mean in the shadows, relative to their brightness.
        black_blue, black_red: what each channel has to spare at black, relative to the level.
    """

    noise: float
    sharpness: float
    contrast: float
    colour: float
    blue: float
    red: float
    black_blue: float
    black_red: float

    @property
    def is_featureless(self) -> bool:
        """Whether the picture is blank or noise alone."""
        return self.contrast < _LEAST_CONTRAST

    def cast(self, level: float) -> Cast:
        """The cast of a picture of this quality whose level is `level`."""
        at_black = _with_green(self.black_blue, self.black_red)
        at_level = _with_green(self.blue - 1, self.red - 1)
        return Cast(level * at_black, at_level - at_black, _CAST_REACH * level)


def _with_green(blue: float, red: float) -> np.ndarray:
    """A tint that leaves the luma as it is."""
    return np.array([blue, -(LUMA[0] * blue + LUMA[2] * red) / LUMA[1], red], np.float32)


def thumbnail(image: np.ndarray) -> np.ndarray:
    """An (18, 32, 3) float32 average of a BGR image, from a sample of its pixels."""
    sample = cv2.resize(image, (128, 72), interpolation=cv2.INTER_NEAREST).astype(np.float32)
    return cv2.resize(sample, _THUMBNAIL, interpolation=cv2.INTER_AREA)


def light_level(luma: np.ndarray) -> float:
    """The mean of a thumbnail, out of 255, with lamps and a patch of sky held down."""
    return float(np.minimum(luma, _highlight(luma)).mean()) + _BLACK


def light_change(before: np.ndarray, after: np.ndarray) -> float:
    """The factor by which most of the picture has brightened; a passing beam does not move it."""
    return float(np.median((after + _BLACK) / (before + _BLACK)))


def measure_quality(image: np.ndarray) -> Quality:
    """Of an (H, W, 3) BGR image from 0 to 255, at least `SMALLEST_SIDE` pixels each way."""
    small = thumbnail(image)
    luma = small @ LUMA
    level, ceiling = light_level(luma), _highlight(luma)
    cast, at_black = _shadow_colours(small[luma <= ceiling] + _BLACK)

    picture = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY).astype(np.float32)
    while max(picture.shape) > 1.5 * _MEASURING_WIDTH and min(picture.shape) >= 64:
        picture = halved(picture)
    fine = np.minimum(picture, 2 * ceiling)
    middle = halved(fine)
    coarse = halved(middle)
    edge = max(_edge_step(coarse), 0.4 * level)
    # The thumbnail's cells still hold some noise, which these larger ones average out.
    regions = cv2.resize(coarse, (8, 6), interpolation=cv2.INTER_AREA)
    return Quality(
        noise=(_grain(middle) + _grain(coarse)) / (2 * edge),
        sharpness=_edge_step(fine[::4]) / edge,
        contrast=float(regions.std()) / level,
        colour=float(np.abs(small - luma[..., None]).mean()) / level,
        blue=float(cast[0]),
        red=float(cast[2]),
        black_blue=float(at_black[0]),
        black_red=float(at_black[2]),
    )


def _shadow_colours(shadows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean of (N, 3) colours, and their tint at black by a line fitted against the luma.

    Both are relative to the mean luma.
    """
    colours = shadows / (shadows @ LUMA).mean()
    luma = colours @ LUMA
    tints = colours - luma[:, None]
    # The constant keeps the line flat where the shadows are all equally dark.
    slope = (luma - 1) @ tints / len(luma) / (luma.var() + 0.01)
    return colours.mean(axis=0), tints.mean(axis=0) - slope


def _highlight(luma: np.ndarray) -> float:
    rank = int(0.7 * luma.size)
    return 2 * float(np.partition(luma.ravel(), rank)[rank]) + 1


def _grain(picture: np.ndarray) -> float:
    """About the noise's σ. Edges barely show in the diagonal detail, and flat parts decide."""
    diagonal = np.diff(np.diff(picture, axis=0)[::2], axis=1)[:, ::2] / 2
    energy = cv2.blur(diagonal * diagonal, (4, 4))[::4, ::4]
    return float(np.percentile(energy, 30).clip(0) ** 0.5)


def _edge_step(picture: np.ndarray) -> float:
    return float(np.percentile(np.abs(np.diff(picture, axis=1)), 99))
