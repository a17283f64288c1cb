"""Folders of pictures, loose or laid out as a MOTChallenge sequence."""

import configparser
import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from pathlib import Path

from steadytrack.errors import InputError
from steadytrack.structures.frames import DEFAULT_FRAME_RATE
from steadytrack.system.text import read_text

IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff"})
_MARKERS = ("seqinfo.ini", "img1", "gt/gt.txt", "det/det.txt")
# A point is a decimal point in a time since 1970, or if the name is nothing but that number.
# Elsewhere, as in `clip1.10.jpg`, it separates two counters.
_NUMBER = re.compile(r"(\d{9,}\.\d+|^\d+\.\d+(?=\.[a-z]+$)|\d+)")


def natural_order(paths: Iterable[Path]) -> list[Path]:
    """Sorted so that `2.jpg` precedes `10.jpg`, and the time `7.25.jpg` precedes `7.5.jpg`."""

    def key(path: Path) -> list[Decimal | str]:
        parts = _NUMBER.split(path.name.lower())
        return [Decimal(part) if index % 2 else part for index, part in enumerate(parts)]

    return sorted(paths, key=key)


def visible_files(folder: Path, suffixes: frozenset[str]) -> list[Path]:
    """Files of these kinds in natural order, less the hidden ones that macOS leaves about."""
    return natural_order(
        path
        for path in folder.iterdir()
        if path.suffix.lower() in suffixes and not path.name.startswith(".")
    )


def is_sequence(folder: Path) -> bool:
    return any((folder / marker).exists() for marker in _MARKERS)


@dataclass(frozen=True)
class SequenceFolder:
    """The pictures of a MOTChallenge sequence, and what its seqinfo.ini says of them."""

    root: Path

    @property
    def name(self) -> str:
        return self.root.absolute().name

    @cached_property
    def images(self) -> list[Path]:
        folder = self.root / self._info.get("imdir", "img1")
        return visible_files(folder, IMAGE_SUFFIXES) if folder.is_dir() else []

    @property
    def frame_rate(self) -> float:
        return self.stated_frame_rate or DEFAULT_FRAME_RATE

    @property
    def stated_frame_rate(self) -> float:
        """0 if seqinfo.ini gives none."""
        return self._stated("framerate")

    @property
    def stated_length(self) -> int:
        """The number of frames by the images or seqinfo.ini; 0 if there are neither."""
        return len(self.images) or int(self._stated("seqlength"))

    @cached_property
    def _info(self) -> dict[str, str]:
        path = self.root / "seqinfo.ini"
        parser = configparser.ConfigParser(interpolation=None)
        try:
            parser.read_string(read_text(path) if path.exists() else "")
        except configparser.Error as error:
            raise InputError(f"{path}: {str(error).splitlines()[0]}") from None
        return {key: value for name in parser.sections() for key, value in parser[name].items()}

    def _stated(self, key: str) -> float:
        """A number from seqinfo.ini, or 0 where there is none."""
        text = self._info.get(key) or "0"
        if not re.fullmatch(r"\d{1,8}(\.\d*)?", text):
            raise InputError(f"{self.root / 'seqinfo.ini'}: {key} is {text!r}, not a usable number")
        return float(text)
