"""Where a YOLO data set keeps its class names, its pictures and their label files."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from steadytrack.errors import InputError
from steadytrack.formats.labelled.locating import locate_pictures, written_path
from steadytrack.formats.labelled.sets import TEST, TRAIN, part_named_in
from steadytrack.media.folders import IMAGE_SUFFIXES, visible_files
from steadytrack.system.claims import RECORDS, written_in
from steadytrack.system.text import read_text

YAML_SUFFIXES = frozenset({".yaml", ".yml"})
_NAME_FILES = ("classes.txt", "obj.names", "classes.names", "_darknet.labels")


class Layout(NamedTuple):
    """`parts` gives each picture's part. `names` is empty if the classes have only numbers.

    `folders` are those whose pictures were all taken, so that no label file of theirs is spare.
    """

    names: dict[int, str]
    parts: dict[Path, str]
    folders: list[Path]
    has_keypoints: bool = False


def description_in(folder: Path) -> Path | None:
    """The folder's data.yaml, under any name."""
    found = [path for path in visible_files(folder, YAML_SUFFIXES) if "names" in read_text(path)]
    found = [path for path in found if path.stem == "data"] or found
    if len(found) > 1:
        raise InputError(f"{folder} has both {found[0].name} and {found[1].name}; name one")
    return found[0] if found else None


def label_folder(pictures: Path) -> Path:
    """`labels` in place of the last `images` in the path, if that exists; else the same folder."""
    for parent in (pictures, *pictures.parents):
        if parent.name.lower() == "images":
            twins = (parent.with_name(name) for name in ("labels", "Labels"))
            below = pictures.relative_to(parent)
            return next((twin / below for twin in twins if (twin / below).is_dir()), pictures)
    return pictures


def layout_of_folder(root: Path) -> Layout:
    """For a folder with no data.yaml. The names of its subfolders tell the parts."""
    folders = list(_picture_folders(root))
    parts = {
        picture: part_named_in(str(folder.relative_to(root))) or TRAIN
        for folder in folders
        for picture in visible_files(folder, IMAGE_SUFFIXES)
    }
    places = [root, root / "labels", *folders, *map(label_folder, folders)]
    if root.parent.name.lower() == "images":
        places.append(root.parents[1])
    name_files = (place / name for place in places for name in _NAME_FILES)
    name_file = next(filter(Path.is_file, name_files), None)
    if name_file is None:
        return Layout(_names_of_whole_set(root), parts, folders)
    return Layout(dict(enumerate(read_text(name_file).rstrip().splitlines())), parts, folders)


def _names_of_whole_set(folder: Path) -> dict[int, str]:
    """For one part, such as `valid` or `images/val`, from the data.yaml above it."""
    for _ in range(2):
        if folder.name.lower() != "images" and not part_named_in(folder.name):
            break
        folder = folder.parent
        if (file := folder / "data.yaml").is_file():
            return _class_names(_load(file), file)
    return {}


def layout_of_description(file: Path) -> Layout:
    content = _load(file)
    roots = [file.parent]
    if content.get("path"):
        roots.insert(0, file.parent / written_path(content["path"]))
    layout = Layout(_class_names(content, file), {}, [], "kpt_shape" in content)
    # CVAT names the keys after a task's subsets: Train, Validation, default.
    keys = {key: part_named_in(key) or (TRAIN if key == "default" else None) for key in content}
    entries = [
        (part, entry)
        for key, part in keys.items()
        for entry in (content[key] if isinstance(content[key], list) else [content[key]])
        if part and entry and isinstance(entry, str)
    ]
    if not entries:
        return layout_of_folder(file.parent)._replace(names=layout.names)
    # A picture in two parts is a training picture, and so is never scored.
    for part, entry in sorted(entries, key=lambda one: (one[0] != TRAIN, one[0] == TEST)):
        place = _resolve(entry, roots)
        if place is None and part == TRAIN:
            raise InputError(f"{file}: its training pictures, {entry}, are not there")
        if place is None:  # Roboflow lists all three parts, whichever it exports.
            continue
        for picture in _pictures_at(place, roots, layout):
            layout.parts.setdefault(picture, part)
    return layout


def _pictures_at(place: Path, roots: list[Path], layout: Layout) -> list[Path]:
    if place.is_file():
        listed = [line for line in read_text(place).split("\n") if line.strip()]
        return locate_pictures(listed, [place.parent, *roots], place, place.with_suffix(""))
    folders = list(_picture_folders(place))
    layout.folders.extend(folders)
    return [picture for folder in folders for picture in visible_files(folder, IMAGE_SUFFIXES)]


def _load(file: Path) -> dict[str, Any]:
    # YAML forbids the tabs and no-break spaces that editors and web pages leave.
    text = read_text(file).expandtabs().replace("\xa0", " ")
    try:
        # This loader leaves every value as text, so that a class may be called "no" or "007".
        content = yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise InputError(f"{file}: not YAML ({' '.join(str(error).split())})") from None
    if not isinstance(content, dict) or not isinstance(content.get("path", ""), str):
        raise InputError(f"{file}: not a YOLO data.yaml, which has names, train and val")
    return content


def _class_names(content: dict[str, Any], file: Path) -> dict[int, str]:
    names = content.get("names")
    if isinstance(names, list):
        names = {str(number): name for number, name in enumerate(names)}
    if not isinstance(names, dict) or not all(
        number.isdecimal() and isinstance(name, str) for number, name in names.items()
    ):
        raise InputError(f"{file}: names must list the classes, or give each number its name")
    return dict(sorted((int(number), name) for number, name in names.items()))


def _resolve(entry: str, roots: list[Path]) -> Path | None:
    """Roboflow writes `../train/images` for `train/images`, and absolute paths go stale."""
    parts = written_path(entry).parts
    tails = [parts[dropped:] for dropped in range(len(parts) or 1)]
    # A bare `images` holds every part, so it stands for no entry but itself.
    tails = [tail for tail in tails if tail == parts or tail != ("images",)]
    if parts[:1] == ("..",):
        tails.insert(0, parts[1:])
    places = (root.joinpath(*tail) for tail in tails for root in roots)
    return next((Path(os.path.normpath(place)) for place in places if place.exists()), None)


def _picture_folders(root: Path) -> Iterator[Path]:
    for folder, subfolders, files in os.walk(root, followlinks=True):
        if RECORDS in subfolders:  # A run's output may lie among the data.
            ours = written_in(Path(folder))
            subfolders[:], files = list(set(subfolders) - ours), list(set(files) - ours)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith((".", "__")))
        if any(Path(name).suffix.lower() in IMAGE_SUFFIXES for name in files):
            yield Path(folder)
