"""A MOTChallenge sequence, and what belongs to it."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from steadytrack.errors import InputError
from steadytrack.formats.mot_files import read_labels
from steadytrack.formats.splits import split_frames
from steadytrack.media.folders import SequenceFolder
from steadytrack.structures.box_table import BoxTable

DEFAULT_CLASSES = ("person",)

_PUBLIC_DETECTOR = re.compile(r"-(DPM|FRCNN|SDP)$")


def scene_name(sequence_name: str) -> str:
    """MOT17 holds each scene three times, once for each public detector."""
    return _PUBLIC_DETECTOR.sub("", sequence_name)


@dataclass(frozen=True)
class MOTSequence(SequenceFolder):
    """A sequence with its labels and detections. Each is optional, and read on first use."""

    is_excerpt: ClassVar[bool] = False  # whether the footage may go on beyond `frame_numbers`

    @property
    def labels_path(self) -> Path:
        return self.root / "gt" / "gt.txt"

    @property
    def has_labels(self) -> bool:
        return self.labels_path.is_file()

    @property
    def detections_path(self) -> Path:
        return self.root / "det" / "det.txt"

    @property
    def camera_motion_path(self) -> Path:
        return self.root / "camera_motion.txt"

    @property
    def footage(self) -> Path | None:
        """The video or folder that holds the frames, if there is one."""
        return self.root if self.images else None

    @cached_property
    def labels(self) -> BoxTable:
        return read_labels(self.labels_path)

    @cached_property
    def frame_numbers(self) -> range:
        """The number that the labels give to each frame."""
        length = self.stated_length
        if not self.has_labels or not len(self.labels):
            return range(1, length + 1)
        first, last = int(self.labels.frames[0]), int(self.labels.frames[-1])
        if not length:
            return range(min(first, 1), last + 1)
        stem = self.images[0].stem if self.images else ""
        from_file_names = [int(stem)] if stem.isdecimal() and int(stem) > 1 else []
        for start in (*from_file_names, 1, 0):
            if start <= first and last < start + length:
                return range(start, start + length)
        if last - first + 1 == length:
            return range(first, last + 1)
        raise InputError(
            f"{self.labels_path}: frames {first} to {last} do not fit a sequence of {length} frames"
        )

    @property
    def first_number(self) -> int:
        """The number that the labels give to the footage's first frame, which `track` calls 1."""
        return self.frame_numbers.start

    def split(self, split: str, frame_step: int = 1) -> range:
        """Positions, from 0, of every `frame_step`-th frame of a split."""
        return split_frames(len(self.frame_numbers), split)[::frame_step]

    def labels_at(self, positions: range) -> BoxTable:
        """The labels of those frames, numbered from 1."""
        numbers = self.frame_numbers[positions.start : positions.stop : positions.step]
        return self.labels.renumbered(numbers)


def require_distinct_names(names: Iterable[str]) -> None:
    """Results are filed by the name of their sequence or video, so no two may share one."""
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"two inputs are named {repeated[0]}; rename one, or take them in turn")
