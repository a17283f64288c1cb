"""CRTrack's way of turning daylight frames into night ones."""

from dataclasses import dataclass

import cv2
import numpy as np

_REFERENCE_PIXELS = 1920 * 1080


@dataclass(frozen=True)
class NightModel:
    """CRTrack's five steps, in this order, on pixels in [0, 1]. Ranges are drawn for each frame.

    Attributes:
        contrast: factor about the image's mean.
        brightness: range of the factor on every pixel.
        blur: range of the Gaussian's σ, in pixels of a 1080p frame.
        gamma: the power that pixels are raised to.
        noise: range of the Gaussian noise's σ on a 1080p frame.
    """

    contrast: float = 0.8
    brightness: tuple[float, float] = (0.4, 0.7)
    blur: tuple[float, float] = (0.5, 1.5)
    gamma: float = 1.5
    noise: tuple[float, float] = (0.01, 0.04)

    def __call__(
        self, image: np.ndarray, rng: np.random.Generator, scale: float | None = None
    ) -> np.ndarray:
        """Darken an (H, W, C) image of values from 0 to 255; the result is uint8.

        `scale` is the size of the picture relative to 1080p, by default judged from its area.
        Blur and noise are multiplied by it, which is what resizing a 1080p frame does to them.
        """
        if scale is None:
            scale = float(np.sqrt(image.shape[0] * image.shape[1] / _REFERENCE_PIXELS))
        brightness = rng.uniform(*self.brightness)
        blur, noise = scale * rng.uniform(*self.blur), scale * rng.uniform(*self.noise)
        pixels: np.ndarray = image.astype(np.float32)
        pixels *= self.contrast * brightness / 255
        pixels += (1 - self.contrast) * brightness * float(image.mean()) / 255
        if blur > 0:
            pixels = cv2.GaussianBlur(pixels, (0, 0), blur).reshape(image.shape)
        pixels = cv2.pow(np.maximum(pixels, 0, out=pixels), self.gamma).reshape(image.shape)
        pixels += noise * rng.standard_normal(pixels.shape, np.float32)
        pixels *= 255
        return np.rint(np.clip(pixels, 0, 255, out=pixels), out=pixels).astype(np.uint8)
