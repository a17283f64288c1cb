"""Frames that have a number and a time, and no picture."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from steadytrack.media.frames import Source
from steadytrack.structures.frames import Frame, RawFrame

# After this many frames with nothing in them no track is left to show, and there may be millions.
_MOST_EMPTY = 300


@dataclass(frozen=True)
class BlankFrame(RawFrame):
    index: int
    timestamp: float
    source_size: tuple[int, int] = (1, 1)

    def fitted(self, bounds: tuple[int, int] | None) -> Frame:
        return Frame(np.zeros((1, 1, 3), np.uint8), self.index, self.timestamp, self.source_size)

    def grey(self) -> np.ndarray:
        return np.zeros((1, 1), np.float32)


class BlankFootage(Source):
    """Stands in for the footage of stored detections, which are in the frames `numbers`."""

    def __init__(self, name: str, path: Path, numbers: Sequence[int], frame_rate: float) -> None:
        self.name, self.location, self.frame_rate = name, str(path), frame_rate
        self._numbers = numbers

    def raw_frames(self, start: float = 0.0, end: float = math.inf) -> Iterator[RawFrame]:
        last = min([1, *self._numbers[:1]]) - 1
        for occupied in self._numbers or [1]:
            for number in (*range(last + 1, min(occupied, last + 1 + _MOST_EMPTY)), occupied):
                timestamp = (number - 1) / self.frame_rate
                if start <= max(timestamp, 0) < end:
                    yield BlankFrame(number - 1, timestamp)
            last = occupied
