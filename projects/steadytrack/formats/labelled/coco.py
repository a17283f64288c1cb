"""COCO JSON, as COCO, CVAT, Roboflow, Label Studio and FiftyOne lay it out."""

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from steadytrack.errors import InputError
from steadytrack.formats.labelled.geometry import add_at_true_size, around_points, around_turned
from steadytrack.formats.labelled.locating import locate_pictures
from steadytrack.formats.labelled.sets import (
    TRAIN,
    Box,
    Corners,
    LabelledSet,
    Picture,
    part_named_in,
)
from steadytrack.system.text import read_text

_SECTIONS = ("images", "annotations", "categories")


def coco_files(folder: Path) -> list[Path]:
    """The label files of a folder, in it or one level down."""
    found = [*sorted(folder.glob("[!.]*.json")), *sorted(folder.glob("[!.]*/[!.]*.json"))]
    # COCO keeps captions and keypoints of the same pictures beside its boxes.
    instances = [path for path in found if path.name.startswith("instances_")]
    return instances or [path for path in found if '"annotations"' in read_text(path)]


def read_coco(files: Sequence[Path], given: Path) -> LabelledSet:
    """The set in `files`, which were found at `given`. Of several, each one's name is its part."""
    found = LabelledSet(given, "COCO")
    for file in files:
        named = part_named_in(file.stem) or part_named_in(file.parent.name)
        part = named if named and len(files) > 1 else TRAIN
        try:
            _add_file(found, file, part)
        except InputError:
            raise
        except KeyError as error:
            raise InputError(f"{file}: an entry has no {error}") from None
        except (AttributeError, TypeError, ValueError, OverflowError) as error:
            raise InputError(f"{file}: an entry is not in COCO's form ({error})") from None
    return found


def _add_file(found: LabelledSet, file: Path, part: str) -> None:
    content = _load(file)
    names = {
        _id(one["id"]): "" if one["name"] is None else str(one["name"])
        for one in content["categories"]
    }
    found.class_keys += names.values()
    images = {_id(image["id"]): image for image in content["images"]}
    if len(images) < len(content["images"]):
        raise InputError(f"{file}: two images have the same id")
    boxes = defaultdict(list)
    for number, annotation in enumerate(content["annotations"], start=1):
        where = f"{file}, annotation {number}"
        image, category = _id(annotation["image_id"]), _id(annotation["category_id"])
        if image not in images:
            raise InputError(f"{where}: no image has the id {image}")
        if category not in names:
            raise InputError(f"{where}: no category has the id {category}")
        if corners := _corners(annotation, where):
            ignored = any(int(annotation.get(flag) or 0) for flag in ("iscrowd", "ignore"))
            boxes[image].append(Box(corners, names[category], ignored))
        else:
            found.remarks["annotations skipped for having no box"] += 1

    ordered = sorted(images, key=lambda image: int(images[image].get("frame_id") or 0))
    file_names = [images[image]["file_name"] for image in ordered]
    footage = found.path.absolute().with_suffix("")
    paths = locate_pictures(file_names, _picture_folders(file), file, footage)
    pictures = []
    for image, path in zip(ordered, paths, strict=True):
        width, height = (round(float(images[image].get(side) or 0)) for side in ("width", "height"))
        video = f"{file} {images[image]['video_id']}" if "video_id" in images[image] else ""
        pictures.append(Picture(path, (width, height), boxes[image], part, video))
    add_at_true_size(found, pictures, file)


def _load(file: Path) -> dict[str, Any]:
    try:
        content = json.loads(read_text(file))
    except json.JSONDecodeError as error:
        raise InputError(f"{file}, line {error.lineno}: not JSON ({error.msg})") from None
    for section in _SECTIONS:
        if not isinstance(content, dict) or not isinstance(content.get(section), list):
            raise InputError(f"{file}: not COCO labels, since it has no list of {section}")
    return content


def _id(value: object) -> str:
    """Converters write one id as 7, 7.0 or "7"."""
    return str(value).removesuffix(".0")


def _corners(annotation: dict, where: str) -> Corners | None:
    if not annotation.get("bbox"):
        polygons = annotation.get("segmentation")
        points = [float(x) for one in polygons for x in one] if isinstance(polygons, list) else []
        return around_points(points) if points else None
    try:
        numbers = [float(number) for number in annotation["bbox"]]
    except (TypeError, ValueError):
        numbers = []
    if len(numbers) != 4 or not all(map(math.isfinite, numbers)):
        raise InputError(f"{where}: its bbox is not four finite numbers")
    left, top, width, height = numbers
    # A box that was dragged up or to the left has a negative side.
    corners = around_points([left, top, left + width, top + height])
    attributes = annotation.get("attributes")
    degrees = attributes.get("rotation") if isinstance(attributes, dict) else 0
    return around_turned(corners, float(degrees or 0))


def _picture_folders(file: Path) -> list[Path]:
    here = file.absolute().parent
    subsets = dict.fromkeys([file.stem, file.stem.removeprefix("instances_")])
    above = [here.parent] if here.name.lower() in ("annotations", "labels") else []
    folders = []
    for top in (here, *above):
        folders += [parent / subset for parent in (top, top / "images") for subset in subsets]
    for top in (here, *above):
        folders += [top, top / "images", top / "data"]
    return folders
