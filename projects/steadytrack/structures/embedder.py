"""What the pipeline needs of an appearance model."""

from typing import Protocol

import numpy as np


class Embedder(Protocol):
    def embed(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """(N, stripes, D) float32 features of (N, 4) boxes in an (H, W, 3) uint8 BGR image."""
