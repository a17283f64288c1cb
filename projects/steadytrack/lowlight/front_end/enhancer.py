"""The front end itself: follows one video's light, and treats each frame as it needs."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from steadytrack.lowlight.front_end import measures, planes
from steadytrack.lowlight.front_end.measures import LUMA, Quality
from steadytrack.lowlight.front_end.temporal import TemporalFilter
from steadytrack.lowlight.front_end.treatment import Overrides, Treatment, choose_steps, gain_for
from steadytrack.media.gain import with_gain
from steadytrack.media.images import halved
from steadytrack.structures.frames import Frame
from steadytrack.system.threads import in_batches

_MEASURE_EVERY = 15  # frames
_MEASURE_MEMORY = 0.7  # the share that earlier measures keep
_LEVEL_RATE = 0.03  # a frame; how fast the gain drifts to what the picture asks for
_NEW_LIGHT = 2.5  # a change of level by this factor is a switch or a cut
_GRAIN = 5.5  # out of 255, after the gain
_HINDSIGHT_FRAMES = 30
_UNMEASURED = Quality(noise=0.0, sharpness=1.0, contrast=1.0, colour=1.0, blue=1.0, red=1.0)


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
        self._temporal.reset()
        self._thumbnail: np.ndarray | None = None
        self._steps: Treatment | None = None
        self._level = self._usual_level = 0.0
        self._quality, self._measured_ago = _UNMEASURED, 0

    def enhance(self, frame: Frame) -> View:
        """The view of the next frame, from it and the earlier ones."""
        self._follow_light(frame.image)
        steps = self._choose_steps(frame)
        treatment = self.overrides.on(steps._replace(gain=gain_for(self._level)))
        image = self._treated(frame.image, treatment)
        return View(replace(frame, image=image), self._level, self._quality, treatment)

    def enhance_all(self, frames: Iterable[Frame]) -> Iterator[tuple[Frame, View]]:
        """Each frame with its view; with `hindsight`, later frames help too."""
        for clip in in_batches(frames, _HINDSIGHT_FRAMES if self.overrides.hindsight else 1):
            views = [self.enhance(frame) for frame in clip]
            yield from zip(clip, _with_hindsight(clip, views) if clip[1:] else views, strict=True)

    def _follow_light(self, image: np.ndarray) -> None:
        """Lights that switch move the level at once; a beam or a passer-by, only slowly."""
        thumbnail = measures.thumbnail(image) @ LUMA
        level = seen = measures.light_level(thumbnail)
        if self._thumbnail is not None:
            followed = self._level * measures.light_change(self._thumbnail, thumbnail)
            if _are_alike(followed, seen):
                level = followed * (seen / followed) ** _LEVEL_RATE
        self._level, self._thumbnail = level, thumbnail

    def _choose_steps(self, frame: Frame) -> Treatment:
        if min(frame.image.shape[:2]) < measures.SMALLEST_SIDE:
            return Treatment()
        self._measured_ago += 1
        if self._steps is None or not _are_alike(self._level, self._usual_level):
            self._steps, self._usual_level, memory = None, self._level, 0.0
        elif self._measured_ago < _MEASURE_EVERY:
            return self._steps
        else:
            memory = _MEASURE_MEMORY
        now = np.array(measures.measure_quality(frame.image))
        self._quality = Quality(*(memory * np.array(self._quality) + (1 - memory) * now).tolist())
        self._usual_level = memory * self._usual_level + (1 - memory) * self._level
        sides = max(frame.image.shape), max(frame.source_size)
        self._steps = choose_steps(self._usual_level, self._quality, *sides, self._steps)
        self._measured_ago = 0
        return self._steps

    def _treated(self, image: np.ndarray, treatment: Treatment) -> np.ndarray:
        if not treatment.temporal:
            self._temporal.reset()
        if treatment.scale < 1:
            image = _shrunk(image, treatment.scale)
        if not (treatment.white_balance or treatment.temporal or treatment.smoothing):
            return with_gain(image, treatment.gain)
        cast = self._quality.cast.clip(0.5, 2.0) if treatment.white_balance else np.ones(3, "f")
        parts = planes.split(image, 1 / cast, treatment.gain)
        if treatment.temporal:
            parts = self._temporal.update(parts)
        if treatment.smoothing:
            # Shrinking and averaging have each taken their share of the grain.
            edge_step = _GRAIN * treatment.scale**0.5 / (1 + treatment.temporal)
            parts = planes.smoothed(parts, edge_step, min(1 + 20 * self._quality.noise, 4.0))
        return planes.joined(parts)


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
