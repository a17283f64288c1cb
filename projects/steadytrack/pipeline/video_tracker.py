"""The Python API for tracking footage."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from steadytrack.association import Tracker
from steadytrack.errors import InputError
from steadytrack.lowlight.front_end import FrontEnd, Overrides
from steadytrack.media.frames import Source
from steadytrack.media.images import require_size_within_limit
from steadytrack.media.sources import open_source
from steadytrack.pipeline.frame_tracker import FrameTracker
from steadytrack.pipeline.stream import Parts, Results, Stream
from steadytrack.runtimes.embedders import open_embedder
from steadytrack.runtimes.loading import open_model, tracked_classes
from steadytrack.structures.detector import Detector, JointTracker

MOST_EVERY = 100  # The frames between two detections wait in memory.


class VideoTracker:
    """A loaded model, which can track any number of videos.

    Args:
        model: a zoo name, a config, an export folder, an ONNX file, a `Detector`, or a function
            from a uint8 BGR image to its boxes, scores and labels. None is the checkpoint's own
            model or, with no checkpoint either, the default one.
        size: the (width, height) that frames are fitted to. By default it is the model's own, or
            less where noise would drown the people.
        classes: the names of the classes to track, or `"all"`. By default, all those of a model
            that was trained on yours, and people with a general one.
        preset: a tracker preset's name or file, in place of the model's own settings.
        embedder: a re-identification model as an ONNX file, in place of the model's own.
        every: `track` runs the detector on every n-th frame, and interpolates. By default it
            chooses by the frame rate and the motion.
        runtime: `auto` for the fastest, or `torch` for plain float32 PyTorch.
        device: such as `cpu` or `cuda:1`; by default the fastest that there is.
        front_end: False switches off the treatment of dark footage; a dict fixes some of its steps.
        **settings: overrides of the tracker's settings.
    """

    def __init__(
        self,
        model: str | Path | Callable | Detector | None = None,
        checkpoint: str | Path | None = None,
        *,
        size: tuple[int, int] | None = None,
        classes: str | Sequence[str] | None = None,
        preset: str | Path | None = None,
        embedder: str | Path | None = None,
        every: int | None = None,
        runtime: str = "auto",
        device: str | None = None,
        front_end: bool | Mapping[str, Any] = True,
        **settings: Any,
    ) -> None:
        if every is not None and not (isinstance(every, Integral) and 1 <= every <= MOST_EVERY):
            raise InputError(f"every is a whole number from 1 to {MOST_EVERY}, not {every!r}")
        self._keeps_size = size is not None
        self._overrides = self._overrides_of(front_end)
        opened: Detector | JointTracker
        if isinstance(model, Detector):
            opened = model
        else:
            opened = open_model(model, checkpoint, classes, runtime, device)
        info = opened.info
        self.size, self.classes = size or info.input_size, tracked_classes(info, classes)
        require_size_within_limit("the input size", self.size)
        if info.has_fixed_size and tuple(self.size) != info.input_size:
            raise InputError(
                "this network takes only {}x{}, so leave out the size".format(*info.input_size)
            )

        own = {"preset": preset} if preset else {"preset": "default", **info.tracker}
        own.pop("crops", None)  # Those are the embedder's.
        self._tracker_arguments = own | settings
        has_stripes = Tracker.from_preset(**self._tracker_arguments).settings.split_cosine
        if isinstance(opened, JointTracker):
            if preset or settings or embedder or every not in (None, 1):
                raise InputError(
                    "this model has its own association, from each frame to the next, so it takes "
                    "no tracker preset, embedder or detection rate"
                )
            appearance, every = None, 1
        else:
            appearance = opened.embedder
        if embedder:
            appearance = open_embedder(embedder, device, stripes=3 if has_stripes else 1)
        places = {name: place for place, name in enumerate(self.classes)}
        labels = np.array([places.get(name, -1) for name in info.classes])
        self._parts = Parts(opened, appearance, self.size, labels, every)

    def stream(self, front_end: bool | Mapping[str, Any] | None = None) -> Stream:
        """A new, independent stream, to be given frames one at a time."""
        overrides = self._overrides if front_end is None else self._overrides_of(front_end)
        tracker = FrameTracker(Tracker.from_preset(**self._tracker_arguments))
        return Stream(self._parts, FrontEnd(overrides), tracker)

    def front_end(self) -> FrontEnd:
        """A new front end with this tracker's settings."""
        return FrontEnd(self._overrides)

    def track(
        self,
        source: str | int | Path | Source,
        start: float = 0.0,
        end: float = math.inf,
        *,
        alone: bool = True,
    ) -> Results:
        """Track a video, frame folder, stream URL or camera, from `start` to `end` seconds.

        Several threads may each track a source. With `alone=False`, a live one leaves them cores.
        """
        source = source if isinstance(source, Source) else open_source(source)
        frames = source.raw_frames(start, end)
        if source.is_live:  # Frames that wait in a queue would only add delay.
            return self.stream().follow(frames, alone)
        return self.stream().update_all(frames)

    def _overrides_of(self, front_end: bool | Mapping[str, Any]) -> Overrides:
        overrides = Overrides.of(front_end)
        is_fixed = self._keeps_size and overrides.scale is None
        return replace(overrides, scale=1.0) if is_fixed else overrides
