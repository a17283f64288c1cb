"""`--detections`: stored boxes as the detector, and what stands in for their footage."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from steadytrack.errors import InputError
from steadytrack.formats.mot_files import read_camera_motion, read_detections
from steadytrack.formats.sequences import MOTSequence
from steadytrack.media.blank import BlankFootage
from steadytrack.media.frames import Source
from steadytrack.media.sources import open_source
from steadytrack.runtimes.stored import StoredDetector
from steadytrack.structures.box_table import BoxTable
from steadytrack.structures.frames import DEFAULT_FRAME_RATE

_MOST_CLASSES = 100_000


def open_stored(
    path: Path,
    motion_path: Path | None,
    footage: str | None,
    classes: Sequence[str] | None,
    frame_rate: float | None,
) -> tuple[StoredDetector, Source]:
    """With no footage, a sequence's `det/det.txt` takes that sequence's name and frame rate."""
    table = read_detections(path)
    if len(table) and not 0 <= table.scores.min() <= table.scores.max() <= 1:
        raise InputError(f"{path}: the scores in column 7 must be from 0 to 1")
    motion = read_camera_motion(motion_path) if motion_path else None
    detector = StoredDetector(table, _class_names(path, table, classes), motion)

    sequence = MOTSequence(path.absolute().parent.parent)
    is_without_frames = (
        footage and Path(footage).absolute() == sequence.root and not sequence.images
    )
    if footage and not is_without_frames:
        source = open_source(footage, frame_rate)
        _require_frames(path, table, source)
        return detector, source
    name, own_rate = path.stem.removesuffix(".det"), DEFAULT_FRAME_RATE
    if sequence.detections_path == path.absolute():
        name, own_rate = sequence.name, sequence.frame_rate
    numbers = np.unique(table.frames).tolist()
    return detector, BlankFootage(name, path, numbers, frame_rate or own_rate)


def _class_names(path: Path, table: BoxTable, names: Sequence[str] | None) -> Sequence[str]:
    """The file numbers its classes, and does not name them."""
    count = int(table.classes.max(initial=1))
    if count > _MOST_CLASSES:
        raise InputError(f"{path}: class {count} is over the limit of {_MOST_CLASSES:,}")
    if not names or list(names) == ["all"]:
        return [f"class{number + 1}" for number in range(count)] if count > 1 else ["person"]
    if len(set(names)) < max(count, len(names)):
        raise InputError(
            f"{path} has classes up to {count}; with --detections, --classes names each, in order"
        )
    return names


def _require_frames(path: Path, table: BoxTable, source: Source) -> None:
    if source.is_live:
        raise InputError("--detections needs a recording, not a camera or a stream")
    if len(table) and not 1 <= table.frames[0] <= table.frames[-1] <= (source.length or math.inf):
        raise InputError(
            f"{path} has frames {table.frames[0]} to {table.frames[-1]}, but those of "
            f"{source.name} run from 1 to {source.length or 'its end'}"
        )
