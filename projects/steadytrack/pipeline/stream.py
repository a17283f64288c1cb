"""The one way from frames to tracks: front end, detector, embedder, tracker."""

import itertools
import time
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from steadytrack.errors import InputError
from steadytrack.lowlight.front_end import FrontEnd, View
from steadytrack.media.images import ArrayFrame
from steadytrack.pipeline import interpolation
from steadytrack.pipeline.frame_tracker import FrameTracker
from steadytrack.pipeline.results import Picture, TrackedFrame
from steadytrack.pipeline.schedule import AdaptiveSchedule, FixedSchedule, Role
from steadytrack.runtimes.stored import StoredDetector
from steadytrack.structures.detections import Detections
from steadytrack.structures.detector import Detector, JointTracker
from steadytrack.structures.embedder import Embedder
from steadytrack.structures.frames import DEFAULT_FRAME_RATE, Frame, RawFrame
from steadytrack.system.threads import in_batches, ordered_map, read_ahead

Results = Generator[TrackedFrame, None, None]

_NO_PIXELS = np.empty((0, 0, 3), np.uint8)


class Parts(NamedTuple):
    """What all the streams of one `VideoTracker` share.

    Attributes:
        size: the (width, height) that frames are fitted to.
        labels: for each of the model's labels, its place among the classes tracked, or -1.
        every: detect on every n-th frame; None chooses by the frame rate and the motion.
    """

    model: Detector | JointTracker
    embedder: Embedder | None
    size: tuple[int, int]
    labels: np.ndarray
    every: int | None


class _Step(NamedTuple):
    """A frame to detect on, after those that wait for its tracks; or one that is still."""

    picture: Picture
    skipped: tuple[Picture, ...] = ()
    is_still: bool = False


