"""What a tracker reports for one frame."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from steadytrack.structures.box_table import BoxTable


@dataclass(slots=True, eq=False)
class Tracks:
    """The tracks of one frame, oldest first.

    Attributes:
        ids: (M,) int64, from 1, unique in the frame and across classes.
        boxes: (M, 4) float64, x1 y1 x2 y2 in pixels.
        scores: (M,) float64, of each track's latest detection.
        labels: (M,) int64.
        detection_index: (M,) int64, the row of this frame's input, or -1 for a predicted box.
        embeddings: by id, the (stripes, D) features that a pipeline computed in this frame, if any.
    """

    ids: np.ndarray
    boxes: np.ndarray
    scores: np.ndarray
    labels: np.ndarray
    detection_index: np.ndarray
    embeddings: Mapping[int, np.ndarray] | None = None

    def __len__(self) -> int:
        return len(self.ids)

    def select(self, rows: np.ndarray) -> "Tracks":
        """The rows that an (M,) mask or an array of indices picks."""
        columns = self.ids, self.boxes, self.scores, self.labels, self.detection_index
        ids, boxes, scores, labels, detection_index = (column[rows] for column in columns)
        return Tracks(ids, boxes, scores, labels, detection_index, self.embeddings)

    def to_supervision(self) -> Any:
        """As `supervision.Detections`, with `tracker_id` set and `detection_index` in its data."""
        import supervision  # Optional: only those who use it call this.

        return supervision.Detections(
            xyxy=self.boxes.copy(),
            confidence=self.scores.copy(),
            class_id=self.labels.copy(),
            tracker_id=self.ids.copy(),
            data={"detection_index": self.detection_index.copy()},
        )


class FrameTracks(NamedTuple):
    """The tracks of the frame at `position`, from 0, and the (2, 3) camera motion into it."""

    position: int
    timestamp: float
    tracks: Tracks
    camera_motion: np.ndarray | None

    def as_table(self) -> BoxTable:
        tracks = self.tracks
        return BoxTable.of(
            self.position + 1, tracks.ids, tracks.boxes, tracks.scores, tracks.labels + 1
        )
