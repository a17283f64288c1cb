"""What the pipeline gives for each frame."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from steadytrack.lowlight.front_end import View, treated_like
from steadytrack.media.drawing import blurred
from steadytrack.media.images import as_bytes, fitted_size, resize
from steadytrack.structures.detections import Detections
from steadytrack.structures.frames import Frame, RawFrame
from steadytrack.structures.tracks import FrameTracks, Tracks


@dataclass(eq=False)
class Picture:
    """A frame's pixels in each form that may be wanted. Each is made on first use, as few are.

    Attributes:
        bounds: the (width, height) that the frame is fitted to.
        nearby_view: the front end's last view, which is this frame's own if it saw this one.
    """

    raw: RawFrame
    bounds: tuple[int, int]
    nearby_view: View | None = None

    @cached_property
    def frame(self) -> Frame:
        return self.raw.fitted(self.bounds)

    @cached_property
    def view(self) -> View | None:
        if self.nearby_view is None or self.nearby_view.frame.index == self.raw.index:
            return self.nearby_view
        return treated_like(self.frame, self.nearby_view)

    def for_display(self, bounds: tuple[int, int]) -> Frame:
        """As uint8, and cleaned if the detector's view was."""
        raw = self.raw
        if self.nearby_view and self.nearby_view.treatment.smoothing:
            assert self.view is not None
            image = resize(self.view.frame.image, fitted_size(raw.source_size, bounds))
        else:
            image = as_bytes((self.frame if bounds == self.bounds else raw.fitted(bounds)).image)
        return Frame(image, raw.index, raw.timestamp, raw.source_size)


@dataclass(eq=False)
class TrackedFrame:
    """A frame and what was found in it.

    Boxes are in the source's pixels, and labels index `VideoTracker.classes`.

    Attributes:
        camera_motion: the (2, 3) map from the last frame that was detected on, where it is known.
        is_detected: whether the detector ran on this frame. If not, there are no detections, and
            the tracks come from the frames around it.
        hidden: (N, 4) boxes that `picture` blurs.
    """

    pixels: Picture
    detections: Detections
    tracks: Tracks
    camera_motion: np.ndarray | None = None
    is_detected: bool = True
    hidden: np.ndarray | None = None
    _shown: dict[tuple[int, int], Frame] = field(default_factory=dict, init=False, repr=False)

    @property
    def index(self) -> int:
        """The frame's position in its source, from 0."""
        return self.pixels.raw.index

    @property
    def timestamp(self) -> float:
        return self.pixels.raw.timestamp

    @property
    def source_size(self) -> tuple[int, int]:
        return self.pixels.raw.source_size

    @cached_property
    def frame(self) -> Frame:
        """As it was shot, in uint8, fitted to the detector's input."""
        return replace(self.pixels.frame, image=as_bytes(self.pixels.frame.image))

    @property
    def view(self) -> View | None:
        """What the front end makes of the frame for the detector."""
        return self.pixels.view

    def picture(self, bounds: tuple[int, int] | None = None) -> Frame:
        """The frame to show a person, fitted to `bounds` or else to the detector's input."""
        bounds = bounds or self.pixels.bounds
        if bounds not in self._shown:
            shown = self.pixels.for_display(bounds)
            if self.hidden is not None:
                boxes = self.hidden * np.tile(shown.scale, 2)
                shown = replace(shown, image=blurred(shown.image, boxes))
            self._shown[bounds] = shown
        return self._shown[bounds]

    def without_picture(self) -> FrameTracks:
        return FrameTracks(self.index, self.timestamp, self.tracks, self.camera_motion)
