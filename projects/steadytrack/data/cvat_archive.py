"""CVAT's MOT 1.1 archive: `gt/gt.txt`, with the names of its classes in `gt/labels.txt`."""

import zipfile
from collections.abc import Sequence
from pathlib import Path

from steadytrack.data.box_table import BoxTable
from steadytrack.data.mot_files import format_labels
from steadytrack.files import replacing

BOXES, CLASS_NAMES = "gt/gt.txt", "gt/labels.txt"


def write_archive(path: Path, tracks: BoxTable, class_names: Sequence[str]) -> None:
    """Write tracks, whose frames and classes count from 1, as labels to be corrected."""
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(BOXES, format_labels(tracks))
        archive.writestr(CLASS_NAMES, "\n".join(class_names))
