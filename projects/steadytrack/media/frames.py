"""Footage as a stream of frames, and the simplest kind: a folder of images."""

import math
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timezone
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

from steadytrack.errors import InputError
from steadytrack.media.folders import IMAGE_SUFFIXES, SequenceFolder, visible_files
from steadytrack.media.images import SMALL_GREY_SIDE, image_size, read_resized, small_grey
from steadytrack.structures.frames import DEFAULT_FRAME_RATE, Frame, RawFrame
from steadytrack.system.claims import digest
from steadytrack.system.text import as_text

_SECONDS_SINCE_1970 = re.compile(r"\D*([12]\d{9}\.\d+)\D*")


@dataclass(frozen=True)
class Header:
    """What is known of footage once it has been opened. `Source` describes the fields."""

    frame_rate: float
    length: int | None = None
    stated_duration: float = 0.0
    can_seek: bool = False
    start_time: datetime | None = None


class Source(ABC):
    """Footage, which is opened only when its frames, or facts from its header, are asked for.

    Attributes:
        name: for the files of its results.
        location: its path or, for a stream, a label that holds no secret.
        lost_frames: how many frames the last reading lost to damage.
    """

    name: str
    location: str
    is_live = False
    lost_frames = 0

    @abstractmethod
    def raw_frames(self, start: float = 0.0, end: float = math.inf) -> Iterator[RawFrame]:
        """The frames from `start` seconds to before `end`, not yet converted."""

    def _read_header(self) -> Header:
        return Header(DEFAULT_FRAME_RATE)

    def frames(
        self, bounds: tuple[int, int] | None = None, start: float = 0.0, end: float = math.inf
    ) -> Iterator[Frame]:
        """The frames from `start` seconds to before `end`, fitted to (width, height) `bounds`."""
        return (raw.fitted(bounds) for raw in self.raw_frames(start, end))

    def losses(self) -> str:
        """What the last reading lost, for the user; empty if nothing."""
        return f"{counted(self.lost_frames, 'frame')} lost to damage" if self.lost_frames else ""

    @cached_property
    def identity(self) -> str:
        """Equal only for the same unchanged footage. It gives away no path and no secret."""
        return digest(_file_facts(Path(self.location)))

    @cached_property
    def header(self) -> Header:
        return self._read_header()

    @cached_property
    def frame_rate(self) -> float:
        """The nominal rate. Frames have their own times."""
        return self.header.frame_rate

    @cached_property
    def length(self) -> int | None:
        """The number of frames, where that is known."""
        return self.header.length

    @cached_property
    def stated_duration(self) -> float:
        """In seconds, for a video whose header gives that; else 0."""
        return self.header.stated_duration

    @cached_property
    def can_seek(self) -> bool:
        """Whether a late start costs no more than an early one."""
        return self.header.can_seek

    @cached_property
    def start_time(self) -> datetime | None:
        """The clock time of timestamp 0, with its zone, where that is known."""
        return self.header.start_time


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _file_facts(path: Path) -> tuple[object, ...]:
    """What tells a file from another, and from a later recording under the same name."""
    with suppress(OSError):
        status = path.stat()
        return os.path.realpath(path), status.st_size, status.st_mtime_ns
    return (os.path.realpath(path),)


def printable(file_name: str) -> str:
    """A name that can be printed and stored, even if it is in Windows-1252 on the disk."""
    return file_name if file_name.isascii() else as_text(os.fsencode(file_name))


class FrameFolder(Source):
    """Images in natural order, loose or as a MOTChallenge sequence.

    They are timed by `frame_rate`, or else by seqinfo.ini, or by names that are seconds since 1970.
    """

    def __init__(self, folder: str | Path, frame_rate: float | None = None) -> None:
        folder = Path(folder)
        if folder.absolute().name == "img1":
            folder = folder.absolute().parent
        self._sequence, self._given_rate = SequenceFolder(folder), frame_rate
        self.name, self.location = printable(self._sequence.name), str(folder)

    @cached_property
    def images(self) -> list[Path]:
        try:
            images = self._sequence.images or visible_files(self._sequence.root, IMAGE_SUFFIXES)
        except OSError as error:
            raise InputError(f"{self.location}: {error.strerror}") from None
        if not images:
            raise InputError(f"{self.location}: no images in this folder")
        return images

    @cached_property
    def identity(self) -> str:
        # The folder's own times change whenever results are written into it.
        with suppress(InputError):
            return digest(
                [len(self.images), _file_facts(self.images[0]), _file_facts(self.images[-1])]
            )
        return digest(os.path.realpath(self.location))

    def raw_frames(self, start: float = 0.0, end: float = math.inf) -> Iterator[RawFrame]:
        """A file that is no image is passed over, unless none is one."""
        self.lost_frames, times = 0, self._times_in_names
        first_failure, has_frames = None, False
        for index, path in enumerate(self.images):
            timestamp = times[index] - times[0] if times else index / self.frame_rate
            if not start <= timestamp < end:
                continue
            try:
                frame = _ImageFile(index, timestamp, path)
            except InputError as error:
                self.lost_frames += 1
                first_failure = first_failure or error
            else:
                has_frames = True
                yield frame
        if first_failure and not has_frames:
            raise first_failure

    def _read_header(self) -> Header:
        length = len(self.images)
        if times := self._times_in_names:
            start_time = datetime.fromtimestamp(times[0], timezone.utc).astimezone()
            rate = (length - 1) / (times[-1] - times[0])
            return Header(rate, length, can_seek=True, start_time=start_time)
        rate = self._given_rate or self._sequence.stated_frame_rate or DEFAULT_FRAME_RATE
        return Header(rate, length, can_seek=True)

    @cached_property
    def _times_in_names(self) -> list[float]:
        """Each image's time since 1970, if the names give it and nothing states a rate."""
        if len(self.images) < 2 or self._given_rate or self._sequence.stated_frame_rate:
            return []
        matches = (_SECONDS_SINCE_1970.fullmatch(path.stem) for path in self.images)
        times = [float(match[1]) for match in matches if match]
        in_order = all(earlier < later for earlier, later in pairwise(times))
        return times if in_order and len(times) == len(self.images) else []


class _ImageFile(RawFrame):
    def __init__(self, index: int, timestamp: float, path: Path) -> None:
        self.index, self.timestamp, self._path = index, timestamp, path
        self.source_size = image_size(path)

    def fitted(self, bounds: tuple[int, int] | None) -> Frame:
        image, size = read_resized(self._path, bounds, keep_fractions=bounds is not None)
        return Frame(image, self.index, self.timestamp, size)

    def grey(self) -> np.ndarray:
        side = min(max(self.source_size), SMALL_GREY_SIDE)
        return small_grey(read_resized(self._path, (side, side))[0])


class ReadOnwards(Source):
    """A source that cannot seek, whose next reading goes on from where the last one ended."""

    def __init__(self, source: Source) -> None:
        self.name, self.location, self._source = source.name, source.location, source
        self.frame_rate = source.frame_rate
        self._rest: Iterator[RawFrame] = iter(())
        self._waiting: RawFrame | None = None
        self._stopped_at: float | None = None

    def raw_frames(self, start: float = 0.0, end: float = math.inf) -> Iterator[RawFrame]:
        if self._stopped_at != start:
            self._rest = self._source.raw_frames(start)
            self._waiting = next(self._rest, None)
        self._stopped_at = None
        while self._waiting and self._waiting.timestamp < end:
            yield self._waiting
            self._waiting = next(self._rest, None)
        self._stopped_at = end

    def _read_header(self) -> Header:
        return self._source.header
