"""Box geometry, and a grid that finds overlapping pairs in linear time. Boxes are x1 y1 x2 y2."""

from typing import Any

import numpy as np

from .compilation import kernel

Box = Any  # four floats: a tuple or an array row

LARGEST_COORDINATE = 1e9
SMALLEST_SIDE = 1e-6


@kernel
def corners(box: Box) -> Box:
    return box[0], box[1], box[2], box[3]


@kernel
def store_box(target: np.ndarray, box: Box) -> None:
    target[0], target[1], target[2], target[3] = box


@kernel
def is_usable(box: Box) -> bool:
    """False for a box that is flat, inverted, not finite or absurdly far away."""
    x1, y1, x2, y2 = box
    return (
        x2 - x1 >= SMALLEST_SIDE
        and y2 - y1 >= SMALLEST_SIDE
        and max(-x1, -y1, x2, y2) <= LARGEST_COORDINATE
    )


@kernel
def area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


@kernel
def centre(box: Box) -> tuple[float, float]:
    return 0.5 * (box[0] + box[2]), 0.5 * (box[1] + box[3])


@kernel
def intersection(first: Box, second: Box) -> float:
    width = min(first[2], second[2]) - max(first[0], second[0])
    height = min(first[3], second[3]) - max(first[1], second[1])
    return max(width, 0.0) * max(height, 0.0)


@kernel
def iou(first: Box, second: Box) -> float:
    shared = intersection(first, second)
    return shared / (area(first) + area(second) - shared) if shared > 0.0 else 0.0


@kernel
def _cell(position: float, origin: float, cells_per_pixel: float, cells: int) -> int:
    return int(min(max((position - origin) * cells_per_pixel, 0.0), cells - 1.0))


@kernel
def _cell_range(box: Box, grid: Any) -> tuple[int, int, int, int]:
    left, top, x_scale, y_scale, columns, rows = grid
    return (
        _cell(box[0], left, x_scale, columns),
        _cell(box[1], top, y_scale, rows),
        _cell(box[2], left, x_scale, columns) + 1,
        _cell(box[3], top, y_scale, rows) + 1,
    )


@kernel
def _lay_grid(boxes: np.ndarray) -> Any:
    """Cells of at least twice the mean box, and never more cells than boxes."""
    count = len(boxes)
    if count < 32:
        return 0.0, 0.0, 0.0, 0.0, 1, 1
    left, top, right, bottom, width, height = np.inf, np.inf, -np.inf, -np.inf, 0.0, 0.0
    for index in range(count):
        x1, y1, x2, y2 = corners(boxes[index])
        left, top, right, bottom = min(left, x1), min(top, y1), max(right, x2), max(bottom, y2)
        width += 2.0 * (x2 - x1) / count
        height += 2.0 * (y2 - y1) / count
    across, down = (right - left) / width, (bottom - top) / height
    shrink = min(1.0, np.sqrt(count / (across * down)))
    columns = int(min(max(across * shrink, 1.0), count))
    rows = int(min(max(down * shrink, 1.0), count))
    return left, top, columns / (right - left), rows / (bottom - top), columns, rows


@kernel
def overlapping_pairs(queries: np.ndarray, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For (M, 4) queries and (N, 4) usable boxes, the pairs that overlap, as sparse rows.

    Query i overlaps the boxes `partners[starts[i]:starts[i + 1]]`.
    """
    grid = _lay_grid(boxes)
    columns, cells = grid[4], grid[4] * grid[5]
    cell_starts = np.zeros(cells + 1, np.int64)
    for index in range(len(boxes)):
        x1, y1, x2, y2 = _cell_range(corners(boxes[index]), grid)
        for y in range(y1, y2):
            for x in range(x1, x2):
                cell_starts[y * columns + x] += 1
    for cell in range(cells):
        cell_starts[cell + 1] += cell_starts[cell]
    members = np.empty(cell_starts[cells], np.int64)
    for index in range(len(boxes) - 1, -1, -1):
        x1, y1, x2, y2 = _cell_range(corners(boxes[index]), grid)
        for y in range(y1, y2):
            for x in range(x1, x2):
                cell_starts[y * columns + x] -= 1
                members[cell_starts[y * columns + x]] = index

    starts = np.zeros(len(queries) + 1, np.int64)
    capacity = 8 * len(queries) + len(boxes) + 1
    while True:
        partners = np.empty(capacity, np.int64)
        if _list_pairs(queries, boxes, grid, cell_starts, members, starts, partners):
            return starts, partners
        capacity *= 4


@kernel
def _list_pairs(
    queries: np.ndarray,
    boxes: np.ndarray,
    grid: Any,
    cell_starts: np.ndarray,
    members: np.ndarray,
    starts: np.ndarray,
    partners: np.ndarray,
) -> bool:
    """Fill `starts` and `partners`. False if `partners` is too short."""
    last_query = np.zeros(len(boxes), np.int64)
    found = 0
    for query in range(len(queries)):
        if found + len(boxes) >= len(partners):
            return False
        box = corners(queries[query])
        x1, y1, x2, y2 = _cell_range(box, grid)
        for y in range(y1, y2):
            # The cells of one grid row are adjacent in `members`.
            for member in range(cell_starts[y * grid[4] + x1], cell_starts[y * grid[4] + x2]):
                index = members[member]
                partners[found] = index
                # Without branches: whether a neighbour overlaps cannot be predicted.
                found += (
                    (last_query[index] != query + 1)
                    & (boxes[index, 0] < box[2])
                    & (boxes[index, 2] > box[0])
                    & (boxes[index, 1] < box[3])
                    & (boxes[index, 3] > box[1])
                )
                last_query[index] = query + 1
        starts[query + 1] = found
    return True
