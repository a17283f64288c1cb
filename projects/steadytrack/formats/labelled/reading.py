"""Tells which kind of data set a path holds, and reads it."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from steadytrack.errors import InputError
from steadytrack.formats import cvat_archive
from steadytrack.formats.finding import sequence_paths
from steadytrack.formats.labelled import cvat_xml
from steadytrack.formats.labelled.classes import labelled_keys
from steadytrack.formats.labelled.coco import coco_files, read_coco
from steadytrack.formats.labelled.mot import read_sequences
from steadytrack.formats.labelled.sets import LabelledSet
from steadytrack.formats.labelled.yolo import read_yolo
from steadytrack.formats.labelled.yolo_layout import YAML_SUFFIXES, description_in
from steadytrack.media.folders import is_sequence
from steadytrack.system.files import cache_entry, file_identity, replacing

_already_read: ContextVar[dict[Path, LabelledSet]] = ContextVar("already_read")


@contextmanager
def reading_once() -> Iterator[None]:
    """Within this block, a set that is asked for again is not read again."""
    token = _already_read.set({})
    try:
        yield
    finally:
        _already_read.reset(token)


def read_labelled(path: str | Path) -> LabelledSet:
    """A COCO JSON file, a data.yaml, CVAT's XML, or a folder or zip archive of any known kind."""
    path, known = Path(path), _already_read.get({})
    if path.absolute() not in known:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        found = _read(path, path)
        if not labelled_keys(found):
            reasons = "".join(f"; {count} {what}" for what, count in (+found.remarks).items())
            raise InputError(f"{path}: no box to learn from{reasons}")
        known[path.absolute()] = found
    return known[path.absolute()]


def _read(place: Path, given: Path) -> LabelledSet:
    if place.is_dir():
        return _read_folder(place, given)
    suffix = place.suffix.lower()
    if suffix == ".zip" and cvat_archive.is_archive(place):
        return read_sequences(place, given)
    if suffix == ".zip":
        return _read_folder(_unpacked(place), given)
    if suffix == ".json":
        return read_coco([place], given)
    if suffix == ".xml":
        return cvat_xml.read_cvat_xml(place, given)
    if suffix in YAML_SUFFIXES:
        return read_yolo(place, given)
    raise InputError(f"{given}: labels come as a folder, or a .json, .yaml, .xml or .zip file")


def _read_folder(folder: Path, given: Path) -> LabelledSet:
    train = folder / "train"
    if is_sequence(folder) or sequence_paths(folder) or (train.is_dir() and sequence_paths(train)):
        return read_sequences(folder, given)
    if description_in(folder):
        return read_yolo(folder, given)
    if (folder / cvat_xml.FILE_NAME).is_file():
        return cvat_xml.read_cvat_xml(folder / cvat_xml.FILE_NAME, given)
    inside = [path for path in folder.iterdir() if not path.name.startswith((".", "__"))]
    if len(inside) == 1 and inside[0].is_dir():  # Zipping a folder wraps it in another.
        return _read_folder(inside[0], given)
    if files := coco_files(folder):
        return read_coco(files, given)
    return read_yolo(folder, given)


def _unpacked(archive: Path) -> Path:
    """The archive's files in the cache. Ranks may unpack it at the same time."""
    folder = cache_entry("labels", file_identity(archive))
    with cvat_archive.opened(archive) as root:
        assert isinstance(root, zipfile.Path)
        for member in root.root.infolist():
            # Windows' own zip tools have written backslashes.
            target = (folder / member.filename.replace("\\", "/")).resolve()
            if not target.is_relative_to(folder.resolve()):
                raise InputError(f"{archive}: {member.filename} would lie outside the archive")
            if not member.filename.endswith(("/", "\\")) and not target.exists():
                with replacing(target) as scratch:
                    scratch.write_bytes(root.root.read(member))
    folder.mkdir(parents=True, exist_ok=True)
    return folder
