"""Appearance models that take crops."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from steadytrack.media.crops import StripeCrops


@dataclass(frozen=True)
class CropEmbedder:
    """An `Embedder` made of a network, from (N, 3, height, width) float32 to (N, D) features."""

    network: Callable[[np.ndarray], np.ndarray]
    crops: StripeCrops

    def embed(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        features = self.network(self.crops.network_input(self.crops.cut(image, boxes)))
        return features.reshape(len(boxes), self.crops.stripes, -1)
