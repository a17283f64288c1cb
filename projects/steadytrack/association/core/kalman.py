"""The constant-velocity Kalman filter of every preset.

All noise is diagonal, so the usual 8 x 8 filter is exactly four independent 2 x 2 filters. A
filter is a (4, 6) array: a row for each of centre x, centre y and two size coordinates, which the
box model defines; the columns are named below. `AGILITY` is a factor on the process noise, which
each track learns from its own errors.
"""

from typing import Any

import numpy as np

from .boxes import SMALLEST_SIDE, Box, centre
from .compilation import kernel

VALUE, VELOCITY, VARIANCE, COVARIANCE, VELOCITY_VARIANCE, AGILITY = range(6)

BOX_MODELS = ("width_height", "area_aspect", "aspect_height")
WIDTH_HEIGHT, AREA_ASPECT, ASPECT_HEIGHT = range(3)

_MOST_SHRINKAGE = 0.999  # A size that one step would wipe out stops shrinking instead.
_MOST_SURPRISE, _MOST_AGILITY = 7.0, 40.0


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
def _noise_units(third: float, fourth: float, settings: Any) -> Box:
    """What the noise settings of each coordinate are multiples of, given the two size values."""
    if settings.box_model == AREA_ASPECT:
        return 1.0, 1.0, 1.0, 1.0
    if settings.box_model == ASPECT_HEIGHT:
        return fourth, fourth, 1.0, fourth
    return third, fourth, third, fourth


@kernel
def measurement_variance(third: float, fourth: float, settings: Any) -> Box:
    units, noise = _noise_units(third, fourth, settings), settings.measurement_noise
    return (
        (noise[0] * units[0]) ** 2,
        (noise[1] * units[1]) ** 2,
        (noise[2] * units[2]) ** 2,
        (noise[3] * units[3]) ** 2,
    )


@kernel
def initiate(state: np.ndarray, box: Box, noise_factor: float, settings: Any) -> None:
    measured = _measure(box, settings.box_model)
    units = _noise_units(measured[2], measured[3], settings)
    for axis in range(4):
        state[axis, VALUE], state[axis, VELOCITY], state[axis, COVARIANCE] = measured[axis], 0, 0
        state[axis, VARIANCE] = (settings.initial_noise[axis] * units[axis]) ** 2 * noise_factor
        state[axis, VELOCITY_VARIANCE] = (settings.initial_speed[axis] * units[axis]) ** 2
        state[axis, AGILITY] = 1.0


@kernel
def predict(state: np.ndarray, step: float, is_lost: bool, settings: Any) -> None:
    """Move `step` frames ahead. Undamped, a whole number of frames equals that many steps."""
    if is_lost and settings.box_model == ASPECT_HEIGHT:  # ByteTrack's rule
        state[3, VELOCITY] = 0.0
    units = _noise_units(state[2, VALUE], state[3, VALUE], settings)
    summed_steps = 0.5 * step * max(step - 1.0, 0.0)
    for axis in range(4):
        agility = state[axis, AGILITY]
        position_variance = (settings.position_noise[axis] * units[axis]) ** 2 * agility
        velocity_variance = (settings.velocity_noise[axis] * units[axis]) ** 2 * agility
        # Damping is for a velocity that may be noise, so it fades as the velocity grows.
        inertia = units[axis] ** 2 + (settings.inertia * state[axis, VELOCITY]) ** 2
        kept = inertia / (inertia + step * settings.damping[axis] * units[axis] ** 2)
        reach = step * kept  # how many frames' worth of velocity the value moves by
        if axis >= 2 and reach * state[axis, VELOCITY] <= -_MOST_SHRINKAGE * state[axis, VALUE]:
            state[axis, VELOCITY] = 0.0
        state[axis, VALUE] += reach * state[axis, VELOCITY]
        state[axis, VELOCITY] *= kept
        spread = reach * state[axis, VELOCITY_VARIANCE]
        state[axis, VARIANCE] += (
            reach * (2.0 * state[axis, COVARIANCE] + spread) + step * position_variance
        )
        state[axis, VARIANCE] += velocity_variance * summed_steps * (2.0 * step - 1.0) / 3.0
        state[axis, COVARIANCE] = (
            kept * (state[axis, COVARIANCE] + spread) + velocity_variance * summed_steps
        )
        state[axis, VELOCITY_VARIANCE] = (
            kept * kept * state[axis, VELOCITY_VARIANCE] + velocity_variance * step
        )


@kernel
def correct(state: np.ndarray, box: Box, noise_factor: float, settings: Any) -> None:
    measured = _measure(box, settings.box_model)
    noise = measurement_variance(state[2, VALUE], state[3, VALUE], settings)
    for axis in range(4):
        inverse = 1.0 / (state[axis, VARIANCE] + noise[axis] * noise_factor + 1e-30)
        gain, velocity_gain = state[axis, VARIANCE] * inverse, state[axis, COVARIANCE] * inverse
        error = measured[axis] - state[axis, VALUE]
        # The squared error, in standard deviations, averages 1 if the process noise is right.
        surprise = min(error * error * inverse, _MOST_SURPRISE) - 1.0
        agility = state[axis, AGILITY] * (1.0 + settings.agility_rate * surprise)
        state[axis, AGILITY] = min(max(agility, 1.0), _MOST_AGILITY)
        state[axis, VALUE] += gain * error
        state[axis, VELOCITY] += velocity_gain * error
        state[axis, VELOCITY_VARIANCE] -= velocity_gain * state[axis, COVARIANCE]
        state[axis, COVARIANCE] *= 1.0 - gain
        state[axis, VARIANCE] *= 1.0 - gain


@kernel
def allow_jump(state: np.ndarray, box: Box, step: float) -> None:
    """Widen a new filter's prior, so that it takes the whole way to `box` as its velocity."""
    position = centre(box)
    for axis in range(2):
        squared_jump = (position[axis] - state[axis, VALUE]) ** 2
        state[axis, VARIANCE] += squared_jump
        state[axis, COVARIANCE] += squared_jump / step
        state[axis, VELOCITY_VARIANCE] += squared_jump / step**2


@kernel
def warp_point(x: float, y: float, motion: Any) -> tuple[float, float]:
    a, b, shift_x, c, d, shift_y = motion
    return a * x + b * y + shift_x, c * x + d * y + shift_y


@kernel
def is_resize(zoom: float) -> bool:
    """No lens zooms this much in one frame: the picture has changed its size."""
    return not 0.8 < zoom < 1.25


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
    if settings.box_model != AREA_ASPECT:
        state[3, VALUE] *= zoom
    elif is_resize(zoom):  # Otherwise Deep OC-SORT leaves the area alone.
        state[2, VALUE] *= zoom * zoom
    if settings.box_model == WIDTH_HEIGHT:
        state[2, VALUE] *= zoom


@kernel
def copy_filter(target: np.ndarray, source: np.ndarray) -> None:
    for axis in range(4):
        for column in range(6):
            target[axis, column] = source[axis, column]
