"""From a frame to a network's input, and from the network's boxes back to the frame."""

from dataclasses import dataclass

import cv2
import numpy as np

from steadytrack.media.images import resize

_PAD_VALUE, _STRIDE = 114, 32


@dataclass(frozen=True)
class Preparation:
    """How a network takes its images.

    Attributes:
        size: its (width, height). Unless `is_fixed`, it takes any multiples of 32 instead.
        mean, std: of each channel, in the network's order, on the scale from 0 to 255.
        stretch: fill the input, whatever the image's shape. Otherwise the image is padded.
        centre: pad on all sides, not only below and to the right.
    """

    size: tuple[int, int] = (640, 640)
    is_fixed: bool = True
    rgb: bool = False
    mean: tuple[float, ...] = (0.0, 0.0, 0.0)
    std: tuple[float, ...] = (1.0, 1.0, 1.0)
    stretch: bool = False
    centre: bool = False

    def __str__(self) -> str:
        values = f"mean {self.mean} and std {self.std}" if any(self.mean) else ""
        values = values or f"0 to {255 / self.std[0]:g}"
        size = "{}×{}".format(*self.size) + (", stretched" if self.stretch else "")
        return f"{size}, {'RGB' if self.rgb else 'BGR'}, {values}"

    @property
    def frame_bounds(self) -> tuple[int, int]:
        """What frames are fitted to. A frame that is stretched must not be too small either way."""
        return (2 * max(self.size), max(self.size)) if self.stretch else self.size

    def pixels(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The (1, 3, H, W) float32 input for a uint8 BGR image.

        Also the (4,) scale and shift that take a box from the image's pixels to the input's.
        """
        own_size = np.array(image.shape[1::-1])
        canvas = np.array(self.size) if self.is_fixed or self.stretch else _padded(own_size)
        # A small frame is left small: the front end shrinks noisy ones on purpose.
        factor = canvas / own_size if self.stretch else min(1.0, *(canvas / own_size))
        size = np.maximum(np.rint(own_size * factor).astype(int), 1)
        before = (canvas - size) // 2 if self.centre else np.zeros(2, int)
        (left, top), (right, below) = before.tolist(), (canvas - size - before).tolist()
        padded = cv2.copyMakeBorder(
            resize(image, (int(size[0]), int(size[1]))),
            *(top, below, left, right),
            cv2.BORDER_CONSTANT,
            value=(_PAD_VALUE,) * 3,
        )
        pixels = np.empty((1, 3, canvas[1], canvas[0]), np.float32)
        planes = cv2.split(padded)[:: -1 if self.rgb else 1]
        for plane, out, mean, std in zip(planes, pixels[0], self.mean, self.std, strict=True):
            cv2.addWeighted(plane, 1 / std, plane, 0, -mean / std, out, cv2.CV_32F)
        return pixels, np.tile(size / own_size, 2), np.tile(before, 2)


def _padded(size: np.ndarray) -> np.ndarray:
    return size + -size % _STRIDE
