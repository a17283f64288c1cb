"""The tracker together with what it reads from the picture: camera motion and appearance."""

from pathlib import Path
from typing import Any

import numpy as np

from steadytrack.association import Tracker
from steadytrack.association.camera_motion import CameraMotionEstimator
from steadytrack.media.crops import StripeCrops
from steadytrack.structures.detections import Detections
from steadytrack.structures.protocols import Embedder
from steadytrack.structures.tracks import Tracks


class FrameTracker:
    """One video's association. The test loop, `track` and the Python API all run this."""

    def __init__(self, tracker: Tracker, crops: StripeCrops) -> None:
        self.tracker, self.crops = tracker, crops
        self._camera = CameraMotionEstimator()

    @classmethod
    def build(
        cls, preset: str | Path = "default", crops: dict | None = None, **settings: Any
    ) -> "FrameTracker":
        """From the arguments of `SteadyTracker`."""
        return cls(Tracker.from_preset(preset, **settings), StripeCrops(**(crops or {})))

    def reset(self) -> None:
        self.tracker.reset()
        self._camera.reset()

    def update(
        self,
        detections: Detections,
        timestamp: float | None = None,
        image: np.ndarray | None = None,
        scale: tuple[float, float] = (1.0, 1.0),
        embedder: Embedder | None = None,
    ) -> tuple[Tracks, np.ndarray | None]:
        """The frame's tracks, and its (2, 3) camera motion if that was estimated.

        `image` is the (H, W, 3) uint8 BGR frame, resized from the source by the factors `scale`.
        """
        motion = embeddings = None
        if image is not None:
            in_image = detections.boxes * np.tile(scale, 2)
            if self.tracker.settings.compensate_camera:
                movers = in_image[detections.scores > self.tracker.lowest_score]
                motion = _unscaled(self._camera.estimate(image, movers), scale)
            wanted = detections.scores > self.tracker.lowest_embedding_score
            wanted &= np.isfinite(in_image).all(axis=1)
            if embedder is not None and wanted.any():
                embeddings = self._embed(embedder, image, in_image, wanted)
        return self.tracker.update(*detections, embeddings, motion, timestamp), motion

    def _embed(
        self, embedder: Embedder, image: np.ndarray, boxes: np.ndarray, wanted: np.ndarray
    ) -> np.ndarray:
        features = embedder(self.crops.network_input(self.crops.cut(image, boxes[wanted])))
        embeddings = np.zeros((len(boxes), self.crops.stripes, features.shape[1]), np.float32)
        embeddings[wanted] = features.reshape(-1, *embeddings.shape[1:])
        return embeddings


def _unscaled(motion: np.ndarray, scale: tuple[float, float]) -> np.ndarray:
    """The same motion in the source's pixels."""
    return motion * np.array([*scale, 1.0]) / np.array(scale)[:, None]
