"""Videos and frame folders as streams of frames."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from steadytrack.data.images import fitted_size, read_image, resize
from steadytrack.data.sequences import (
    DEFAULT_FRAME_RATE,
    IMAGE_SUFFIXES,
    MOTSequence,
    is_sequence,
    natural_order,
    visible_files,
)
from steadytrack.errors import InputError

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".ts", ".mts", ".wmv"}
    | {".flv", ".3gp", ".ogv", ".h264"}
)


class Frame(NamedTuple):
    """One upright picture.

    Attributes:
        image: (H, W, 3) uint8 BGR, resized if the reader was given bounds.
        index: its position in the source, from 0.
        timestamp: seconds since the source's first frame.
        source_size: (width, height) before resizing.
    """

    image: np.ndarray
    index: int  # type: ignore[assignment]
    timestamp: float
    source_size: tuple[int, int]


class Source(ABC):
    """Footage with a name, a nominal frame rate and, where known, a number of frames."""

    name: str
    frame_rate: float
    length: int | None

    @abstractmethod
    def frames(self, bounds: tuple[int, int] | None = None) -> Iterator[Frame]:
        """The frames in order, each resized to fit (width, height) `bounds` if given."""


class FrameFolder(Source):
    def __init__(self, folder: Path) -> None:
        if folder.absolute().name == "img1":
            folder = folder.absolute().parent
        sequence = MOTSequence(folder)
        self.name, self.frame_rate = sequence.name, sequence.frame_rate
        self.images = sequence.images or visible_files(folder, IMAGE_SUFFIXES)
        self.length = len(self.images)
        if not self.images:
            raise InputError(f"{folder}: no images in this folder")

    def frames(self, bounds: tuple[int, int] | None = None) -> Iterator[Frame]:
        for index, path in enumerate(self.images):
            image = read_image(path)
            size = image.shape[1], image.shape[0]
            if bounds:
                image = resize(image, fitted_size(size, bounds))
            yield Frame(image, index, index / self.frame_rate, size)


class Video(Source):
    def __init__(self, path: Path) -> None:
        self.path, self.name = path, path.stem
        with self._open() as container:
            stream = container.streams.video[0]
            self.frame_rate = float(stream.average_rate or DEFAULT_FRAME_RATE)
            self.length = stream.frames or None

    def _open(self) -> "av.container.InputContainer":
        try:
            container = av.open(str(self.path.absolute()))
        except av.FFmpegError as error:
            raise InputError(f"{self.path}: not a readable video ({error.strerror})") from None
        if not container.streams.video or container.format.name == "tty":
            container.close()
            raise InputError(f"{self.path}: there is no video in this file")
        return container

    def frames(self, bounds: tuple[int, int] | None = None) -> Iterator[Frame]:
        index, start = -1, None
        with self._open() as container:
            try:
                for index, picture in enumerate(container.decode(video=0)):
                    time = index / self.frame_rate if picture.pts is None else picture.time
                    start = time if start is None else start
                    image = picture.to_ndarray(format="bgr24")
                    image = np.ascontiguousarray(np.rot90(image, round(picture.rotation / 90)))
                    size = image.shape[1], image.shape[0]
                    if bounds:
                        image = resize(image, fitted_size(size, bounds))
                    yield Frame(image, index, time - start, size)
            except av.FFmpegError as error:
                raise InputError(
                    f"{self.path}: damaged after frame {index + 1} ({error.strerror})"
                ) from None
        if index < 0:
            raise InputError(f"{self.path}: there are no frames in this video")


def open_source(path: Path) -> Source:
    """One video, frame folder or MOTChallenge sequence."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    return FrameFolder(path) if path.is_dir() else Video(path)


def find_sources(path: Path) -> list[Source]:
    """`path` itself, or every video, frame folder and sequence under it."""
    sources = _sources_under(path) if path.is_dir() else [open_source(path)]
    if not sources:
        raise InputError(f"{path}: no videos or images in this folder")
    return sources


def _sources_under(folder: Path) -> list[Source]:
    if is_sequence(folder):
        return [FrameFolder(folder)]
    sources: list[Source] = [Video(path) for path in visible_files(folder, VIDEO_SUFFIXES)]
    if visible_files(folder, IMAGE_SUFFIXES):
        sources.append(FrameFolder(folder))
    for child in natural_order(folder.iterdir()):
        if child.is_dir() and not child.name.startswith("."):
            sources += _sources_under(child)
    return sources
