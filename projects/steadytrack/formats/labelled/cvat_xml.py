"""CVAT's own `annotations.xml`, for images and for video."""

import math
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from steadytrack.errors import InputError
from steadytrack.formats.labelled.geometry import add_at_true_size, around_points, around_turned
from steadytrack.formats.labelled.locating import locate_pictures, written_path
from steadytrack.formats.labelled.sets import (
    TRAIN,
    Box,
    Corners,
    LabelledSet,
    Picture,
    part_named_in,
)
from steadytrack.media.folders import IMAGE_SUFFIXES, visible_files
from steadytrack.system.text import read_text

FILE_NAME = "annotations.xml"


def read_cvat_xml(file: Path, given: Path) -> LabelledSet:
    """The set in `file`, which was found at `given`."""
    try:
        root = ElementTree.fromstring(read_text(file).lstrip())
    except ElementTree.ParseError as error:
        raise InputError(f"{file}: not XML ({error})") from None
    if root.tag != "annotations":
        raise InputError(f"{file}: not an export of CVAT for images or for video")
    declared = root.findall("meta//labels/label/name")
    found = LabelledSet(given, "CVAT", [(name.text or "").strip() for name in declared])
    if len({track.get("task_id") for track in root.findall("track")}) > 1:
        raise InputError(f"{file} has the videos of several tasks; export each, or CVAT for images")
    images = file.absolute().parent / "images"
    try:
        pictures = _frames(root, images, found) if root.findall("track") else _images(root, found)
    except KeyError as error:
        raise InputError(f"{file}: an element has no attribute {error}") from None
    except ValueError as error:
        raise InputError(f"{file}: {error}") from None
    names = [str(picture.path) for picture in pictures]
    footage = given.absolute().with_suffix("")
    paths = locate_pictures(names, [images, images.parent], file, footage)
    located = [picture._replace(path=path) for picture, path in zip(pictures, paths, strict=True)]
    add_at_true_size(found, located, file)
    return found


def _images(root: Element, found: LabelledSet) -> list[Picture]:
    pictures = []
    for image in root.findall("image"):
        shapes = (_box(shape, shape.get("label", ""), found) for shape in image)
        size = round(float(image.get("width", 0))), round(float(image.get("height", 0)))
        subset = image.get("subset", "")  # A project's export has a folder for each.
        name = Path(subset, written_path(image.attrib["name"]))
        if name.suffix.lower() not in IMAGE_SUFFIXES:  # A video's frames are listed without one.
            name = name.with_name(f"{name.name}.PNG")
        boxes = [box for box in shapes if box]
        pictures.append(Picture(name, size, boxes, part_named_in(subset) or TRAIN))
    return pictures


def _frames(root: Element, images: Path, found: LabelledSet) -> list[Picture]:
    """From the first label to the last, since nobody labels all of a long video."""
    boxes = defaultdict(list)
    for track in root.findall("track"):
        for shape in track:
            if shape.get("outside") != "1" and (box := _box(shape, track.attrib["label"], found)):
                boxes[int(shape.attrib["frame"])].append(box)
    width, height = (
        int(root.findtext(f"meta//original_size/{side}") or 0) for side in ("width", "height")
    )
    step = int((root.findtext("meta//frame_filter") or "").partition("step=")[2] or 1)
    saved = visible_files(images, IMAGE_SUFFIXES) if images.is_dir() else []
    by_stem = {path.stem: path for path in saved}
    # The pictures of a task that was made from pictures keep their own names.
    by_position = {} if any(s.startswith("frame_") for s in by_stem) else dict(enumerate(saved))
    pictures = []
    for frame in range(min(boxes, default=0), max(boxes, default=-1) + 1, step):
        stem = f"frame_{frame:06d}"
        name = by_stem.get(stem) or by_position.get(frame) or Path(f"{stem}.PNG")
        pictures.append(Picture(Path(name.name), (width, height), boxes[frame], video="video"))
    return pictures


def _box(shape: Element, label: str, found: LabelledSet) -> Box | None:
    if (corners := _corners(shape)) is None:
        found.remarks[f"shapes skipped for being a {shape.tag}"] += 1
        return None
    if not all(map(math.isfinite, corners)):
        raise ValueError(f"a {shape.tag} has a coordinate that is not a finite number")
    return Box(around_turned(corners, float(shape.get("rotation", 0))), label.strip())


def _corners(shape: Element) -> Corners | None:
    def numbers(*names: str) -> list[float]:
        return [float(shape.attrib[name]) for name in names]

    if shape.tag == "box":
        return around_points(numbers("xtl", "ytl", "xbr", "ybr"))
    if shape.tag == "polygon":
        points = shape.attrib["points"].replace(";", ",").split(",")
        return around_points([float(number) for number in points])
    if shape.tag == "mask":
        left, top, width, height = numbers("left", "top", "width", "height")
        return left, top, left + width, top + height
    if shape.tag == "ellipse":
        x, y, across, down = numbers("cx", "cy", "rx", "ry")
        return x - across, y - down, x + across, y + down
    return None
