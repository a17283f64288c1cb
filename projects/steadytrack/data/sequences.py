"""MOTChallenge folders: finding sequences and what belongs to each."""

import configparser
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from steadytrack.data.box_table import BoxTable
from steadytrack.data.cvat_archive import is_archive, is_zip
from steadytrack.data.mot_files import read_labels
from steadytrack.data.splits import split_frames
from steadytrack.errors import InputError

IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff"})
DEFAULT_FRAME_RATE = 30.0
DEFAULT_CLASSES = ("person",)

_PUBLIC_DETECTOR = re.compile(r"-(DPM|FRCNN|SDP)$")
_MARKERS = ("seqinfo.ini", "img1", "gt/gt.txt", "det/det.txt")


def natural_order(paths: Iterable[Path]) -> list[Path]:
    """Sorted so that `2.jpg` precedes `10.jpg`."""

    def key(path: Path) -> list[int | str]:
        parts = re.split(r"(\d+)", path.name.lower())
        return [int(part) if index % 2 else part for index, part in enumerate(parts)]

    return sorted(paths, key=key)


def visible_files(folder: Path, suffixes: frozenset[str]) -> list[Path]:
    """Files of these kinds in natural order, less the hidden ones that macOS leaves about."""
    return natural_order(
        path
        for path in folder.iterdir()
        if path.suffix.lower() in suffixes and not path.name.startswith(".")
    )


def scene_name(sequence_name: str) -> str:
    """MOT17 holds each scene three times, once for each public detector."""
    return _PUBLIC_DETECTOR.sub("", sequence_name)


@dataclass(frozen=True)
class MOTSequence:
    """One sequence folder. Each part is read on first use, and each is optional."""

    root: Path

    is_excerpt: ClassVar[bool] = False  # whether the footage may go on beyond `frame_numbers`

    @property
    def name(self) -> str:
        return self.root.absolute().name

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

    @cached_property
    def images(self) -> list[Path]:
        folder = self.root / self._info.get("imdir", "img1")
        return visible_files(folder, IMAGE_SUFFIXES) if folder.is_dir() else []

    @property
    def footage(self) -> Path | None:
        """The video or folder that holds the frames, if there is one."""
        return self.root if self.images else None

    @cached_property
    def labels(self) -> BoxTable:
        return read_labels(self.labels_path)

    @property
    def frame_rate(self) -> float:
        return self._stated("framerate") or DEFAULT_FRAME_RATE

    @property
    def stated_length(self) -> int:
        """The number of frames by the images or seqinfo.ini; 0 if there are neither."""
        return len(self.images) or int(self._stated("seqlength"))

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

    @cached_property
    def _info(self) -> dict[str, str]:
        parser = configparser.ConfigParser(interpolation=None)
        try:
            parser.read(self.root / "seqinfo.ini", encoding="utf-8-sig")
        except (configparser.Error, UnicodeDecodeError) as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"{self.root / 'seqinfo.ini'}: {cause}") from None
        return {key: value for name in parser.sections() for key, value in parser[name].items()}

    def _stated(self, key: str) -> float:
        """A number from seqinfo.ini, or 0 where there is none."""
        text = self._info.get(key) or "0"
        if not re.fullmatch(r"\d{1,8}(\.\d*)?", text):
            raise InputError(f"{self.root / 'seqinfo.ini'}: {key} is {text!r}, not a usable number")
        return float(text)


def require_distinct_names(names: Iterable[str]) -> None:
    """Results are filed by the name of their sequence or video, so no two may share one."""
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"two inputs are named {repeated[0]}; rename one, or take them in turn")


def is_sequence(folder: Path) -> bool:
    return any((folder / marker).exists() for marker in _MARKERS)


def open_sequence(path: Path, class_names: Sequence[str] = DEFAULT_CLASSES) -> MOTSequence:
    """A sequence folder, or an archive from CVAT with its classes numbered as `class_names`."""
    if is_zip(path) or is_archive(path):
        from steadytrack.data.cvat_sequence import CVATSequence  # It builds on this module.

        return CVATSequence(path, tuple(class_names))
    return MOTSequence(path)


def sequence_paths(folder: Path) -> list[Path]:
    """The sequence folders and archives directly in `folder`."""
    archives = [path for path in visible_files(folder, frozenset({".zip"})) if is_archive(path)]
    # An unlabelled folder under an archive's name is that archive's footage.
    footage = {path.with_suffix("") for path in archives}
    folders = filter(is_sequence, folder.iterdir())
    own = [path for path in folders if path not in footage or MOTSequence(path).has_labels]
    return natural_order([*archives, *own])


def find_sequences(
    root: str | Path, every_copy: bool = False, class_names: Sequence[str] = DEFAULT_CLASSES
) -> list[MOTSequence]:
    """The sequences in `root`: one sequence or archive, a folder of them, or one with `train/`.

    Unless `every_copy` is set, a MOT17 scene appears once, as its FRCNN copy if there is one.
    """
    root = Path(root)
    if is_zip(root) or is_sequence(root):
        return [open_sequence(root, class_names)]
    if not root.is_dir():
        raise InputError(f"{root}: no such folder or zip archive")
    sequences = [open_sequence(path, class_names) for path in sequence_paths(root)]
    if not sequences and (root / "train").is_dir():
        return find_sequences(root / "train", every_copy, class_names)
    if not sequences:
        raise InputError(f"{root}: no sequence here; one is a folder with img1/ or gt/gt.txt")
    require_distinct_names(sequence.name for sequence in sequences)
    preferred_last = sorted(sequences, key=lambda sequence: sequence.name.endswith("-FRCNN"))
    one_of_each = {scene_name(sequence.name): sequence for sequence in preferred_last}
    return [s for s in sequences if every_copy or one_of_each[scene_name(s.name)] is s]
