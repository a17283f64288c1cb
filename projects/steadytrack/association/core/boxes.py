"""Box geometry, and a grid that finds overlapping pairs in linear time. Boxes are x1 y1 x2 y2."""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from .compilation import allocating_kernel, kernel

Box = Any  # four floats: a tuple or an array row

LARGEST_COORDINATE = 1e9
SMALLEST_SIDE = 1e-6
_FEWEST_FOR_GRID = 65  # One bit for each box serves below that.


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
def blend(first: Box, second: Box, share: float) -> Box:
    """The box `share` of the way from `first` to `second`."""
    return (
        first[0] + share * (second[0] - first[0]),
        first[1] + share * (second[1] - first[1]),
        first[2] + share * (second[2] - first[2]),
        first[3] + share * (second[3] - first[3]),
    )


@kernel
def intersection(first: Box, second: Box) -> float:
    width = min(first[2], second[2]) - max(first[0], second[0])
    height = min(first[3], second[3]) - max(first[1], second[1])
    return max(width, 0.0) * max(height, 0.0)


@kernel
def iou(first: Box, second: Box) -> float:
    shared = intersection(first, second)
    return shared / max(area(first) + area(second) - shared, 1e-300)


@kernel
def nesting(first: Box, second: Box) -> float:
    """The share of the smaller box that lies within the larger."""
    return intersection(first, second) / min(area(first), area(second))


@kernel
def _box_at(edges: np.ndarray, index: int) -> Box:
    return edges[0, index], edges[1, index], edges[2, index], edges[3, index]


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
def _lay_grid(edges: np.ndarray) -> Any:
    """Cells of at least twice the mean box, and never more cells than boxes."""
    count = edges.shape[1]
    left, top, right, bottom, width, height = np.inf, np.inf, -np.inf, -np.inf, 0.0, 0.0
    for index in range(count):
        x1, y1, x2, y2 = _box_at(edges, index)
        left, top, right, bottom = min(left, x1), min(top, y1), max(right, x2), max(bottom, y2)
        width += 2.0 * (x2 - x1) / count
        height += 2.0 * (y2 - y1) / count
    across, down = (right - left) / width, (bottom - top) / height
    shrink = min(1.0, np.sqrt(count / (across * down)))
    columns = int(min(max(across * shrink, 1.0), count))
    rows = int(min(max(down * shrink, 1.0), count))
    return left, top, columns / (right - left), rows / (bottom - top), columns, rows


@kernel
def _overlap(first: Box, second: Box) -> bool:
    # Without branches: whether a neighbour overlaps cannot be predicted.
    across = (first[0] < second[2]) & (first[2] > second[0])
    return across & (first[1] < second[3]) & (first[3] > second[1])


@kernel
def _test_all_pairs(
    queries: np.ndarray, edges: np.ndarray, starts: np.ndarray, partners: np.ndarray
) -> None:
    found = 0
    for query in range(len(queries)):
        box = corners(queries[query])
        hits = np.int64(0)
        for index in range(edges.shape[1]):  # vectorised
            hits |= np.int64(_overlap(box, _box_at(edges, index))) << index
        while hits:
            partners[found] = trailing_zeros(hits)  # type: ignore[call-arg]
            hits &= hits - 1
            found += 1
        starts[query + 1] = found


@allocating_kernel
def overlapping_pairs(queries: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which (M, 4) queries overlap which usable boxes, given as (4, N) edges, as sparse rows.

    Query i overlaps the boxes `partners[starts[i]:starts[i + 1]]`.
    """
    starts = np.zeros(len(queries) + 1, np.int64)
    if edges.shape[1] < _FEWEST_FOR_GRID:
        partners = np.empty(len(queries) * edges.shape[1] + 1, np.int64)
        _test_all_pairs(queries, edges, starts, partners)
        return starts, partners

    grid = _lay_grid(edges)
    columns, cells = grid[4], grid[4] * grid[5]
    cell_starts = np.zeros(cells + 1, np.int64)
    for index in range(edges.shape[1]):
        x1, y1, x2, y2 = _cell_range(_box_at(edges, index), grid)
        for y in range(y1, y2):
            for x in range(x1, x2):
                cell_starts[y * columns + x] += 1
    for cell in range(cells):
        cell_starts[cell + 1] += cell_starts[cell]
    members = np.empty(cell_starts[cells], np.int64)
    for index in range(edges.shape[1] - 1, -1, -1):
        x1, y1, x2, y2 = _cell_range(_box_at(edges, index), grid)
        for y in range(y1, y2):
            for x in range(x1, x2):
                cell_starts[y * columns + x] -= 1
                members[cell_starts[y * columns + x]] = index

    capacity = 8 * len(queries) + edges.shape[1] + 1
    while True:
        partners = np.empty(capacity, np.int64)
        last_query = np.zeros(edges.shape[1], np.int64)
        if _list_pairs(queries, edges, grid, cell_starts, members, last_query, starts, partners):
            return starts, partners
        capacity *= 4


@kernel
def _list_pairs(
    queries: np.ndarray,
    edges: np.ndarray,
    grid: Any,
    cell_starts: np.ndarray,
    members: np.ndarray,
    last_query: np.ndarray,
    starts: np.ndarray,
    partners: np.ndarray,
) -> bool:
    """Fill `starts` and `partners`. False if `partners` is too short."""
    found = 0
    for query in range(len(queries)):
        if found + edges.shape[1] >= len(partners):
            return False
        box = corners(queries[query])
        x1, y1, x2, y2 = _cell_range(box, grid)
        for y in range(y1, y2):
            # The cells of one grid row are adjacent in `members`.
            for member in range(cell_starts[y * grid[4] + x1], cell_starts[y * grid[4] + x2]):
                index = members[member]
                partners[found] = index
                found += (last_query[index] != query + 1) & _overlap(box, _box_at(edges, index))
                last_query[index] = query + 1
        starts[query + 1] = found
    return True
