"""`--offline`: a recording's tracks, refined once all of it has been seen."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from steadytrack.media.blank import BlankFrame
from steadytrack.media.frames import Source
from steadytrack.pipeline.history import refined_table
from steadytrack.pipeline.results import Picture, TrackedFrame
from steadytrack.pipeline.stream import with_views
from steadytrack.pipeline.video_tracker import VideoTracker
from steadytrack.structures.box_table import BoxTable
from steadytrack.structures.detections import Detections
from steadytrack.structures.tracks import FrameTracks, Tracks
from steadytrack.system.threads import read_ahead


class Hindsight:
    """Remembers a run's tracks, and gives its frames again with the refined ones."""

    def __init__(self, tracker: VideoTracker, keeps_detections: bool) -> None:
        self._tracker, self._keeps_detections = tracker, keeps_detections
        self._history: list[FrameTracks] = []
        self._frames: list[BlankFrame] = []
        self._detections: dict[int, Detections] = {}
        self._was_cleaned = False

    def remembering(self, results: Iterable[TrackedFrame]) -> Iterator[TrackedFrame]:
        for result in results:
            self._history.append(result.without_picture())
            self._frames.append(BlankFrame(result.index, result.timestamp, result.source_size))
            if self._keeps_detections:
                self._detections[result.index] = result.detections
            view = result.pixels.nearby_view
            self._was_cleaned |= view is not None and view.treatment.smoothing
            yield result

    def refined(self) -> Iterator[TrackedFrame]:
        """Every frame, with no picture."""
        return (self._result(Picture(frame, self._tracker.size)) for frame in self._frames)

    def refined_with_pictures(self, source: Source, start: float) -> Iterator[TrackedFrame]:
        """Every frame, read a second time."""
        frames = source.raw_frames(start, math.nextafter(self._frames[-1].timestamp, math.inf))
        # What ended the first reading, if anything did, is not met again.
        again = (raw for _, raw in zip(self._frames, frames, strict=False))
        pictures: Iterable[Picture] = (Picture(raw, self._tracker.size) for raw in again)
        if self._was_cleaned:
            pictures = with_views(pictures, self._tracker.front_end())
        return map(self._result, read_ahead(pictures, 4))

    @cached_property
    def _table(self) -> BoxTable:
        return refined_table(self._history)

    def _result(self, picture: Picture) -> TrackedFrame:
        index = picture.raw.index
        rows = self._table[self._table.frame_slices([index + 1])[0]]
        tracks = Tracks(rows.ids, rows.boxes, rows.scores, rows.classes - 1, np.arange(len(rows)))
        return TrackedFrame(picture, self._detections.get(index, Detections.empty()), tracks)
