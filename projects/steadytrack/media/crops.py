"""Person crops for an appearance model."""

from dataclasses import dataclass

import cv2
import numpy as np


@dataclass(frozen=True)
class StripeCrops:
    """How a ReID model wants its input.

    Attributes:
        stripes: the number of equal horizontal stripes that a box is cut into.
        size: (width, height) that each stripe is resized to.
        mean, std, to_rgb: the normalisation of pixels from 0 to 255, after any change to RGB.
    """

    stripes: int = 3
    size: tuple[int, int] = (32, 32)
    mean: tuple[float, float, float] = (0.0, 0.0, 0.0)
    std: tuple[float, float, float] = (1.0, 1.0, 1.0)
    to_rgb: bool = False

    def cut(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """(N, stripes × height, width, 3) crops of a BGR image; (N, 4) boxes are clipped to it."""
        width, height = self.size[0], self.stripes * self.size[1]
        limits = np.array(image.shape[1::-1])
        starts = np.clip(np.rint(boxes[:, :2]), 0, limits - 1).astype(int)
        stops = np.clip(np.rint(boxes[:, 2:]), starts + 1, limits).astype(int)
        crops = np.empty((len(boxes), height, width, 3), image.dtype)
        for crop, (left, top), (right, bottom) in zip(crops, starts, stops, strict=True):
            smoothing = cv2.INTER_AREA if bottom - top > 2 * height else cv2.INTER_LINEAR
            crop[:] = cv2.resize(
                image[top:bottom, left:right], (width, height), interpolation=smoothing
            )
        return crops

    def network_input(self, crops: np.ndarray) -> np.ndarray:
        """Crops as (N × stripes, 3, height, width) float32, top stripe first."""
        stripes = crops.reshape(-1, self.size[1], self.size[0], 3)
        stripes = stripes[..., ::-1] if self.to_rgb else stripes
        pixels = np.ascontiguousarray(stripes.transpose(0, 3, 1, 2), np.float32)
        pixels -= np.array(self.mean, np.float32)[:, None, None]
        pixels /= np.array(self.std, np.float32)[:, None, None]
        return pixels
