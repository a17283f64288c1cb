"""Footage as a stream of frames, and the simplest kind: a folder of images."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path

from steadytrack.errors import InputError
from steadytrack.media.folders import IMAGE_SUFFIXES, SequenceFolder, visible_files
from steadytrack.media.images import read_resized
from steadytrack.structures.frames import Frame


class Source(ABC):
    """Footage with a name, a nominal frame rate and, where known, a number of frames.

    Attributes:
        stated_duration: in seconds, for a video whose header gives that; else 0.
        can_seek: whether a late start costs no more than an early one.
    """

    name: str
    location: str
    frame_rate: float
    length: int | None
    stated_duration = 0.0
    is_live = False
    can_seek = True

    @abstractmethod
    def frames(
        self, bounds: tuple[int, int] | None = None, start: float = 0.0, end: float = math.inf
    ) -> Iterator[Frame]:
        """The frames from `start` seconds to before `end`, fitted to (width, height) `bounds`."""


class FrameFolder(Source):
    """Images in natural order, loose or as a MOTChallenge sequence."""

    def __init__(self, folder: Path) -> None:
        if folder.absolute().name == "img1":
            folder = folder.absolute().parent
        sequence = SequenceFolder(folder)
        self.name, self.location, self.frame_rate = sequence.name, str(folder), sequence.frame_rate
        self.images = sequence.images or visible_files(folder, IMAGE_SUFFIXES)
        self.length = len(self.images)
        if not self.images:
            raise InputError(f"{folder}: no images in this folder")

    def frames(
        self, bounds: tuple[int, int] | None = None, start: float = 0.0, end: float = math.inf
    ) -> Iterator[Frame]:
        for index, path in enumerate(self.images):
            if start <= (timestamp := index / self.frame_rate) < end:
                image, size = read_resized(path, bounds, keep_fractions=bounds is not None)
                yield Frame(image, index, timestamp, size)


class ReadOnwards(Source):
    """A source that cannot seek, whose next reading goes on from where the last one ended."""

    def __init__(self, source: Source) -> None:
        self.name, self.location, self.length = source.name, source.location, source.length
        self.frame_rate, self._source = source.frame_rate, source
        self._rest: Iterator[Frame] = iter(())
        self._waiting: Frame | None = None
        self._stopped_at: tuple[object, float] | None = None

    def frames(
        self, bounds: tuple[int, int] | None = None, start: float = 0.0, end: float = math.inf
    ) -> Iterator[Frame]:
        if self._stopped_at != (bounds, start):
            self._rest = self._source.frames(bounds, start)
            self._waiting = next(self._rest, None)
        self._stopped_at = None
        while self._waiting and self._waiting.timestamp < end:
            yield self._waiting
            self._waiting = next(self._rest, None)
        self._stopped_at = bounds, end
