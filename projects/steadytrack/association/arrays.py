"""Turning a caller's arrays, lists and tensors into the one array type that the core takes."""

from typing import Any

import numpy as np

from steadytrack.errors import InputError

from .core.boxes import LARGEST_COORDINATE, SMALLEST_SIDE

MAX_BOXES = 20_000  # in one frame

FLOAT, INTEGER = np.dtype(np.float64), np.dtype(np.int64)
NO_LABELS = np.empty(0, np.int64)
NO_MOTION = np.empty((0, 3))
NO_EMBEDDINGS = np.empty((0, 0, 0), np.float32)


def as_array(
    values: Any, dtype: np.dtype, name: str, shape: tuple[int, ...] | None = None
) -> np.ndarray:
    """A C-ordered array, copied only if need be."""
    try:
        if type(values) is not np.ndarray and hasattr(values, "detach"):
            values = values.detach().cpu()
            values = (values.float() if values.element_size() < 4 else values).numpy()  # bfloat16
        array = np.asarray(values, dtype, "C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from None
    if shape and array.shape != shape:
        raise InputError(f"{name} must have shape {shape}, not {array.shape}")
    return array


def as_boxes(values: Any) -> np.ndarray:
    boxes = as_array(values, FLOAT, "boxes")
    shape = boxes.shape
    if len(shape) != 2 or shape[1] != 4:
        if boxes.size:
            raise InputError(f"boxes must have shape (N, 4), not {shape}")
        return boxes.reshape(0, 4)
    if shape[0] > MAX_BOXES:
        raise InputError(f"{shape[0]:,} boxes in one frame; the limit is {MAX_BOXES:,}")
    return boxes


def unpack_detections(detections: Any) -> tuple[Any, Any, Any]:
    """The boxes, scores and labels of supervision's `Detections`, known by its attributes."""
    if not hasattr(detections, "xyxy"):
        raise InputError("update takes boxes and their scores, or supervision's Detections")
    scores = detections.confidence
    scores = np.ones(len(detections.xyxy)) if scores is None else scores
    return detections.xyxy, scores, detections.class_id


def as_embeddings(values: Any, count: int) -> np.ndarray:
    """(N, stripes, D) float32."""
    embeddings = as_array(values, NO_EMBEDDINGS.dtype, "embeddings")
    if count == 0 and embeddings.size == 0:
        return NO_EMBEDDINGS
    if embeddings.ndim not in (2, 3) or len(embeddings) != count or embeddings.size == 0:
        raise InputError(
            f"embeddings must have shape ({count}, D) or ({count}, stripes, D),"
            f" not {embeddings.shape}"
        )
    return embeddings.reshape(count, -1, embeddings.shape[-1])


def usable_boxes(boxes: np.ndarray) -> np.ndarray:
    """(N,) mask of the boxes that a tracker does not skip."""
    with np.errstate(invalid="ignore"):
        has_size = (boxes[:, 2:] - boxes[:, :2] >= SMALLEST_SIDE).all(axis=1)
    return has_size & (np.abs(boxes) <= LARGEST_COORDINATE).all(axis=1)
