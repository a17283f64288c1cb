"""The constant-velocity Kalman filter of every preset.

All noise is diagonal, so the usual 8 x 8 filter is exactly four independent 2 x 2 filters. A
filter is a (4, 5) array: a row for each of centre x, centre y and two size coordinates, which the
box model defines; the columns are named below.
"""

from typing import Any

import numpy as np

from .boxes import SMALLEST_SIDE, Box, centre
from .compilation import kernel

VALUE, VELOCITY, VARIANCE, COVARIANCE, VELOCITY_VARIANCE = range(5)

BOX_MODELS = ("width_height", "area_aspect", "aspect_height")
WIDTH_HEIGHT, AREA_ASPECT, ASPECT_HEIGHT = range(3)

# SORT's variances for each coordinate, in the order that `_noise` returns them.
_SORT_NOISE = np.array(
    [
        [1.0, 1.0, 1e-2, 10.0, 1e4],
        [1.0, 1.0, 1e-2, 10.0, 1e4],
        [10.0, 1.0, 1e-4, 10.0, 1e4],
        [10.0, 1.0, 0.0, 10.0, 0.0],
    ]
)


@kernel
def _measure(box: Box, model: int) -> Box:
    x, y = centre(box)
    width, height = box[2] - box[0], box[3] - box[1]
    if model == AREA_ASPECT:
        return x, y, width * height, width / height
    if model == ASPECT_HEIGHT:
        return x, y, width / height, height
    return x, y, width, height


@kernel
def estimated_box(state: np.ndarray, settings: Any) -> Box:
    width, height = state[2, VALUE], state[3, VALUE]
    if settings.box_model == AREA_ASPECT:
        width, height = np.sqrt(width * height), np.sqrt(width / height)
    elif settings.box_model == ASPECT_HEIGHT:
        width *= height
    half_width, half_height = 0.5 * max(width, SMALLEST_SIDE), 0.5 * max(height, SMALLEST_SIDE)
    x, y = state[0, VALUE], state[1, VALUE]
    return x - half_width, y - half_height, x + half_width, y + half_height


@kernel
def _noise(width: float, height: float, axis: int, settings: Any) -> Any:
    """Variances: of a measurement; of value and velocity, first per frame and then at birth."""
    if settings.box_model == AREA_ASPECT:
        row = _SORT_NOISE[axis]
        return row[0], row[1], row[2], row[3], row[4]
    if settings.box_model == ASPECT_HEIGHT and axis == 2:
        return 1e-2, 1e-4, 1e-10, 1e-4, 1e-10
    size = width if settings.box_model == WIDTH_HEIGHT and axis % 2 == 0 else height
    value, velocity = (size / 20.0) ** 2, (size / 160.0) ** 2
    return value, value, velocity, 4.0 * value, 100.0 * velocity


@kernel
def initiate(state: np.ndarray, box: Box, settings: Any) -> None:
    measured = _measure(box, settings.box_model)
    for axis in range(4):
        noise = _noise(measured[2], measured[3], axis, settings)
        state[axis, VALUE], state[axis, VELOCITY] = measured[axis], 0.0
        state[axis, VARIANCE], state[axis, VELOCITY_VARIANCE] = noise[3], noise[4]
        state[axis, COVARIANCE] = 0.0


@kernel
def predict(state: np.ndarray, step: float, is_lost: bool, settings: Any) -> None:
    """Move `step` frames ahead. A whole number of frames equals that many single steps."""
    if is_lost and settings.box_model != AREA_ASPECT:
        state[3, VELOCITY] = 0.0
        if settings.box_model == WIDTH_HEIGHT:
            state[2, VELOCITY] = 0.0
    width, height = state[2, VALUE], state[3, VALUE]
    carried = 0.5 * step * max(step - 1.0, 0.0)
    for axis in range(4):
        noise = _noise(width, height, axis, settings)
        if axis >= 2 and state[axis, VALUE] + step * state[axis, VELOCITY] <= 0.0:
            state[axis, VELOCITY] = 0.0
        state[axis, VALUE] += step * state[axis, VELOCITY]
        spread = step * state[axis, VELOCITY_VARIANCE]
        state[axis, VARIANCE] += step * (2.0 * state[axis, COVARIANCE] + spread + noise[1])
        state[axis, VARIANCE] += noise[2] * carried * (2.0 * step - 1.0) / 3.0
        state[axis, COVARIANCE] += spread + noise[2] * carried
        state[axis, VELOCITY_VARIANCE] += noise[2] * step


@kernel
def correct(state: np.ndarray, box: Box, settings: Any) -> None:
    measured = _measure(box, settings.box_model)
    width, height = state[2, VALUE], state[3, VALUE]
    for axis in range(4):
        inverse = 1.0 / (state[axis, VARIANCE] + _noise(width, height, axis, settings)[0])
        gain, velocity_gain = state[axis, VARIANCE] * inverse, state[axis, COVARIANCE] * inverse
        error = measured[axis] - state[axis, VALUE]
        state[axis, VALUE] += gain * error
        state[axis, VELOCITY] += velocity_gain * error
        state[axis, VELOCITY_VARIANCE] -= velocity_gain * state[axis, COVARIANCE]
        state[axis, COVARIANCE] *= 1.0 - gain
        state[axis, VARIANCE] *= 1.0 - gain


@kernel
def warp_point(x: float, y: float, motion: Any) -> tuple[float, float]:
    a, b, shift_x, c, d, shift_y = motion
    return a * x + b * y + shift_x, c * x + d * y + shift_y


@kernel
def warp(state: np.ndarray, motion: Any, zoom: float, settings: Any) -> None:
    """Carry the filter through the camera's affine map `motion` (a, b, tx, c, d, ty)."""
    a, b, _, c, d, _ = motion
    state[0, VALUE], state[1, VALUE] = warp_point(state[0, VALUE], state[1, VALUE], motion)
    x, y = state[0, VELOCITY], state[1, VELOCITY]
    state[0, VELOCITY], state[1, VELOCITY] = a * x + b * y, c * x + d * y
    for column in range(VARIANCE, VELOCITY_VARIANCE + 1):  # the diagonal of M P M^T
        x, y = state[0, column], state[1, column]
        state[0, column], state[1, column] = a * a * x + b * b * y, c * c * x + d * d * y
    if settings.box_model != AREA_ASPECT:  # Deep OC-SORT leaves the area alone.
        state[3, VALUE] *= zoom
    if settings.box_model == WIDTH_HEIGHT:
        state[2, VALUE] *= zoom


@kernel
def copy_filter(target: np.ndarray, source: np.ndarray) -> None:
    for axis in range(4):
        for column in range(5):
            target[axis, column] = source[axis, column]
