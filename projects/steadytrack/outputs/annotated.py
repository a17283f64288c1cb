"""Frames with their tracks drawn on, and video made of them."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np

from steadytrack.media.drawing import Annotator
from steadytrack.media.video_writer import VideoWriter
from steadytrack.outputs.writer import Run
from steadytrack.pipeline.results import TrackedFrame

_MOST_WAITING = 4  # frames


class Painter:
    """Boxes, ids, trails and the run's overlays, over consecutive frames."""

    def __init__(self, run: Run) -> None:
        self._run, self._annotator = run, Annotator(run.classes)

    def paint(self, result: TrackedFrame) -> np.ndarray:
        frame = result.picture(self._run.picture_size)
        picture = self._annotator.draw(frame, result.tracks)
        for overlay in self._run.overlays:
            overlay(picture, frame)
        return picture


class AnnotatedVideo:
    """Draws and encodes on a thread of its own. The first frame is at time 0."""

    def __init__(self, path: Path, run: Run) -> None:
        self._writer = VideoWriter(path, run.frame_rate, preset="ultrafast")
        self._painter = Painter(run)
        self._thread = ThreadPoolExecutor(1)
        self._pending: deque[Future[None]] = deque()
        self._origin: float | None = None

    def write(self, result: TrackedFrame) -> None:
        if self._origin is None:
            self._origin = result.timestamp
        timestamp = result.timestamp - self._origin
        self._pending.append(self._thread.submit(self._encode, result, timestamp))
        if len(self._pending) > _MOST_WAITING:
            self._pending.popleft().result()

    def _encode(self, result: TrackedFrame, timestamp: float) -> None:
        self._writer.write(self._painter.paint(result), timestamp)

    def close(self) -> None:
        self._thread.shutdown()
        with self._writer:
            for job in self._pending:
                job.result()
