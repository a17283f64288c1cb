"""The tracker together with what it reads from the picture: camera motion and appearance."""

import numpy as np

from steadytrack.association import Tracker
from steadytrack.association.camera_motion import CameraMotionEstimator
from steadytrack.structures.detections import Detections
from steadytrack.structures.embedder import Embedder
from steadytrack.structures.tracks import Tracks


class FrameTracker:
    """One video's association. Every route from boxes to tracks runs through this."""

    def __init__(self, tracker: Tracker) -> None:
        self.tracker = tracker
        self._camera = CameraMotionEstimator()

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
        camera_motion: np.ndarray | None = None,
    ) -> tuple[Tracks, np.ndarray | None]:
        """The frame's tracks, and the (2, 3) camera motion that was used, if any.

        Args:
            image: the (H, W, 3) uint8 BGR frame, resized from the source by the factors `scale`.
            camera_motion: in the source's pixels, to be used instead of an estimate.
        """
        embeddings = None
        if image is not None:
            in_image = detections.boxes * np.tile(scale, 2)
            if camera_motion is None and self.tracker.settings.compensate_camera:
                movers = in_image[detections.scores > self.tracker.lowest_score]
                camera_motion = _unscaled(self._camera.estimate(image, movers), scale)
            wanted = detections.scores > self.tracker.lowest_embedding_score
            wanted &= np.isfinite(in_image).all(axis=1)
            if embedder is not None and wanted.any():
                features = embedder.embed(image, in_image[wanted])
                embeddings = np.zeros((len(in_image), *features.shape[1:]), np.float32)
                embeddings[wanted] = features
        tracks = self.tracker.update(*detections, embeddings, camera_motion, timestamp)
        return tracks, camera_motion


def _unscaled(motion: np.ndarray, scale: tuple[float, float]) -> np.ndarray:
    """The same motion in the source's pixels."""
    return motion * np.array([*scale, 1.0]) / np.array(scale)[:, None]
