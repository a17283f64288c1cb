"""The state of a tracker, and the steps of a frame for trackers that do their own matching."""

from typing import Any

import numpy as np

from steadytrack.structures.tracks import Tracks

from .arrays import FLOAT, NO_MOTION, as_array, as_boxes, usable_boxes
from .clock import Clock
from .core import entry_points
from .core.records import DETECTION, REPORT, SCENE, TRACK
from .settings import Settings


def as_tracks(report: np.ndarray) -> Tracks:
    return Tracks(
        report["id"], report["box"], report["score"], report["label"], report["detection"]
    )


class TrackState:
    """Tracks as rows of one record array, with their embeddings and the clock."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._options = settings.as_record()
        self.reset()

    @property
    def settings(self) -> Settings:
        return self._settings

    @property
    def rows(self) -> np.ndarray:
        """A view of every live track, lost and tentative ones too. See `core.records.TRACK`."""
        return self._tracks[: self._count]

    @property
    def frame(self) -> int:
        """Frames seen since the last reset."""
        return int(self._scene["frame"][0])

    @property
    def time(self) -> float:
        """The clock that the times in `rows` are on, in frames of 1/30 s."""
        return float(self._scene["time"][0])

    def reset(self) -> None:
        """Forget every track. Ids start from 1 again."""
        self._tracks = np.zeros(0, TRACK)
        self._gallery = np.zeros((0, 0, 0), np.float32)
        self._scene = np.zeros(1, SCENE)
        self._count = 0
        self._clock = Clock()

    def _grow(self, new_rows: int) -> None:
        extra = self._count + 2 * new_rows
        tracks = np.zeros(len(self._tracks) + extra, TRACK)
        tracks[: self._count] = self.rows
        self._tracks = tracks
        self._gallery = np.pad(self._gallery, ((0, extra), (0, 0), (0, 0)))


class TrackTable(TrackState):
    """The filter and life cycle without the matching.

    Each frame: `begin`, then `observe` and `start` as often as needed, then `finish`. Row numbers
    hold until `finish`.
    """

    def begin(self, camera_motion: Any = None, timestamp: float | None = None) -> None:
        """Predict: `rows["box"]` moves to this frame, and `rows["detection"]` becomes -1."""
        motion = NO_MOTION
        if camera_motion is not None:
            motion = as_array(camera_motion, FLOAT, "camera_motion", (2, 3))
        step = self._clock.step_to(timestamp)
        entry_points.begin(self._tracks, self._scene, self._options, motion, step)
        self._clock.advance()
        self._count = int(self._scene["count"][0])

    def overdue(self) -> np.ndarray:
        """Marks the rows that outlived `max_age` in a pause before this frame."""
        unseen = self.time - self.rows["last_seen"]
        max_age = max(self.settings.max_age, self._scene["least_age"][0])
        # `finish` has removed those that were too old a frame ago.
        return np.rint(unseen) - 2 > max_age

    def observe(self, rows: Any, boxes: Any, scores: Any, indices: Any = 0) -> None:
        """Update `rows` with their boxes. `indices` come back as `Tracks.detection_index`."""
        rows = np.arange(self._count)[np.asarray(rows, np.int64)]
        self._absorb(rows, boxes, scores, 0, indices, confirmed=False)

    def start(
        self, boxes: Any, scores: Any, labels: Any = 0, indices: Any = 0, confirmed: bool = False
    ) -> None:
        """Append a track for each box."""
        if self._count + len(boxes) > len(self._tracks):
            self._grow(len(boxes))
        self._absorb(-1, boxes, scores, labels, indices, confirmed)

    def finish(self) -> Tracks:
        """Age the tracks that were not observed, remove the dead, and report."""
        report = np.empty(self._count, REPORT)
        shown = entry_points.finish(self._tracks, self._gallery, report, self._scene, self._options)
        self._count = int(self._scene["count"][0])
        return as_tracks(report[:shown])

    def _absorb(
        self, rows: Any, boxes: Any, scores: Any, labels: Any, indices: Any, confirmed: bool
    ) -> None:
        boxes = as_boxes(boxes)
        detections = np.zeros(len(boxes), DETECTION)
        detections["track"], detections["box"] = rows, boxes
        detections["score"] = as_array(scores, FLOAT, "scores", (len(boxes),))
        detections["label"], detections["index"] = labels, indices
        detections = detections[usable_boxes(boxes)]
        entry_points.absorb(self._tracks, self._scene, self._options, detections, bool(confirmed))
        self._count = int(self._scene["count"][0])
