"""What every reader of labelled pictures gives."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from steadytrack.errors import InputError
from steadytrack.media.images import image_size

TRAIN, VAL, TEST = "train", "val", "test"
_PARTS = dict(train=TRAIN, training=TRAIN, val=VAL, valid=VAL, validation=VAL, test=TEST)

Corners = tuple[float, float, float, float]
# A name; or a number from 0, in a file without names; or None for a sequence's only class.
ClassKey = str | int | None


class Box(NamedTuple):
    """`corners` are x1, y1, x2, y2 in pixels. An ignored box is neither object nor background."""

    corners: Corners
    class_key: ClassKey
    ignored: bool = False
    visibility: float = 1.0


class Picture(NamedTuple):
    """`size` is the upright (width, height). `video` names the footage, if the labels say."""

    path: Path
    size: tuple[int, int]
    boxes: list[Box]
    part: str = TRAIN
    video: str = ""


@dataclass(eq=False)
class LabelledSet:
    """The pictures of one data set. The frames of a video are in order.

    Attributes:
        class_keys: the classes that the files declare, in their order.
        remarks: how often something was skipped or assumed, by a phrase that says what and why.
    """

    path: Path
    kind: str
    class_keys: list[ClassKey] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    remarks: Counter[str] = field(default_factory=Counter)

    def measure(self, path: Path) -> tuple[int, int] | None:
        """A picture's size; None, with a remark, if it has to be skipped."""
        try:
            return image_size(path)
        except InputError:
            self.skip(path, "unreadable")
            return None

    def skip(self, path: Path, cause: str) -> None:
        """Count a picture that is left out. The first of each cause is named."""
        start = f"pictures skipped as {cause}"
        earlier = (remark for remark in self.remarks if remark.startswith(start))
        self.remarks[next(earlier, f"{start}, such as {path}")] += 1

    def add(self, picture: Picture) -> None:
        """Add a picture, less the boxes that nothing can be learnt from."""
        distinct = dict.fromkeys(picture.boxes)
        with_area = [box for box in distinct if _area(box.corners) > 0]
        inside = [box for box in with_area if share_inside(box.corners, picture.size) > 0]
        self.remarks["boxes skipped as duplicates"] += len(picture.boxes) - len(distinct)
        self.remarks["boxes skipped for having no area"] += len(distinct) - len(with_area)
        self.remarks["boxes skipped as outside their picture"] += len(with_area) - len(inside)
        self.pictures.append(picture._replace(boxes=inside))


def part_named_in(name: str) -> str | None:
    """The part that a name such as `valid`, `instances_val2017` or `obj_Train_data` stands for."""
    words = re.findall(r"[a-z]+", name.lower())
    return next((_PARTS[word] for word in reversed(words) if word in _PARTS), None)


def share_inside(corners: Corners, size: tuple[int, int]) -> float:
    left, top, right, bottom = corners
    clipped = max(left, 0), max(top, 0), min(right, size[0]), min(bottom, size[1])
    return _area(clipped) / _area(corners) if _area(corners) else 0.0


def _area(corners: Corners) -> float:
    left, top, right, bottom = corners
    return max(right - left, 0) * max(bottom - top, 0)
