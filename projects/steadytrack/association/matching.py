"""Sparse IoU and optimal matching, for use from Python."""

from typing import Any

import numpy as np

from .arrays import as_boxes, usable_boxes
from .core import entry_points


def box_overlaps(first: Any, second: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The overlapping pairs of (M, 4) and (N, 4) boxes: index in `first`, in `second`, and IoU.

    Flat and non-finite boxes overlap nothing.
    """
    first, second = as_boxes(first), as_boxes(second)
    rows, columns = np.flatnonzero(usable_boxes(first)), np.flatnonzero(usable_boxes(second))
    starts, partners, values = entry_points.overlaps(first[rows], second[columns].T.copy())
    return np.repeat(rows, np.diff(starts)), columns[partners], values


def overlap_matrix(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The same as an (M, N) array of IoUs."""
    matrix = np.zeros((len(first), len(second)))
    rows, columns, values = box_overlaps(first, second)
    matrix[rows, columns] = values
    return matrix


def best_pairs(rows: np.ndarray, columns: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """Indices of the candidate pairs that form the one-to-one matching of largest total gain."""
    if len(rows) == 0:
        return np.empty(0, np.int64)
    order = np.argsort(rows, kind="stable")
    starts = np.searchsorted(rows[order], np.arange(rows.max() + 2))
    partners, gains = columns[order].astype(np.int64), gains[order].astype(np.float64)
    edges = entry_points.assign(starts, partners, gains, int(columns.max()) + 1)
    return order[edges[edges >= 0]]


def match_boxes(
    first: Any,
    second: Any,
    min_iou: float,
    first_labels: np.ndarray | None = None,
    second_labels: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Optimal matching by IoU above `min_iou`, within each class: indices in `first`, `second`."""
    rows, columns, values = box_overlaps(first, second)
    if first_labels is not None and second_labels is not None:
        values[first_labels[rows] != second_labels[columns]] = 0.0
    chosen = best_pairs(rows, columns, values - min_iou)
    return rows[chosen], columns[chosen]
