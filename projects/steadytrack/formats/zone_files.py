"""Areas and lines drawn over a frame in LabelMe, or in a tool that saves the same JSON."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from steadytrack.errors import InputError
from steadytrack.formats.mot_files import MAX_COORDINATE
from steadytrack.system.text import read_text

_LINES = ("line", "linestrip")
_AREAS = ("polygon", "rectangle", "rotation", "oriented_rectangle", "circle")
_CORNERS_OF_A_CIRCLE = 48


@dataclass(frozen=True, eq=False)
class Zone:
    """An area, or a line of one or more segments.

    Attributes:
        points: (N, 2) x and y in the pixels of the picture that it was drawn on.
        drawn_on: that picture's (width, height), if the file says.
    """

    name: str
    points: np.ndarray
    is_line: bool
    drawn_on: tuple[float, float] | None = None

    def fitted_to(self, size: tuple[int, int]) -> "Zone":
        """The same zone over a frame of this (width, height)."""
        return replace(self, points=self.points * size / (self.drawn_on or size), drawn_on=size)


def read_zones(path: Path) -> list[Zone]:
    """The file's shapes, in order. Those that share a label are numbered: `door`, `door 2`."""
    try:
        document = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not JSON ({error.msg})") from None
    shapes = document.get("shapes") if isinstance(document, dict) else None
    if not shapes or not isinstance(shapes, list):
        raise InputError(f'{path}: no "shapes"; draw polygons or lines in LabelMe, and save them')

    drawn_on = _picture_size(path, document)
    zones: dict[str, Zone] = {}
    for number, shape in enumerate(shapes, start=1):
        if not isinstance(shape, dict):
            raise InputError(f"{path}, shape {number}: it has no label and points")
        kind = str(shape.get("shape_type") or "polygon").strip().lower()
        points = _outline(f"{path}, shape {number}", kind, shape.get("points"))
        name = label = " ".join(str(shape.get("label") or "zone").split())
        for copy in range(2, len(zones) + 2):
            name = f"{label} {copy}" if name in zones else name
        zones[name] = Zone(name, points, kind in _LINES, drawn_on)
    return list(zones.values())


def _picture_size(path: Path, document: dict) -> tuple[float, float] | None:
    stated = document.get("imageWidth"), document.get("imageHeight")
    if stated == (None, None):
        return None
    size = _numbers(stated)
    if size.shape != (2,) or size.min() < 1:
        raise InputError(f"{path}: imageWidth and imageHeight are not a picture's size")
    return float(size[0]), float(size[1])


def _outline(where: str, kind: str, stated_points: Any) -> np.ndarray:
    if kind not in _LINES + _AREAS:
        raise InputError(f"{where}: a {kind!r} is neither an area nor a line")
    points = _numbers(stated_points)
    if points.shape[1:] != (2,):
        raise InputError(f"{where}: its points are not pairs of numbers")
    if kind == "rectangle" and len(points) == 2:
        (left, top), (right, bottom) = points
        points = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    if kind == "circle" and len(points) == 2:  # its centre, and a point on its rim
        angles = np.linspace(0, 2 * np.pi, _CORNERS_OF_A_CIRCLE, endpoint=False)
        radius = np.linalg.norm(points[1] - points[0])
        points = points[0] + radius * np.column_stack([np.cos(angles), np.sin(angles)])
    if kind in _LINES and (points[0] == points[-1]).all():
        raise InputError(f"{where}: the line ends where it begins")
    if kind in _AREAS and np.linalg.matrix_rank(points - points[0]) < 2:
        raise InputError(f"{where}: the {kind} encloses nothing")
    return points


def _numbers(value: Any) -> np.ndarray:
    """An array of coordinates; empty if `value` is no such thing."""
    try:
        numbers = np.array(value, float)
    except (TypeError, ValueError, OverflowError):
        return np.empty(0)
    return numbers if (np.abs(numbers) <= MAX_COORDINATE).all() else np.empty(0)
