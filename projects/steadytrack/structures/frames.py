"""One picture of a video."""

from dataclasses import dataclass

import numpy as np

DEFAULT_FRAME_RATE = 30.0


@dataclass(frozen=True)
class Frame:
    """One upright picture.

    Attributes:
        image: (H, W, 3) BGR from 0 to 255, resized if the reader was given bounds. It is uint8,
            except that a nearly black picture read with bounds is float32, to keep its fractions.
        index: its position in the source, from 0.
        timestamp: seconds since the source's first frame.
        source_size: (width, height) before resizing.
    """

    image: np.ndarray
    index: int
    timestamp: float
    source_size: tuple[int, int]

    @property
    def scale(self) -> tuple[float, float]:
        """The factors from the source's pixels to those of `image`, across and down."""
        return self.image.shape[1] / self.source_size[0], self.image.shape[0] / self.source_size[1]


def in_source_pixels(boxes: np.ndarray, frame: Frame) -> np.ndarray:
    """(N, 4) boxes in the pixels of `frame.image`, moved to those of its source."""
    return boxes / np.tile(np.array(frame.scale, boxes.dtype), 2)
