"""The Python API for tracking footage."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from steadytrack.association import Tracker
from steadytrack.errors import InputError
from steadytrack.lowlight.front_end import FrontEnd, Overrides, View
from steadytrack.media.frames import Source
from steadytrack.media.images import as_bytes, require_size_within_limit, resize
from steadytrack.media.sources import open_source
from steadytrack.media.video import frame_of
from steadytrack.pipeline.frame_tracker import FrameTracker
from steadytrack.runtimes.loading import open_model, wanted_classes
from steadytrack.structures.detections import Detections
from steadytrack.structures.detector import Detector, JointTracker
from steadytrack.structures.frames import DEFAULT_FRAME_RATE, Frame
from steadytrack.structures.tracks import FrameTracks, Tracks
from steadytrack.system.threads import in_batches, ordered_map, read_ahead


@dataclass(frozen=True)
class TrackedFrame:
    """A frame and what was found in it.

    Boxes are in the source's pixels, and labels index `VideoTracker.classes`. `frame` is as it
    was shot, and `view` is what the front end made of it for the detector.
    """

    frame: Frame
    detections: Detections
    tracks: Tracks
    camera_motion: np.ndarray | None
    view: View | None = None

    def picture(self) -> Frame:
        """The frame to show a person: at the size of `frame`, and cleaned if the view was."""
        if self.view is None or not self.view.treatment.smoothing:
            return self.frame
        height, width = self.frame.image.shape[:2]
        return replace(self.frame, image=resize(self.view.frame.image, (width, height)))

    def without_picture(self) -> FrameTracks:
        return FrameTracks(self.frame.index, self.frame.timestamp, self.tracks, self.camera_motion)


class VideoTracker:
    """A loaded model, which can track any number of videos.

    Args:
        model: a zoo name, a config, an export folder, or None for the checkpoint's own model. With
            no checkpoint either, the default model is downloaded.
        size: the (width, height) that frames are fitted to. By default it is the model's own, or
            less where noise would drown the people.
        classes: the names of the classes to track, or `"all"`.
        preset: a tracker preset's name or file, in place of the model's own settings.
        runtime: `auto` for the fastest, or `torch` for plain float32 PyTorch.
        front_end: False switches off the treatment of dark footage; a dict fixes some of its steps.
        **settings: overrides of the tracker's settings.
    """

    def __init__(
        self,
        model: str | Path | None = None,
        checkpoint: str | Path | None = None,
        *,
        size: tuple[int, int] | None = None,
        classes: Sequence[str] = ("person",),
        preset: str | Path | None = None,
        runtime: str = "auto",
        front_end: bool | Mapping[str, Any] = True,
        **settings: Any,
    ) -> None:
        self._keeps_size = size is not None
        self._overrides = self._overrides_of(front_end)
        wanted = wanted_classes(classes)
        self._model = open_model(_text(model), _text(checkpoint), wanted, runtime)
        info = self._model.info
        self.size, self.classes = size or info.input_size, wanted or info.classes
        require_size_within_limit("the input size", self.size)
        if absent := [name for name in self.classes if name not in info.classes]:
            raise InputError(f"the model has no class {absent[0]!r}: {', '.join(info.classes)}")
        self._labels = np.array([_position(name, self.classes) for name in info.classes])
        if isinstance(self._model, JointTracker) and (preset or settings):
            raise InputError("this model has its own association, so it takes no tracker preset")
        own = {"preset": preset} if preset else info.tracker
        self._tracker_arguments = {"preset": "default", **own, **settings}
        self._tracker_arguments.pop("crops", None)
        self.stream()  # A bad setting is refused now, not at the first frame.

    def stream(self, front_end: bool | Mapping[str, Any] | None = None) -> "Stream":
        """A new, independent stream, to be given frames one at a time."""
        enhancer = FrontEnd(self._overrides if front_end is None else self._overrides_of(front_end))
        if isinstance(self._model, JointTracker):
            return Stream(enhancer, self._model.fresh(), None, self.size, self._labels)
        tracker = FrameTracker(Tracker.from_preset(**self._tracker_arguments))
        return Stream(enhancer, self._model, tracker, self.size, self._labels)

    def track(
        self, source: str | int | Path | Source, start: float = 0.0, end: float = math.inf
    ) -> Iterator[TrackedFrame]:
        """Track a video, frame folder, stream URL or camera, from `start` to `end` seconds."""
        source = source if isinstance(source, Source) else open_source(source)
        frames = source.frames(self.size, start, end)
        if source.is_live:
            # Frames that wait in a queue would only add delay.
            return map(self.stream().update_frame, read_ahead(frames, 1))
        return self.stream().update_all(frames)

    def _overrides_of(self, front_end: bool | Mapping[str, Any]) -> Overrides:
        overrides = Overrides.of(front_end)
        is_fixed = self._keeps_size and overrides.scale is None
        return replace(overrides, scale=1.0) if is_fixed else overrides


class Stream:
    """One video's state. Streams of one `VideoTracker` share nothing but weights."""

    def __init__(
        self,
        front_end: FrontEnd,
        model: Detector | JointTracker,
        tracker: FrameTracker | None,
        size: tuple[int, int],
        labels: np.ndarray,
    ) -> None:
        self._model, self._tracker, self._size, self._labels = model, tracker, size, labels
        self._front_end, self._count = front_end, 0

    def update(self, image: np.ndarray, timestamp: float | None = None) -> TrackedFrame:
        """Track the next uint8 image, BGR or grey. Without timestamps, 30 come each second."""
        image = np.asarray(image)
        if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,)):
            raise InputError(
                f"a frame is uint8 (H, W, 3) or (H, W), not {image.dtype} {image.shape}"
            )
        if image.shape[2:] != (3,):
            image = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
        time = self._count / DEFAULT_FRAME_RATE if timestamp is None else timestamp
        self._count += 1
        contiguous = np.ascontiguousarray(image)
        return self.update_frame(frame_of(contiguous, self._size, self._count - 1, time))

    def update_frame(self, frame: Frame) -> TrackedFrame:
        return self._step(frame, self._front_end.enhance(frame))

    def update_all(self, frames: Iterable[Frame]) -> Iterator[TrackedFrame]:
        """Like `update_frame` on each, with reading and detection ahead on other threads."""
        model, views = self._model, self._front_end.enhance_all(frames)
        if not isinstance(model, Detector):
            yield from (self._step(*seen) for seen in read_ahead(views, 4))
            return

        def detect(batch: list[tuple[Frame, View]]) -> Iterable:
            found = model.detect([view.frame for _, view in batch], alone=False)
            return zip(batch, found, strict=True)

        batches = read_ahead(in_batches(views, model.batch_size), 2 * model.workers)
        for detected in ordered_map(detect, batches, model.workers, 2 * model.workers):
            for (frame, view), detections in detected:
                yield self._associate(frame, view, detections)

    def _step(self, frame: Frame, view: View) -> TrackedFrame:
        if isinstance(self._model, Detector):
            return self._associate(frame, view, self._model.detect([view.frame], alone=True)[0])
        detections, result = self._model.step(view.frame)
        tracks = result.tracks.select(self._labels[result.tracks.labels] >= 0)
        tracks = replace(tracks, labels=self._labels[tracks.labels])
        wanted = self._wanted(detections)
        return TrackedFrame(_rounded(frame), wanted, tracks, result.camera_motion, view)

    def _wanted(self, detections: Detections) -> Detections:
        labels = self._labels[detections.labels]
        kept = labels >= 0
        return Detections(detections.boxes[kept], detections.scores[kept], labels[kept])

    def _associate(self, frame: Frame, view: View, detections: Detections) -> TrackedFrame:
        assert self._tracker is not None and isinstance(self._model, Detector)
        detections = self._wanted(detections)
        tracks, motion = self._tracker.update(
            detections, frame.timestamp, view.frame.image, view.frame.scale, self._model.embedder
        )
        return TrackedFrame(_rounded(frame), detections, tracks, motion, view)


def _rounded(frame: Frame) -> Frame:
    return replace(frame, image=as_bytes(frame.image))


def _text(name: str | Path | None) -> str | None:
    return None if name is None else str(name)


def _position(name: str, names: Sequence[str]) -> int:
    return names.index(name) if name in names else -1
