"""What an output is. Each module in `writers/` holds one, and `track` finds them all."""

import argparse
import enum
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from importlib import import_module
from pathlib import Path
from typing import ClassVar

import numpy as np

from steadytrack.outputs import writers
from steadytrack.outputs.summary import SourceSummary
from steadytrack.pipeline.results import TrackedFrame
from steadytrack.structures.frames import Frame


class Reads(enum.Enum):
    """What a writer uses. Under `--offline` they come in this order, each in a pass of its own."""

    DETECTIONS = enum.auto()
    TRACKS = enum.auto()
    PICTURES = enum.auto()


@dataclass(frozen=True)
class Run:
    """One source's run, or one hour of a live one, as its writers see it.

    Attributes:
        stem: the path of its files, less their suffixes.
        picture_size: the (width, height) for `TrackedFrame.picture`.
        start_time: the clock at timestamp 0, where it is known.
        options: the command's flags.
        overlays: a writer adds to these to draw on every video. Each gets the uint8 BGR picture to
            draw on, and the frame that it shows.
    """

    stem: Path
    classes: tuple[str, ...]
    frame_rate: float
    picture_size: tuple[int, int]
    start_time: datetime | None
    options: argparse.Namespace
    overlays: list[Callable[[np.ndarray, Frame], None]] = field(default_factory=list)

    def path(self, suffix: str) -> Path:
        return self.stem.with_name(self.stem.name + suffix)

    def clock(self, timestamp: float) -> str:
        """The time of day in ISO 8601, or nothing if it is not known."""
        if self.start_time is None:
            return ""
        return (self.start_time + timedelta(seconds=timestamp)).isoformat(timespec="milliseconds")


class Writer:
    """Made at a run's first frame, given each frame in turn, and closed however the run ends.

    Attributes:
        suffixes: those of every file and folder that it writes. They are claimed beforehand.
        needs_footage: false if it can do with stored detections alone.
    """

    suffixes: ClassVar[tuple[str, ...]]
    reads: ClassVar[Reads] = Reads.TRACKS
    needs_footage: ClassVar[bool] = True

    def __init__(self, run: Run) -> None:
        self.run = run

    @classmethod
    def add_arguments(cls, parser: argparse.ArgumentParser) -> None:
        """Add its flags to `steadytrack track`."""

    @classmethod
    def is_wanted(cls, options: argparse.Namespace) -> bool:
        """Asked before anything is loaded, so this is also where to refuse bad options."""
        return True

    def write(self, result: TrackedFrame) -> None:
        raise NotImplementedError

    def close(self) -> None:
        """Finish its files."""

    @classmethod
    def attend(cls) -> None:
        """Called on the main thread, often, while other threads write."""

    @classmethod
    def finish(cls, options: argparse.Namespace, summaries: Sequence[SourceSummary]) -> None:
        """Called once, on one rank, when all sources have ended, for a file about them all."""


def all_writers() -> list[type[Writer]]:
    found = []
    for module in pkgutil.iter_modules(writers.__path__, f"{writers.__name__}."):
        found += [
            value
            for value in vars(import_module(module.name)).values()
            if isinstance(value, type) and issubclass(value, Writer)
            if value.__module__ == module.name
        ]
    return found


def default_options(of: Sequence[type[Writer]] = ()) -> argparse.Namespace:
    """The options of these writers, or of all, when no flag is given."""
    parser = argparse.ArgumentParser()
    for writer in of or all_writers():
        writer.add_arguments(parser)
    return parser.parse_args([])
