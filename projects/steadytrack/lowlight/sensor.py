"""A camera in the dark: counting photons, and what goes wrong besides."""

from dataclasses import dataclass

import cv2
import numpy as np

_GAMMA = 2.2


@dataclass(frozen=True)
class DarkSensor:
    """Films a daylight picture with little light. The defaults make the deep-night benchmark.

    Lengths are in pixels of the picture that it is given.

    Attributes:
        photons: counted at a white pixel. Shot noise follows, and read noise is one photon.
        white: the value, out of 255, that white is written as.
        blur: the σ of the lens.
        uneven: the σ of the logarithm of the light, from place to place.
        glare: the brightness of one lamp or patch of sky, in whites.
        blotches: the σ of patches of colour noise, in whites.
        blotch_size: the width of those patches.
        cast: factors on blue, green and red.
        grey: one channel for all three, as under infrared.
        jpeg_quality: that of a round of compression, or None.
    """

    photons: float = 30.0
    white: float = 14.0
    blur: float = 0.0
    uneven: float = 0.0
    glare: float = 0.0
    blotches: float = 0.0
    blotch_size: float = 10.0
    cast: tuple[float, float, float] = (1.0, 1.0, 1.0)
    grey: bool = False
    jpeg_quality: int | None = None

    @classmethod
    def random(cls, rng: np.random.Generator) -> "DarkSensor":
        """Any camera from dusk to nearly black, for pictures at a network's input size."""

        def between(low: float, high: float) -> float:
            return float(np.exp(rng.uniform(np.log(low), np.log(high))))

        def at_times(chance: float, low: float, high: float) -> float:
            return between(low, high) if rng.uniform() < chance else 0.0

        white = between(8, 40)
        return cls(
            photons=between(40, 600),
            white=white,
            blur=at_times(0.5, 0.4, 1.3),
            uneven=at_times(0.4, 0.2, 0.7),
            glare=at_times(0.15, 5, 200),
            blotches=at_times(0.3, 0.01, 0.06),
            blotch_size=between(4, 16),
            cast=(between(0.75, 1.2), 1.0, between(0.85, 1.4)),
            grey=rng.uniform() < 0.1,
            jpeg_quality=int(rng.integers(80, 98)) if rng.uniform() < 0.8 else None,
        )

    def __call__(self, image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Darken an (H, W, 3) uint8 BGR image."""
        photons = self._light(image, rng)
        photons += np.sqrt(photons + 1) * rng.standard_normal(image.shape, np.float32)
        pixels = self.white * cv2.pow(np.maximum(photons, 0) / self.photons, 1 / _GAMMA)
        if self.blotches:
            cells = [max(round(side / self.blotch_size), 1) for side in image.shape[:2]]
            pixels += self.white * self.blotches * _smooth_noise((*cells, 3), image, rng)
        if self.grey:
            pixels = cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
        elif self.cast != (1, 1, 1):
            pixels = cv2.transform(pixels, np.diag(self.cast))
        dark = cv2.convertScaleAbs(np.maximum(pixels, 0, out=pixels))
        return dark if self.jpeg_quality is None else compressed(dark, self.jpeg_quality)

    def _light(self, image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The mean count at each pixel."""
        counts = self.photons * (np.arange(256, dtype=np.float32) / 255) ** _GAMMA
        photons: np.ndarray = cv2.LUT(image, counts)
        if self.uneven:
            photons *= np.exp(self.uneven * _smooth_noise((3, 4), image, rng))[..., None]
        if self.glare:
            height, width = image.shape[:2]
            across = (np.arange(width) - rng.uniform(0, width)) / (0.05 * width)
            down = (np.arange(height) - rng.uniform(0, height / 3)) / (0.05 * width)
            lamp = np.outer(np.exp(-(down**2)), np.exp(-(across**2))).astype(np.float32)
            photons += self.photons * self.glare * lamp[..., None]
        return cv2.GaussianBlur(photons, (0, 0), self.blur) if self.blur else photons


def compressed(image: np.ndarray, jpeg_quality: int) -> np.ndarray:
    """A uint8 BGR image after a round of JPEG."""
    encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, jpeg_quality])[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))


def _smooth_noise(
    cells: tuple[int, ...], image: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    return cv2.resize(rng.standard_normal(cells, np.float32), image.shape[1::-1])
