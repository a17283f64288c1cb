"""The front end itself: follows one video's light, and treats each frame as it needs."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from steadytrack.errors import InputError
from steadytrack.lowlight.front_end import measures, planes
from steadytrack.lowlight.front_end.bars import picture_area
from steadytrack.lowlight.front_end.measures import LUMA, Quality
from steadytrack.lowlight.front_end.temporal import TemporalFilter
from steadytrack.lowlight.front_end.treatment import Overrides, Treatment, choose_steps, gain_for
from steadytrack.media.gain import with_gain
from steadytrack.media.images import halved, resize
from steadytrack.structures.frames import DEFAULT_FRAME_RATE, Frame
from steadytrack.system.threads import in_batches

_MEASURE_EVERY = 0.49  # seconds; just under 15 frames at the usual rate
_MEASURE_MEMORY = 0.7  # the share that earlier measures keep
_LEVEL_MEMORY = 1.1  # seconds; how slowly the gain drifts to what the picture asks for
_NEW_LIGHT = 2.5  # a change of level by this factor is a switch or a cut
_GRAIN = 5.5  # out of 255, after the gain
_HINDSIGHT_FRAMES = 30
_UNMEASURED = Quality(
    noise=0.0,
    sharpness=1.0,
    contrast=1.0,
    colour=1.0,
    blue=1.0,
    red=1.0,
    black_blue=0.0,
    black_red=0.0,
)


class View(NamedTuple):
    """A frame as the detector is to see it, uint8 and perhaps smaller, and how it came about.

    Attributes:
        level: the light before any gain, out of 255.
    """

    frame: Frame
    level: float
    quality: Quality
    treatment: Treatment


class FrontEnd:
    """One video's front end. It is causal unless `hindsight` is set; daylight passes untouched."""

    def __init__(self, overrides: Overrides | None = None) -> None:
        self.overrides = overrides or Overrides()
        self._temporal = TemporalFilter()
        self.reset()

    def reset(self) -> None:
        """Forget the frames so far, for another video."""
        self._temporal.reset()
        self._thumbnail: np.ndarray | None = None
        self._area: tuple[slice, slice] | None = None
        self._steps: Treatment | None = None
        self._level = self._usual_level = self._timestamp = 0.0
        self._quality, self._measured_ago = _UNMEASURED, 0.0

    def update(self, image: np.ndarray) -> np.ndarray:
        """The video's next frame, made fit for any detector.

        It takes uint8 (H, W, 3) BGR or (H, W) grey, and gives uint8 of the same shape, so boxes
        need no mapping back. A frame that needs nothing comes back as the same array.
        """
        image = np.asarray(image)
        is_picture = image.ndim >= 2 and image.size and image.shape[2:] in ((), (3,))
        if image.dtype != np.uint8 or not is_picture:
            raise InputError(
                f"a frame is uint8 (H, W, 3) or (H, W), not {image.dtype} {image.shape}"
            )
        if image.ndim == 2:
            bright = self.update(cv2.cvtColor(image, cv2.COLOR_GRAY2BGR))
            return cv2.cvtColor(bright, cv2.COLOR_BGR2GRAY)
        size = image.shape[1], image.shape[0]
        return resize(self.enhance(Frame(image, 0, 0.0, size)).frame.image, size)

    def enhance(self, frame: Frame) -> View:
        """The view of the next frame, from it and the earlier ones."""
        # Hindsight plays a clip backwards, and frames without a clock all have one timestamp.
        elapsed = abs(frame.timestamp - self._timestamp) or 1 / DEFAULT_FRAME_RATE
        self._measured_ago += elapsed
        area = picture_area(frame.image)
        picture = frame.image[area]
        self._follow_light(picture, elapsed, is_same_area=area == self._area)
        self._area, self._timestamp = area, frame.timestamp
        steps = self._choose_steps(picture, frame)
        treatment = self.overrides.on(steps._replace(gain=gain_for(self._level)))
        if not treatment.temporal:
            self._temporal.reset()
        view = View(frame, self._level, self._quality, treatment)
        return _treated(view, self._temporal if treatment.temporal else None)

    def enhance_all(self, frames: Iterable[Frame]) -> Iterator[tuple[Frame, View]]:
        """Each frame with its view; with `hindsight`, later frames help too."""
        for clip in in_batches(frames, _HINDSIGHT_FRAMES if self.overrides.hindsight else 1):
            views = [self.enhance(frame) for frame in clip]
            yield from zip(clip, _with_hindsight(clip, views) if clip[1:] else views, strict=True)

    def _follow_light(self, image: np.ndarray, elapsed: float, is_same_area: bool) -> None:
        """Lights that switch move the level at once; a beam or a passer-by, only slowly."""
        thumbnail = measures.thumbnail(image) @ LUMA
        level = seen = measures.light_level(thumbnail)
        if self._thumbnail is not None:
            change = measures.light_change(self._thumbnail, thumbnail) if is_same_area else 1.0
            followed = self._level * change
            if _are_alike(followed, seen):
                level = seen * (followed / seen) ** math.exp(-elapsed / _LEVEL_MEMORY)
        self._level, self._thumbnail = level, thumbnail

    def _choose_steps(self, picture: np.ndarray, frame: Frame) -> Treatment:
        if min(picture.shape[:2]) < measures.SMALLEST_SIDE:
            return Treatment()
        if self._steps is None or not _are_alike(self._level, self._usual_level):
            self._steps, self._usual_level, memory = None, self._level, 0.0
        elif self._measured_ago < _MEASURE_EVERY:
            return self._steps
        else:
            memory = _MEASURE_MEMORY
        now = np.array(measures.measure_quality(picture))
        self._quality = Quality(*(memory * np.array(self._quality) + (1 - memory) * now).tolist())
        self._usual_level = memory * self._usual_level + (1 - memory) * self._level
        sides = max(frame.image.shape), max(frame.source_size)
        self._steps = choose_steps(self._usual_level, self._quality, *sides, self._steps)
        self._measured_ago = 0.0
        return self._steps


