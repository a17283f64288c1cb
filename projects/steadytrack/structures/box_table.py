"""Boxes of a whole sequence as columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import ArrayLike

PEDESTRIAN = 1


@dataclass(frozen=True)
class BoxTable:
    """N rows of labels, detections or tracks, sorted by frame.

    Attributes:
        frames: (N,) frame numbers as the file has them; MOTChallenge counts from 1.
        ids: (N,) identities; -1 for detections.
        boxes: (N, 4) x1, y1, x2, y2 in pixels.
        scores: (N,) confidences. In labels, 0 marks a box that is not scored.
        classes: (N,) MOTChallenge class numbers: a detector's label plus one, so 1 is a person.
        visibility: (N,) the visible fraction of each box; 1 where unknown.
    """

    frames: np.ndarray
    ids: np.ndarray
    boxes: np.ndarray
    scores: np.ndarray
    classes: np.ndarray
    visibility: np.ndarray

    @classmethod
    def of(
        cls,
        frames: ArrayLike = (),
        ids: ArrayLike = -1,
        boxes: ArrayLike = (),
        scores: ArrayLike = 1.0,
        classes: ArrayLike = PEDESTRIAN,
        visibility: ArrayLike = 1.0,
    ) -> "BoxTable":
        """Build a table from columns in any row order; a scalar fills its column."""
        corners = np.asarray(boxes, np.float64).reshape(-1, 4)

        def column(values: ArrayLike, dtype: type) -> np.ndarray:
            return np.broadcast_to(np.asarray(values, dtype), len(corners))

        table = cls(
            column(frames, np.int64),
            column(ids, np.int64),
            corners,
            column(scores, np.float64),
            column(classes, np.int64),
            column(visibility, np.float64),
        )
        return table[np.argsort(table.frames, kind="stable")]

    @classmethod
    def concatenate(cls, tables: Iterable["BoxTable"]) -> "BoxTable":
        parts = [cls.of(), *tables]
        return cls.of(*(np.concatenate([getattr(t, f.name) for t in parts]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, rows: np.ndarray | slice) -> "BoxTable":
        if isinstance(rows, slice):
            return BoxTable(*(column[rows] for column in vars(self).values()))
        rows = np.arange(len(self))[rows]  # `take` is several times as fast as a mask.
        return BoxTable(*(column.take(rows, axis=0) for column in vars(self).values()))

    def frame_slices(self, frames: Sequence[int] | np.ndarray) -> list[slice]:
        """The rows of each of `frames`; an empty slice for a frame with no boxes."""
        starts = np.searchsorted(self.frames, frames, side="left").tolist()
        stops = np.searchsorted(self.frames, frames, side="right").tolist()
        return [slice(start, stop) for start, stop in zip(starts, stops, strict=True)]

    def renumbered(self, frames: range) -> "BoxTable":
        """Only the rows in `frames`, with those frames numbered 1, 2, 3..."""
        position, remainder = np.divmod(self.frames - frames.start, frames.step)
        inside = (remainder == 0) & (position >= 0) & (position < len(frames))
        return replace(self, frames=position + 1)[inside]
