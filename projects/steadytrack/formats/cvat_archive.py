"""CVAT's MOT 1.1 archive: `gt/gt.txt`, with the names of its classes in `gt/labels.txt`."""

import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from steadytrack.errors import InputError
from steadytrack.formats.mot_files import DISTRACTORS, as_boxes, format_labels
from steadytrack.formats.number_table import read_numbers
from steadytrack.structures.box_table import BoxTable
from steadytrack.system.files import replacing
from steadytrack.system.text import read_text

_BOXES, _CLASS_NAMES = "gt/gt.txt", "gt/labels.txt"
_NO_TRACK, _NOT_WANTED = -1, 0


def write_archive(path: Path, tracks: BoxTable, class_names: Sequence[str]) -> None:
    """Write tracks, whose frames and classes count from 1, as labels to be corrected."""
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(_BOXES, format_labels(replace(tracks, scores=np.ones(len(tracks)))))
        archive.writestr(_CLASS_NAMES, "\n".join(class_names))


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def is_archive(path: Path) -> bool:
    """Whether `path` is such an archive, zipped or unpacked."""
    with opened(path) as root:
        return (root / _BOXES).exists() and (root / _CLASS_NAMES).exists()


@contextmanager
def opened(path: Path) -> Iterator[Path | zipfile.Path]:
    """The top folder of an archive, zipped or unpacked."""
    if not is_zip(path):
        yield path
        return
    try:
        with zipfile.ZipFile(path) as archive:
            yield zipfile.Path(archive)
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:  # The last is for a password.
        raise InputError(f"{path}: not a readable zip archive ({error})") from None


def archive_class_names(path: Path) -> list[str]:
    """The names of the archive's classes, in its own order."""
    if not is_archive(path):
        raise InputError(f"{path} lacks {_BOXES} or {_CLASS_NAMES}; export it from CVAT as MOT 1.1")
    with opened(path) as root:
        return [name.strip() for name in read_text(root / _CLASS_NAMES).rstrip().split("\n")]


def read_archive(path: Path, class_names: Sequence[str], with_ids: bool = True) -> BoxTable:
    """The labels, with classes numbered as in `class_names` whatever their order in CVAT.

    Without ids, each is -1, and boxes that were drawn as shapes are as good as those of tracks.
    """
    names = archive_class_names(path)
    with opened(path) as root:
        table = read_numbers(root / _BOXES, min_columns=8)
    numbers = _class_numbers(names, class_names)
    if not np.isin(numbers, range(1, len(class_names) + 1)).any():
        raise InputError(
            f"{path} has the classes {', '.join(names)}, and not {' or '.join(class_names)}; "
            "name yours with --classes, or in the dataset's metainfo"
        )
    ids, flags, classes = (table.values[:, column] for column in (1, 6, 7))
    unnamed = ~np.isin(classes, range(1, len(names) + 1))
    table.refuse(unnamed, f"the class is not one of the {len(names)} in {_CLASS_NAMES}")
    classes[:] = numbers[classes.astype(int) - 1]
    if not with_ids:
        return as_boxes(table, with_ids=False)
    shapes, wanted = ids == _NO_TRACK, (classes >= 1) & (classes <= len(class_names))
    cause = "this box is a shape, which has no id; in CVAT, merge it into a track or draw it as one"
    table.refuse(shapes & wanted & (flags != 0), cause)
    ids[shapes] -= np.arange(shapes.sum())  # A frame may hold several.
    return as_boxes(table, with_ids=True)


def _class_numbers(names: Sequence[str], wanted: Sequence[str]) -> np.ndarray:
    def plain(name: str) -> str:
        return name.strip().casefold().replace("_", " ").replace("pedestrian", "person")

    numbers = {plain(name): number for number, name in enumerate(wanted, start=1)}
    if len(wanted) == 1:
        numbers = DISTRACTORS | numbers
    return np.array([numbers.get(plain(name), _NOT_WANTED) for name in names])
