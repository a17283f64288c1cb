"""Turning a caller's arrays, lists and tensors into the one array type that the core takes."""

from typing import Any

import numpy as np

from steadytrack.errors import InputError

from .core.boxes import LARGEST_COORDINATE, SMALLEST_SIDE

MAX_BOXES = 100_000  # in one frame

NO_LABELS = np.empty(0, np.int64)
NO_MOTION = np.empty((0, 3))
NO_EMBEDDINGS = np.empty((0, 0, 0), np.float32)


def as_array(values: Any, dtype: type, name: str) -> np.ndarray:
    """A C-ordered, writable array: any other kind would make Numba compile again."""
    try:
        if type(values) is not np.ndarray and hasattr(values, "detach"):
            values = values.detach().cpu().double().numpy()  # NumPy has no bfloat16.
        array: np.ndarray = np.asarray(values, dtype, "C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from None
    return array if array.flags.writeable else array.copy()


def as_boxes(values: Any) -> np.ndarray:
    boxes = as_array(values, np.float64, "boxes")
    if boxes.ndim != 2 or boxes.shape[1] != 4:
        if boxes.size:
            raise InputError(f"boxes must have shape (N, 4), not {boxes.shape}")
        return boxes.reshape(0, 4)
    if len(boxes) > MAX_BOXES:
        raise InputError(f"{len(boxes)} boxes in one frame; the limit is {MAX_BOXES}")
    return boxes


def as_column(values: Any, dtype: type, count: int, name: str) -> np.ndarray:
    column = as_array(values, dtype, name)
    if column.shape != (count,):
        raise InputError(f"{name} must have shape ({count},), one for each box, not {column.shape}")
    return column


def as_embeddings(values: Any, count: int) -> np.ndarray:
    """(N, stripes, D) float32."""
    embeddings = as_array(values, np.float32, "embeddings")
    if count == 0 and embeddings.size == 0:
        return NO_EMBEDDINGS
    if embeddings.ndim not in (2, 3) or len(embeddings) != count or embeddings.size == 0:
        raise InputError(
            f"embeddings must have shape ({count}, D) or ({count}, stripes, D),"
            f" not {embeddings.shape}"
        )
    return embeddings.reshape(count, -1, embeddings.shape[-1])


def as_motion(values: Any) -> np.ndarray:
    motion = as_array(values, np.float64, "camera_motion")
    if motion.shape != (2, 3):
        raise InputError(f"camera_motion must have shape (2, 3), not {motion.shape}")
    return motion


def usable_boxes(boxes: np.ndarray) -> np.ndarray:
    """(N,) mask of the boxes that a tracker does not skip."""
    with np.errstate(invalid="ignore"):
        has_size = (boxes[:, 2:] - boxes[:, :2] >= SMALLEST_SIDE).all(axis=1)
    return has_size & (np.abs(boxes) <= LARGEST_COORDINATE).all(axis=1)
