"""The shapes that label files hold, as boxes, and the signs of wrong units."""

import math
from collections.abc import Sequence
from pathlib import Path

from steadytrack.errors import InputError
from steadytrack.formats.labelled.sets import Corners, LabelledSet, Picture, share_inside

_SAME_SHAPE = 0.02  # the relative change of aspect ratio that rounding a resized picture explains
_ENOUGH_TO_JUDGE = 12  # boxes


def around_points(coordinates: Sequence[float]) -> Corners:
    """The box around the points x, y, x, y..."""
    xs, ys = coordinates[::2], coordinates[1::2]
    return min(xs), min(ys), max(xs), max(ys)


def around_turned(corners: Corners, degrees: float) -> Corners:
    """The box around a box that is turned about its centre."""
    if not degrees:
        return corners
    left, top, right, bottom = corners
    cosine, sine = abs(math.cos(math.radians(degrees))), abs(math.sin(math.radians(degrees)))
    half_width = ((right - left) * cosine + (bottom - top) * sine) / 2
    half_height = ((right - left) * sine + (bottom - top) * cosine) / 2
    x, y = (left + right) / 2, (top + bottom) / 2
    return x - half_width, y - half_height, x + half_width, y + half_height


def scaled(corners: Corners, across: float, down: float) -> Corners:
    left, top, right, bottom = corners
    return left * across, top * down, right * across, bottom * down


def add_at_true_size(found: LabelledSet, pictures: Sequence[Picture], labels: Path) -> None:
    """Add pictures whose `size` is the one that `labels` states, or (0, 0) if it states none.

    The boxes of a picture that was resized after it was labelled are resized with it.
    """
    measured = []
    for picture in pictures:
        if (size := found.measure(picture.path)) is None:
            continue
        if all(picture.size) and picture.size != size:
            across, down = size[0] / picture.size[0], size[1] / picture.size[1]
            if abs(across / down - 1) > _SAME_SHAPE:
                found.skip(picture.path, f"of another shape than {labels.name} states")
                continue
            found.remarks["pictures resized since labelling; their boxes follow"] += 1
            boxes = [b._replace(corners=scaled(b.corners, across, down)) for b in picture.boxes]
            picture = picture._replace(boxes=boxes)
        measured.append(picture._replace(size=size))
    require_pixels(measured, labels)
    for picture in measured:
        found.add(picture)


def require_pixels(pictures: Sequence[Picture], labels: Path) -> None:
    """Refuse boxes that cannot be left, top, width and height in these pictures' pixels."""
    boxes = [(box.corners, picture.size) for picture in pictures for box in picture.boxes]
    if not boxes:
        return
    if all(max(corners) <= 2 for corners, _ in boxes):
        raise InputError(f"{labels}: the boxes are fractions of the picture, and must be pixels")
    shares = [share_inside(corners, size) for corners, size in boxes]
    # Read as a width, a right edge is always greater than the left one.
    could_be_corners = all(x2 - x1 > x1 and y2 - y1 > y1 for (x1, y1, x2, y2), _ in boxes)
    many_overflow = sum(share < 0.9 for share in shares) > len(boxes) / 5
    if could_be_corners and many_overflow and (len(boxes) >= _ENOUGH_TO_JUDGE or min(shares) < 0.5):
        raise InputError(
            f"{labels}: the boxes seem to be two corners, and must be left, top, width, height"
        )
    if sum(share < 0.25 for share in shares) > max(len(boxes) / 3, 1):
        raise InputError(
            f"{labels}: many boxes lie outside their pictures; they must be in pixels of those"
        )
