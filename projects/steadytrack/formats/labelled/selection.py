"""The pictures of a data set that one split takes."""

from collections.abc import Sequence

from steadytrack.errors import InputError
from steadytrack.formats.labelled.holding_out import divide
from steadytrack.formats.labelled.sets import TEST, TRAIN, VAL, LabelledSet, Picture

ALL, FIT, HELD_OUT = "all", "fit", "held-out"
SPLITS = (TRAIN, VAL, TEST, ALL, FIT, HELD_OUT)


def select(
    found: LabelledSet, split: str, without: Sequence[LabelledSet] = (), most: int | None = None
) -> list[Picture]:
    """At most `most` pictures, evenly spaced, and none that validates in a set of `without`.

    What validates is `held-out` for the split `fit`, and `val` for any other.
    """
    pictures = _split(found, split)
    scored = HELD_OUT if split == FIT else VAL
    if taken := {one.path.resolve() for other in without for one in _split(other, scored)}:
        pictures = [one for one in pictures if one.path.resolve() not in taken]
    if most is None or len(pictures) <= most:
        return pictures
    return [pictures[step * len(pictures) // most] for step in range(most)]


def _split(found: LabelledSet, split: str) -> list[Picture]:
    if split not in SPLITS:
        raise InputError(f"unknown split {split!r}; choose from {', '.join(SPLITS)}")
    if split in (FIT, HELD_OUT):
        division = divide(found)
        return division.fit if split == FIT else division.held_out
    has_parts = len({picture.part for picture in found.pictures}) > 1
    if split == ALL or (split != TEST and not has_parts):
        return found.pictures
    return [picture for picture in found.pictures if picture.part == split]
