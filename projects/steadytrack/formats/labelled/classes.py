"""Matches the classes of data sets by name."""

import re
import unicodedata
from collections.abc import Sequence

from steadytrack.errors import InputError
from steadytrack.formats.labelled.sets import ClassKey, LabelledSet

PERSON = "person"
_OTHER_WORDS = dict.fromkeys(("pedestrian", "pedestrians", "people", "persons"), PERSON)


def plain_name(name: str) -> str:
    """The spelling under which two names are the same class."""
    plain = re.sub(r"[\s_-]+", " ", _tidy(name)).strip().casefold()
    return _OTHER_WORDS.get(plain, plain)


def _tidy(name: str) -> str:
    """On one line, and in the form that a keyboard types."""
    letters = unicodedata.normalize("NFKC", name)
    return " ".join("".join(one if one.isprintable() else " " for one in letters).split())


def distinct_names(names: Sequence[str]) -> tuple[str, ...]:
    """Each class once, under its first spelling."""
    first: dict[str, str] = {}
    for name in names:
        first.setdefault(plain_name(name), _tidy(name))
    return tuple(first.values())


def labelled_keys(found: LabelledSet) -> list[ClassKey]:
    """The classes that have a box, in their declared order.

    A class that is only declared may never have been looked for: Roboflow declares the project's
    name as one, and a part cut from COCO keeps all eighty.
    """
    used = dict.fromkeys(b.class_key for one in found.pictures for b in one.boxes if not b.ignored)
    return [key for key in dict.fromkeys([*found.class_keys, *used]) if key in used]


def class_names_of(sets: Sequence[LabelledSet]) -> tuple[str, ...]:
    """Every class that the sets label, in the order in which they come."""
    names = []
    for found in sets:
        for key in labelled_keys(found):
            if isinstance(key, str) and not _tidy(key):
                raise InputError(f"{found.path}: a class that has boxes has an empty name")
            if isinstance(key, int):
                raise InputError(
                    f"{found.path}: its classes have numbers but no names; give the names in that "
                    "order, with --classes or in the dataset's metainfo"
                )
            names.append(PERSON if key is None else key)
    return distinct_names(names)


def label_indices(found: LabelledSet, classes: Sequence[str]) -> dict[ClassKey, int]:
    """The place in `classes` of each class that the set labels; others are left out.

    Classes that have only numbers are `classes` in order. A sequence's only class is people, or
    the first of `classes` if people are not among them.
    """
    places = {plain_name(name): place for place, name in enumerate(classes)}
    indices: dict[ClassKey, int] = {}
    for key in labelled_keys(found):
        if key is None:
            indices[key] = places.get(PERSON, 0)
        elif isinstance(key, int):
            if key < len(classes):
                indices[key] = key
        elif plain_name(key) in places:
            indices[key] = places[plain_name(key)]
    if not indices:
        own = ", ".join(PERSON if key is None else str(key) for key in labelled_keys(found))
        raise InputError(f"{found.path} labels {own}, and not {' or '.join(classes)}")
    # An ignore region may spell its class in another way than the boxes do.
    return indices | {
        key: places[plain_name(key)]
        for key in (PERSON, *found.class_keys)
        if isinstance(key, str) and places.get(plain_name(key)) in indices.values()
    }
