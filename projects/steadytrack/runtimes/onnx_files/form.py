"""What each family of ONNX detectors has to say about its inputs and outputs."""

from typing import Any

import cv2
import numpy as np

from steadytrack.runtimes.onnx_files.graph import Graph
from steadytrack.runtimes.onnx_files.preparation import Preparation
from steadytrack.structures.detections import Detections

LOWEST_SCORE = 0.01
_NMS_IOU, _MOST_CANDIDATES = 0.7, 3000


class Form:
    """Subclass it in a new file of `forms/`, and it is found. The file's name is the form's.

    Attributes:
        described: what the user's description of the file holds, if there is one.
        wanted: the labels that will be tracked.
    """

    wanted: np.ndarray

    def __init__(self, graph: Graph, described: dict[str, Any]) -> None:
        self.graph, self.described = graph, described

    def recognises(self) -> bool:
        raise NotImplementedError

    def preparation(self) -> Preparation:
        """A size that the file fixes replaces the one given here."""
        raise NotImplementedError

    def class_count(self) -> int | None:
        """For a file that does not name its classes; None if it cannot be told."""
        return None

    def other_inputs(self, size: tuple[int, int]) -> dict[str, np.ndarray]:
        """Any inputs beside the image, whose (width, height) is `size`."""
        return {}

    def decode(self, outputs: dict[str, np.ndarray], size: tuple[int, int]) -> Detections:
        """One image's outputs, without their batch axis, as boxes in the input's pixels."""
        raise NotImplementedError

    def best_classes(self, class_scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For (N, classes) scores, the (N,) score and label of the best class that is wanted."""
        wanted = self.wanted[self.wanted < class_scores.shape[1]]
        scores = class_scores[:, wanted]
        return scores.max(axis=1), wanted[scores.argmax(axis=1)]


def from_centres(boxes: np.ndarray) -> np.ndarray:
    """(N, 4) centre x, centre y, width, height as x1, y1, x2, y2."""
    return np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])


def without_duplicates(found: Detections) -> Detections:
    """Non-maximum suppression within each class, best first."""
    found = found.select(found.scores >= LOWEST_SCORE)
    corners_and_sizes = np.hstack([found.boxes[:, :2], found.boxes[:, 2:] - found.boxes[:, :2]])
    kept = cv2.dnn.NMSBoxesBatched(
        corners_and_sizes.astype(float),  # type: ignore[arg-type]
        found.scores.astype(np.float32),  # type: ignore[arg-type]
        found.labels.astype(np.int32),  # type: ignore[arg-type]
        score_threshold=0.0,
        nms_threshold=_NMS_IOU,
        top_k=_MOST_CANDIDATES,
    )
    return found.select(np.array(kept, int).ravel())