def treated_like(frame: Frame, view: View) -> View:
    """A frame treated as `view`'s was, without measuring it and without averaging over time."""
    alike = view._replace(frame=frame, treatment=view.treatment._replace(temporal=False))
    return _treated(alike, None)


def _treated(view: View, temporal: TemporalFilter | None) -> View:
    """`view`, whose frame is still as it was shot, with its treatment carried out."""
    image, treatment = view.frame.image, view.treatment
    if treatment.scale < 1:
        image = _shrunk(image, treatment.scale)
    if not (treatment.white_balance or treatment.temporal or treatment.smoothing):
        return view._replace(frame=replace(view.frame, image=with_gain(image, treatment.gain)))
    cast = view.quality.cast(view.level) if treatment.white_balance else None
    parts = planes.split(image, treatment.gain, cast)
    if temporal is not None:
        parts = temporal.update(parts)
    if treatment.smoothing:
        # Shrinking and averaging have each taken their share of the grain.
        edge_step = _GRAIN * treatment.scale**0.5 / (1 + treatment.temporal)
        parts = planes.smoothed(parts, edge_step, min(1 + 20 * view.quality.noise, 4.0))
    return view._replace(frame=replace(view.frame, image=planes.joined(parts)))


def _are_alike(first: float, second: float) -> bool:
    return first < _NEW_LIGHT * second and second < _NEW_LIGHT * first


def _shrunk(image: np.ndarray, scale: float) -> np.ndarray:
    size = [max(round(side * scale), 1) for side in image.shape[1::-1]]
    if scale <= 0.5 and min(image.shape[:2]) > 1:
        image = halved(image)
    else:
        # A linear filter alone would skip pixels, and so keep their noise.
        image = cv2.GaussianBlur(image, (3, 3), 0.4 / scale)
    return cv2.resize(image, size)


def _with_hindsight(clip: list[Frame], views: list[View]) -> list[View]:
    """Each averaged view joined with the one that playing the clip backwards gives."""
    backward, joined = FrontEnd(), []
    for frame, view in zip(clip[::-1], views[::-1], strict=True):
        if view.treatment.temporal:
            backward.overrides = Overrides(*view.treatment)
            later = backward.enhance(frame).frame.image
            both = cv2.addWeighted(view.frame.image, 0.5, later, 0.5, 0.0)
            view = view._replace(frame=replace(frame, image=both))
        joined.append(view)
    return joined[::-1]
