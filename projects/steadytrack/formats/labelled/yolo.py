"""YOLO labels: a text file for each picture, of `class x y width height` in fractions."""

import math
import re
from functools import cache
from pathlib import Path

from steadytrack.errors import InputError
from steadytrack.formats.labelled import yolo_layout
from steadytrack.formats.labelled.geometry import around_points, scaled
from steadytrack.formats.labelled.sets import Box, Corners, LabelledSet, Picture, part_named_in
from steadytrack.formats.labelled.yolo_layout import Layout, label_folder
from steadytrack.media.folders import IMAGE_SUFFIXES, visible_files
from steadytrack.system.text import read_text

_LARGEST_FRACTION = 2.0  # A whole-body box may reach beyond its picture.
_ENOUGH_TO_JUDGE = 20  # boxes
_NOT_LABELS = re.compile(r"classes|labels|readme.*|licen[cs]e|notes", re.IGNORECASE)


def read_yolo(place: Path, given: Path) -> LabelledSet:
    """The set in a folder or its data.yaml, `place`, which was found at `given`."""
    place = place.absolute()
    description = place if place.is_file() else yolo_layout.description_in(place)
    if description:
        layout = yolo_layout.layout_of_description(description)
    else:
        layout = yolo_layout.layout_of_folder(place)
    found = LabelledSet(given, "YOLO", list(layout.names.values()))
    labels_of = cache(label_folder)
    files = {path: labels_of(path.parent) / f"{path.stem}.txt" for path in layout.parts}
    if not any(map(Path.is_file, files.values())):
        raise InputError(
            f"{given}: no pictures with labels here, in COCO, YOLO, MOTChallenge or CVAT form"
        )
    _require_pictures(layout.folders)
    fractions: list[Box] = []
    for path, file in files.items():
        if (size := found.measure(path)) is None:
            continue
        if not file.is_file():
            found.remarks["pictures with no label file, taken to show nothing"] += 1
        boxes = _read_boxes(file, layout) if file.is_file() else []
        fractions += boxes
        in_pixels = [box._replace(corners=scaled(box.corners, *size)) for box in boxes]
        found.add(Picture(path, size, in_pixels, layout.parts[path]))
    _require_centres(fractions, given)
    return found


def _read_boxes(file: Path, layout: Layout) -> list[Box]:
    boxes = []
    for line_number, line in enumerate(read_text(file).split("\n"), start=1):
        where = f"{file}, line {line_number}"
        if not (numbers := _numbers(line, where)):
            continue
        class_number, *shape = numbers
        if class_number < 0 or class_number != int(class_number):
            raise InputError(f"{where}: the class is {class_number:g}, not a number from 0")
        if layout.names and class_number not in layout.names:
            raise InputError(
                f"{where}: class {class_number:g} has no name; those that have are "
                f"{min(layout.names)} to {max(layout.names)}"
            )
        class_key = layout.names.get(int(class_number), int(class_number))
        boxes.append(Box(_corners(shape, layout.has_keypoints, where), class_key))
    return boxes


def _numbers(line: str, where: str) -> list[float]:
    line = line.partition("#")[0]
    cells = line.replace(";", " ").split()
    if len(cells) == 1:
        cells = line.replace(",", " ").split()
    try:
        # Some tools write the decimal comma of their locale.
        numbers = [float(cell.strip(",").replace(",", ".")) for cell in cells]
    except ValueError:
        numbers = [math.nan]
    if not all(map(math.isfinite, numbers)):
        raise InputError(f"{where}: {line.strip()[:60]!r} is not a row of numbers")
    return numbers


def _corners(shape: list[float], has_keypoints: bool, where: str) -> Corners:
    """A box, which a score, a track id or keypoints may follow; or the outline of an object."""
    is_outline = len(shape) >= 6 and not has_keypoints
    coordinates = shape[: len(shape) // 2 * 2] if is_outline else shape[:4]
    if len(coordinates) < 4:
        raise InputError(f"{where}: a row must have a class, x, y, width and height")
    if (largest := max(map(abs, coordinates))) > _LARGEST_FRACTION:
        raise InputError(
            f"{where}: {largest:g} is no fraction of the picture; YOLO's boxes go from 0 to 1, "
            "not in pixels or per cent"
        )
    if is_outline:
        return around_points(coordinates)
    x, y, width, height = coordinates
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def _require_centres(boxes: list[Box], given: Path) -> None:
    corners = [box.corners for box in boxes]
    # Read as a width, a right edge is always greater than the left one, read as the centre.
    could_be_corners = all(
        x2 - x1 > (x1 + x2) / 2 and y2 - y1 > (y1 + y2) / 2 for x1, y1, x2, y2 in corners
    )
    overflowing = sum(min(one) < -0.02 or max(one) > 1.02 for one in corners)
    if could_be_corners and len(boxes) >= _ENOUGH_TO_JUDGE and overflowing > len(boxes) / 5:
        raise InputError(
            f"{given}: the boxes seem to be two corners, and must be centre, width and height"
        )


def _require_pictures(folders: list[Path]) -> None:
    for folder in folders:
        pictures = {path.stem for path in visible_files(folder, IMAGE_SUFFIXES)}
        for file in visible_files(label_folder(folder), frozenset({".txt"})):
            is_list = file.stem.isalpha() and part_named_in(file.stem)
            if file.stem not in pictures and not is_list and not _NOT_LABELS.fullmatch(file.stem):
                raise InputError(f"{file}: its picture is missing from {folder}")
