"""The tracker together with what it reads from the picture: camera motion and appearance."""

import numpy as np

from steadytrack.association import Tracker
from steadytrack.association.arrays import usable_boxes
from steadytrack.association.camera_motion import CUT, CameraMotionEstimator
from steadytrack.association.doubt import EmbeddingBudget
from steadytrack.structures.detections import Detections
from steadytrack.structures.embedder import Embedder
from steadytrack.structures.tracks import Tracks

_MOVER_SCORE = 0.1  # Weaker boxes are mostly background, which camera motion is read from.


class FrameTracker:
    """One video's association. Every route from boxes to tracks runs through this."""

    def __init__(self, tracker: Tracker) -> None:
        self.tracker = tracker
        self._start_video()

    def reset(self) -> None:
        self.tracker.reset()
        self._start_video()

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

        The motion includes any change of the source's size, and is `CUT` at a cut.

        Args:
            image: the (H, W, 3) uint8 BGR frame, resized from the source by the factors `scale`.
            camera_motion: in the source's pixels, to be used instead of an estimate.
        """
        if image is None:
            return self.tracker.update(*detections, None, camera_motion, timestamp), camera_motion
        boxes_in_image = detections.boxes * np.tile(scale, 2)
        if camera_motion is None:
            is_mover = detections.scores > max(self.tracker.lowest_score, _MOVER_SCORE)
            camera_motion = self._estimate_motion(image, scale, boxes_in_image[is_mover])

        embeddings = None
        if embedder is not None:
            rows = self._budget.choose(detections, camera_motion, timestamp)
            rows = rows[usable_boxes(boxes_in_image[rows])]
            if len(rows):
                features = embedder.embed(image, boxes_in_image[rows])
                embeddings = np.zeros((len(boxes_in_image), *features.shape[1:]), np.float32)
                embeddings[rows] = features
        tracks = self.tracker.update(*detections, embeddings, camera_motion, timestamp)
        if embeddings is not None:
            tracks.embeddings = _by_id(tracks, embeddings)
        return tracks, camera_motion

    def _start_video(self) -> None:
        self._camera = CameraMotionEstimator()
        self._budget = EmbeddingBudget(self.tracker)
        self._source_size: np.ndarray | None = None

    def _estimate_motion(
        self, image: np.ndarray, scale: tuple[float, float], movers: np.ndarray
    ) -> np.ndarray | None:
        size = np.divide(image.shape[1::-1], scale)
        growth = size / (size if self._source_size is None else self._source_size)
        self._source_size = size
        is_resized = np.abs(growth - 1).max() > 0.01
        if self.tracker.settings.compensate_camera:
            in_image = self._camera.estimate(image, movers)
            motion = in_image * np.array([*scale, 1.0]) / np.array(scale)[:, None]
            if self._camera.saw_cut:
                return CUT.copy()
        elif is_resized:
            motion = np.eye(2, 3)
        else:
            return None
        return motion * np.array([*growth, 1.0]) if is_resized else motion


def _by_id(tracks: Tracks, embeddings: np.ndarray) -> dict[int, np.ndarray]:
    """Copies, so that a history does not hold on to every detection's row."""
    pairs = zip(tracks.ids.tolist(), tracks.detection_index.tolist(), strict=True)
    return {
        identity: embeddings[row].copy()
        for identity, row in pairs
        if row >= 0 and embeddings[row].any()
    }
