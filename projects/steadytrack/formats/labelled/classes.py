"""Matches the classes of data sets by name."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

from steadytrack.errors import InputError
from steadytrack.formats.labelled.sets import ClassKey, LabelledSet

PERSON = "person"
_OTHER_WORDS = dict.fromkeys(("pedestrian", "pedestrians", "people", "persons"), PERSON)


def plain_name(name: str) -> str:
    """The word under which two sets' or models' names are the same class."""
    return _OTHER_WORDS.get(_spelling(name), _spelling(name))


@cache
def _spelling(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", _tidy(name)).strip().casefold()


def _tidy(name: str) -> str:
    """On one line, and in the form that a keyboard types."""
    letters = unicodedata.normalize("NFKC", name)
    return " ".join("".join(one if one.isprintable() else " " for one in letters).split())


def distinct_names(names: Sequence[str]) -> tuple[str, ...]:
    """Each class once, under its first spelling."""
    first: dict[str, str] = {}
    for name in names:
        first.setdefault(_spelling(name), _tidy(name))
    return tuple(first.values())


def labelled_keys(found: LabelledSet) -> list[ClassKey]:
    """The classes that have a box, in their declared order.

    A class that is only declared may never have been looked for: Roboflow declares the project's
    name as one, and a part cut from COCO keeps all eighty.
    """
    used = dict.fromkeys(b.class_key for one in found.pictures for b in one.boxes if not b.ignored)
    return [key for key in dict.fromkeys([*found.class_keys, *used]) if key in used]


def class_names_of(sets: Sequence[LabelledSet], even_unused: bool = False) -> tuple[str, ...]:
    """Every class that the sets label, or `even_unused` ones, in the order in which they come.

    Names that one set tells apart stay apart, as VisDrone's `pedestrian` and `people` do.
    """
    names: list[str] = []
    for found in sets:
        keys = [*(found.class_keys if even_unused else ()), *labelled_keys(found)]
        if any(isinstance(key, int) for key in keys):
            raise InputError(
                f"{found.path}: its classes have numbers but no names; give the names in that "
                "order, with --classes or in the dataset's metainfo"
            )
        own = distinct_names([key for key in keys if isinstance(key, str)])
        if "" in own:
            raise InputError(f"{found.path}: a class has an empty name")
        names += [name for name in own if _place_of(name, names) is None]
        if None in keys and _place_of(PERSON, names) is None:
            names.append(PERSON)
    return tuple(names)


def label_indices(found: LabelledSet, classes: Sequence[str]) -> dict[ClassKey, int]:
    """The place in `classes` of each class that the set labels; others are left out.

    Classes that have only numbers are `classes` in order. A sequence's only class is people, or
    the first of `classes` if people are not among them.
    """

    def place(key: ClassKey) -> int | None:
        if key is None:
            return _place_of(PERSON, classes) or 0
        if isinstance(key, int):
            return key if key < len(classes) else None
        return _place_of(key, classes)

    keys = labelled_keys(found)
    labelled = {place(key) for key in keys} - {None}
    if not labelled:
        own = ", ".join(PERSON if key is None else str(key) for key in keys)
        raise InputError(f"{found.path} labels {own}, and not {' or '.join(classes)}")
    # An ignore region may spell its class in another way than the boxes do.
    places = {key: place(key) for key in (*keys, PERSON, *found.class_keys)}
    return {key: at for key, at in places.items() if at is not None and at in labelled}


def _place_of(name: str, classes: Sequence[str]) -> int | None:
    for form in (_spelling, plain_name):
        if form(name) in (forms := [form(one) for one in classes]):
            return forms.index(form(name))
    return None
