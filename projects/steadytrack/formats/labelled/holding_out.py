"""Sets pictures aside for validation, so that none has a near copy in training."""

import itertools
import random
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from steadytrack.formats.labelled.sets import TRAIN, VAL, LabelledSet, Picture, part_named_in

_SHARE, _MOST_HELD_OUT = 0.1, 500
_GAP_SHARE, _LONGEST_GAP = 0.04, 30  # left out on each side of a block of time
_ATTEMPTS = 10

# Roboflow adds a hash to each augmented copy of a picture, and Label Studio to each upload.
_EXPORTERS_MARKS = re.compile(r"(_[a-z]+)?\.rf\.[0-9a-z]+$|^[0-9a-f]{8}-")
_FROM_VIDEO = re.compile(r"frame|[_.](mp4|mov|avi|mkv)")

# The copies of one picture; and the pictures of one camera or video, in order of time.
Shot = list[Picture]
Series = list[Shot]


class Division(NamedTuple):
    """`how` says, in words, which pictures are held out."""

    fit: list[Picture]
    held_out: list[Picture]
    how: str


_divisions: WeakKeyDictionary[LabelledSet, Division] = WeakKeyDictionary()


def divide(found: LabelledSet) -> Division:
    """A set's own validation part, or else a tenth of it. The result depends on the set alone."""
    if found not in _divisions:
        _divisions[found] = _divide(found)
    return _divisions[found]


def _divide(found: LabelledSet) -> Division:
    train, val = ([p for p in found.pictures if p.part == part] for part in (TRAIN, VAL))
    series = _series(train + val)
    if train and _boxes_by_class(val) and not _are_interleaved(series):
        return Division(train, val, "its own validation part")
    attempts = (_divided(series, attempt) for attempt in range(_ATTEMPTS))
    best = max(attempts, key=_classes_on_both_sides)
    if train and val:
        return best._replace(how=f"{best.how}, as its own validation part cannot serve")
    return best


def _place(picture: Picture) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """The series of a loose picture, which is its name without the numbers, and those numbers."""
    name = _EXPORTERS_MARKS.sub("", picture.path.stem.lower())
    folders = [part for part in picture.path.parts[:-1] if not part_named_in(part)]
    numbers = tuple(int(number) for number in re.findall(r"\d+", name))
    return (*folders, re.sub(r"\d+", "0", name)), numbers


def _series(pictures: Sequence[Picture]) -> list[Series]:
    shots: dict[tuple, dict[tuple, Shot]] = defaultdict(lambda: defaultdict(list))
    for position, picture in enumerate(pictures):
        name, time = ((picture.video,), (position,)) if picture.video else _place(picture)
        shots[name][time].append(picture)
    return [[one[time] for time in sorted(one)] for one in shots.values()]


def _are_interleaved(series: Sequence[Series]) -> bool:
    """Whether the frames of a video were dealt at random to the parts, as Roboflow deals them."""
    neighbours = val_shots = 0
    for one in series:
        parts = [{picture.part for picture in shot} for shot in one]
        val_shots += sum(VAL in part for part in parts)
        # If both parts have a frame of one number, they are different videos.
        if _FROM_VIDEO.search(one[0][0].path.stem.lower()) and max(map(len, parts)) == 1:
            changes = sum(before != after for before, after in itertools.pairwise(parts))
            neighbours += changes if changes > 2 else 0
    return neighbours > val_shots / 2


def _divided(series: Sequence[Series], attempt: int) -> Division:
    """Short series are held out whole. A long one gives a block, the last at the first attempt."""
    total = sum(map(len, series))
    share = min(_SHARE, _MOST_HELD_OUT / max(total, 1))
    longest_whole = max(1.5 * share * total, 1)
    short = [one for one in series if len(one) <= longest_whole]
    long = [one for one in series if len(one) > longest_whole]
    fit: list[Shot] = []
    held_out: list[Shot] = []

    random.Random(attempt).shuffle(short)
    wanted = share * sum(map(len, short))
    for one in short:
        is_first_of_several = not held_out and not long and len(short) > 1
        has_room = len(held_out) + len(one) / 2 <= wanted
        (held_out if has_room or is_first_of_several else fit).extend(one)
    ways = ["whole sequences or unrelated pictures"] * bool(held_out)

    for one in long:
        length = max(round(share * len(one)), 1)
        gap = min(max(round(_GAP_SHARE * len(one)), 1), _LONGEST_GAP) if len(one) > 3 else 0
        start = (len(one) - length) * (_ATTEMPTS - 1 - attempt) // (_ATTEMPTS - 1)
        held_out += one[start : start + length]
        fit += one[: max(start - gap, 0)] + one[start + length + gap :]
    ways += ["a block of each sequence, with a gap beside it"] * bool(long)
    return Division(_flat(fit), _flat(held_out), " and ".join(ways))


def _flat(shots: Sequence[Shot]) -> list[Picture]:
    return [picture for shot in shots for picture in shot]


def _boxes_by_class(pictures: Sequence[Picture]) -> Counter:
    return Counter(box.class_key for one in pictures for box in one.boxes if not box.ignored)


def _classes_on_both_sides(division: Division) -> tuple[int, int]:
    """First that training keeps most of each class, and then that each can be scored."""
    fit, held_out = _boxes_by_class(division.fit), _boxes_by_class(division.held_out)
    return sum(fit[key] >= held_out[key] for key in fit), len(held_out)