class Stream:
    """One video's state. Streams of one `VideoTracker` share nothing but weights."""

    def __init__(self, parts: Parts, front_end: FrontEnd, tracker: FrameTracker) -> None:
        model = parts.model
        self._model = model.fresh() if isinstance(model, JointTracker) else model
        self._parts, self._front_end, self._tracker = parts, front_end, tracker
        self._count = 0
        self._schedule = AdaptiveSchedule() if parts.every is None else FixedSchedule(parts.every)
        self._last_view: View | None = None
        self._last_detected: TrackedFrame | None = None
        # Stored boxes need no pixels, and making them would take most of the time.
        self._reads_pixels = not isinstance(model, StoredDetector) or parts.embedder is not None

    def update(self, image: np.ndarray, timestamp: float | None = None) -> TrackedFrame:
        """Track the next uint8 image, BGR or grey. Without timestamps, 30 come each second."""
        image = np.asarray(image)
        if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,)):
            raise InputError(
                f"a frame is uint8 (H, W, 3) or (H, W), not {image.dtype} {image.shape}"
            )
        if image.shape[2:] != (3,):
            image = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
        seconds = self._count / DEFAULT_FRAME_RATE if timestamp is None else timestamp
        raw = ArrayFrame(self._count, seconds, np.ascontiguousarray(image))
        self._count += 1
        return self._track(self._enhanced(Picture(raw, self._parts.size)))

    def follow(self, frames: Iterable[RawFrame], alone: bool = True) -> Results:
        """Track frames as they come, on this thread.

        Unless it is `alone`, other live streams share the cores, and it detects less often when
        they run short: detecting on, it would starve the decoders and lose whole seconds.
        """
        for step in self._steps(frames):
            began = time.monotonic()
            yield from self._results(step, self._detect([step], alone)[0])
            if not alone and not step.is_still and isinstance(self._schedule, AdaptiveSchedule):
                self._schedule.allow_for(time.monotonic() - began)

    def update_all(self, frames: Iterable[RawFrame]) -> Results:
        """The same tracks sooner, with reading and detection ahead on other threads."""
        model = self._model
        if not self._reads_pixels:
            yield from self.follow(frames)
            return
        if isinstance(model, JointTracker):
            yield from (self._track(step.picture) for step in read_ahead(self._steps(frames), 4))
            return

        def detect(batch: list[_Step]) -> Iterable[tuple[_Step, Detections | None]]:
            return zip(batch, self._detect(batch, alone=False), strict=True)

        batches = read_ahead(in_batches(self._steps(frames), model.batch_size), model.workers)
        for detected in ordered_map(detect, batches, model.workers, 2 * model.workers):
            for step, detections in detected:
                yield from self._results(step, detections)

    def _steps(self, frames: Iterable[RawFrame]) -> Iterator[_Step]:
        skipped: list[Picture] = []
        failure = None
        try:
            for picture, role in self._planned(frames):
                if role is Role.INTERPOLATED:
                    skipped.append(picture)
                else:
                    yield _Step(picture, tuple(skipped), role is Role.STILL)
                    skipped = []
        except InputError as error:
            failure = error
        if skipped:  # Nothing comes after the last frame, so it is detected on.
            yield _Step(skipped[-1], tuple(skipped[:-1]))
        if failure:
            raise failure

    def _planned(self, frames: Iterable[RawFrame]) -> Iterator[tuple[Picture, Role]]:
        """Each frame with its role, having been through the front end if it needs to."""
        schedule = self._schedule
        pictures = (Picture(raw, self._parts.size) for raw in frames)
        if self._front_end.overrides.hindsight:
            for picture in with_views(pictures, self._front_end):
                yield picture, schedule.role_of(picture.raw)
            return
        for picture in pictures:
            role = schedule.role_of(picture.raw)
            picture.nearby_view = last = self._last_view
            # An average over time takes in every frame, whether or not it is detected on.
            is_averaged = role is Role.INTERPOLATED and last and last.treatment.temporal
            if self._reads_pixels and (role is Role.DETECTED or is_averaged):
                self._enhanced(picture)
            yield picture, role

    def _enhanced(self, picture: Picture) -> Picture:
        picture.nearby_view = self._last_view = self._front_end.enhance(picture.frame)
        return picture

    def _detect(self, steps: list[_Step], alone: bool) -> list[Detections | None]:
        """The detections of the wanted classes; None where the detector does not run by itself."""
        if isinstance(self._model, JointTracker):
            return [None] * len(steps)
        frames = [self._input(step.picture) for step in steps if not step.is_still]
        found = iter(self._model.detect(frames, alone) if frames else ())
        return [None if step.is_still else self._wanted(next(found)) for step in steps]

    def _results(self, step: _Step, detections: Detections | None) -> Iterator[TrackedFrame]:
        before = self._last_detected
        if step.is_still:
            assert before is not None
            tracks = interpolation.unobserved(before.tracks)
            yield TrackedFrame(step.picture, Detections.empty(), tracks, is_detected=False)
            return
        if not step.skipped:
            yield self._track(step.picture, detections)
            return
        assert before is not None and detections is not None
        may_fill = isinstance(self._schedule, AdaptiveSchedule) and not self._schedule.is_stretched
        if may_fill and interpolation.has_jumped(before.detections, detections):
            yield from (self._track(picture, alone=False) for picture in step.skipped)
            yield self._track(step.picture, detections)
            return

        after = self._track(step.picture, detections)
        gap = after.timestamp - before.timestamp
        for picture in step.skipped:
            share = (picture.raw.timestamp - before.timestamp) / gap if gap else 1.0
            tracks = interpolation.tracks_between(before.tracks, after.tracks, share)
            yield TrackedFrame(picture, Detections.empty(), tracks, is_detected=False)
        yield after

    def _track(
        self, picture: Picture, detections: Detections | None = None, alone: bool = True
    ) -> TrackedFrame:
        model, frame = self._model, self._input(picture)
        if isinstance(model, JointTracker):
            return self._track_jointly(model, picture)
        if detections is None:
            detections = self._wanted(model.detect([frame], alone)[0])
        image = frame.image if self._reads_pixels else None
        known = (
            model.camera_motion.get(frame.index + 1) if isinstance(model, StoredDetector) else None
        )
        tracks, motion = self._tracker.update(
            detections, frame.timestamp, image, frame.scale, self._parts.embedder, known
        )
        result = TrackedFrame(picture, detections, tracks, motion)
        self._last_detected = replace(result)  # The caller may change the one that it gets.
        return result

    def _track_jointly(self, model: JointTracker, picture: Picture) -> TrackedFrame:
        detections, (_, _, tracks, motion, *_) = model.step(self._input(picture))
        labels = self._parts.labels
        tracks = tracks.select(labels[tracks.labels] >= 0)
        # A row's place once the other classes are gone; -1 stays -1.
        places = np.append(np.cumsum(labels[detections.labels] >= 0) - 1, -1)
        tracks.labels, tracks.detection_index = (
            labels[tracks.labels],
            places[tracks.detection_index],
        )
        return TrackedFrame(picture, self._wanted(detections), tracks, motion)

    def _input(self, picture: Picture) -> Frame:
        """The frame as the detector is to see it."""
        if picture.view is not None:
            return picture.view.frame
        raw = picture.raw
        return Frame(_NO_PIXELS, raw.index, raw.timestamp, raw.source_size)

    def _wanted(self, detections: Detections) -> Detections:
        labels = self._parts.labels[detections.labels]
        return detections._replace(labels=labels).select(labels >= 0)


def with_views(pictures: Iterable[Picture], front_end: FrontEnd) -> Iterator[Picture]:
    """Each picture with its own view, which later frames help to make if there is hindsight."""
    pictures, ahead = itertools.tee(pictures)
    views = front_end.enhance_all(picture.frame for picture in ahead)
    for (_, view), picture in zip(views, pictures, strict=True):
        picture.nearby_view = view
        yield picture
