"""`Tracker`: detections in, tracks out."""

import dataclasses
import functools
import math
import os
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from steadytrack.errors import InputError
from steadytrack.structures.tracks import Tracks

from .arrays import (
    FLOAT,
    INTEGER,
    NO_EMBEDDINGS,
    NO_LABELS,
    NO_MOTION,
    as_array,
    as_boxes,
    as_embeddings,
    unpack_detections,
)
from .core.detections import INVERTED_BOXES, LARGE_SCORE
from .core.entry_points import track_frame
from .core.records import REPORT
from .presets import load_preset
from .settings import Settings
from .table import TrackState, as_tracks

_FAULTS = {
    LARGE_SCORE: "scores must be from 0 to 1; divide per cents by 100",
    INVERTED_BOXES: "boxes must be x1, y1, x2, y2, but most of these end before they begin; "
    "are they left, top, width, height?",
}


@functools.cache
def _compiled_update() -> Callable[..., tuple[int, int]]:
    """`track_frame` without Numba's dispatch on argument types, which `update` has fixed."""
    empty = TrackState(Settings())
    state = empty._tracks, empty._gallery, np.empty(0, REPORT), empty._scene, empty._options
    frame = np.empty((0, 4)), np.empty(0), NO_LABELS, NO_EMBEDDINGS, NO_MOTION, 1.0
    return track_frame.compile((numba.typeof(state + frame),))


class Tracker(TrackState):
    """An online multi-object tracker. Keyword arguments override the default `Settings`."""

    def __init__(self, **overrides: Any) -> None:
        super().__init__(load_preset("default", **overrides))

    @classmethod
    def from_preset(cls, preset: str | os.PathLike[str], **overrides: Any) -> "Tracker":
        """A tracker with a named preset's settings, or those in a preset file."""
        return cls(**dataclasses.asdict(load_preset(preset, **overrides)))

    @property
    def lowest_score(self) -> float:
        """Detections at or below this score are never used."""
        return self._settings.min_score

    @property
    def lowest_embedding_score(self) -> float:
        """Embeddings of detections at or below this score are never read. Infinite if none are."""
        settings = self._settings
        reads_any = settings.appearance_weight > 0 or settings.recovery_age > 0
        return max(settings.high_score, settings.min_score) if reads_any else math.inf

    @property
    def embeddings(self) -> np.ndarray:
        """(len(rows), stripes, D): how each of `rows` looks, where its `has_appearance` is set."""
        return self._gallery[: self._count]

    def update(
        self,
        boxes: Any,
        scores: Any = None,
        labels: Any = None,
        embeddings: Any = None,
        camera_motion: Any = None,
        timestamp: float | None = None,
    ) -> Tracks:
        """Take one frame's detections, and return its tracks. Call it for empty frames too.

        Arrays, lists and tensors of any float type are accepted. Flat and non-finite boxes are
        skipped. A call that raises `InputError` changes no track.

        Args:
            boxes: (N, 4), x1 y1 x2 y2 in pixels; or supervision's `Detections`, with no `scores`.
            scores: (N,), from 0 to 1.
            labels: (N,) integer classes. A track has the commonest of its detections'.
            embeddings: (N, D) or (N, stripes, D), of any length. A row of zeros means none.
            camera_motion: (2, 3) affine map from the previous frame's pixels to this frame's.
            timestamp: in seconds. Without it, frames are taken to be 1/30 s apart.
        """
        if scores is None:
            boxes, scores, labels = unpack_detections(boxes)
        boxes = as_boxes(boxes)
        count = len(boxes)
        scores = as_array(scores, FLOAT, "scores", (count,))
        labels = NO_LABELS if labels is None else as_array(labels, INTEGER, "labels", (count,))
        motion = NO_MOTION
        if camera_motion is not None:
            motion = as_array(camera_motion, FLOAT, "camera_motion", (2, 3))
        step = self._clock.step_to(timestamp)
        embeddings = NO_EMBEDDINGS if embeddings is None else self._fit_gallery(embeddings, count)
        most_tracks = self._count + count
        if most_tracks > len(self._tracks):
            self._grow(count)
        # Filled by the core, since the arrays that Numba returns are slow to reach Python.
        report = np.empty(most_tracks, REPORT)
        state = self._tracks, self._gallery, report, self._scene, self._options
        frame = boxes, scores, labels, embeddings, motion, step
        self._count, shown = _compiled_update()(state + frame)
        if shown < 0:
            raise InputError(_FAULTS[shown])
        self._clock.advance()
        return as_tracks(report[:shown])

    def _fit_gallery(self, values: Any, count: int) -> np.ndarray:
        """The embeddings as the core takes them. The first ones set the gallery's shape."""
        embeddings = as_embeddings(values, count)
        shape, known_shape = embeddings.shape[1:], self._gallery.shape[1:]
        if count and shape != known_shape:
            if self._gallery.shape[2]:
                raise InputError(f"embeddings changed from (stripes, D) = {known_shape} to {shape}")
            self._gallery = np.zeros((len(self._tracks), *shape), np.float32)
        return embeddings
