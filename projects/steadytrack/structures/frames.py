"""One picture of a video."""

from abc import ABC, abstractmethod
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


class RawFrame(ABC):
    """A frame as its source holds it. Converting and resizing are paid only when asked for.

    `index`, `timestamp` and `source_size` are as in `Frame`. Any thread may call the methods.
    """

    index: int
    timestamp: float
    source_size: tuple[int, int]

    @abstractmethod
    def fitted(self, bounds: tuple[int, int] | None) -> Frame:
        """The frame, resized to fit (width, height) `bounds` if there are any."""

    @abstractmethod
    def grey(self) -> np.ndarray:
        """The whole picture, small and upright: (h, w) float32 from 0 to 255, at most 320 long.

        Each pixel is the mean of many, so noise falls. It is for noticing change.
        """


def in_source_pixels(boxes: np.ndarray, frame: Frame) -> np.ndarray:
    """(N, 4) boxes in the pixels of `frame.image`, moved to those of its source."""
    return boxes / np.tile(np.array(frame.scale, boxes.dtype), 2)
