"""From what was measured to what is done."""

import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from steadytrack.errors import InputError
from steadytrack.lowlight.front_end.measures import Quality

# Out of 255. More gain than this shows a detector more noise, and no more people.
TARGET_LEVEL = 40.0
DAYLIGHT_LEVEL = 60.0
MAX_GAIN = 32.0

# Each pair is where a step goes on and where it goes off again, so that it does not flutter.
NEARLY_BLACK_LEVELS = (10.0, 14.0)
NOISY = (0.06, 0.05)
_GREY = 0.02
_TOLERATED_NOISE = 0.07
_CRISP = 0.5
# At a gain of 4 or more, a codec has left only blocks in the finest detail.
_USEFUL_SHARE_OF_SOURCE = 0.6
_SMALLEST_SIDE = 416  # pixels; YOLOX is trained at no less
_SIZE_STEP = 0.5**0.5


class Treatment(NamedTuple):
    """What is done to a frame. The defaults leave it as it is.

    Attributes:
        gain: the factor on the shadows. Highlights are compressed, not clipped.
        white_balance: whether the colour cast is taken out.
        temporal: whether it is averaged with earlier frames, along their motion.
        smoothing: whether grain and blotches of colour are smoothed, keeping edges.
        scale: its size relative to the model's input size.
    """

    gain: float = 1.0
    white_balance: bool = False
    temporal: bool = False
    smoothing: bool = False
    scale: float = 1.0


@dataclass(frozen=True)
class Overrides:
    """Fields of `Treatment` that the user has fixed; None leaves one to the measures.

    Attributes:
        hindsight: average with later frames too. Frames then come a second late.
    """

    gain: float | None = None
    white_balance: bool | None = None
    temporal: bool | None = None
    smoothing: bool | None = None
    scale: float | None = None
    hindsight: bool = False

    @classmethod
    def of(cls, settings: bool | Mapping[str, Any]) -> "Overrides":
        """From some of the fields, or from True for none and False for no treatment at all."""
        if isinstance(settings, bool):
            return cls() if settings else cls(*Treatment())
        names = [field.name for field in fields(cls)]
        for name, value in settings.items():
            if name not in names:
                raise InputError(f"the front end has no setting {name!r}: {', '.join(names)}")
            if value is not None:
                _check(name, value)
        return cls(**settings)

    def on(self, treatment: Treatment) -> Treatment:
        fixed = {name: getattr(self, name) for name in treatment._fields}
        return treatment._replace(**{k: v for k, v in fixed.items() if v is not None})


def _check(name: str, value: Any) -> None:
    limits = {"gain": (1, 255), "scale": (0.1, 1)}.get(name)
    if limits is None:
        if not isinstance(value, bool):
            raise InputError(f"the front end's {name} is on or off, not {value!r}")
    elif isinstance(value, bool) or not (
        isinstance(value, numbers.Real) and limits[0] <= float(value) <= limits[1]
    ):
        raise InputError(
            f"the front end's {name} is a number from {limits[0]} to {limits[1]}, not {value!r}"
        )


def gain_for(level: float) -> float:
    return min(max(TARGET_LEVEL / level, 1.0), MAX_GAIN)


def choose_steps(
    level: float, quality: Quality, side: int, source_side: int, current: Treatment | None
) -> Treatment:
    """All but the gain, for footage whose longer side is `side` here and `source_side` as shot."""
    before = current or Treatment()
    is_nearly_black = level < NEARLY_BLACK_LEVELS[before.white_balance]
    # Gravel and leaves look like noise, so bright colour footage is never touched.
    may_be_noisy = level < DAYLIGHT_LEVEL or quality.colour < _GREY
    is_noisy = may_be_noisy and quality.noise > NOISY[before.temporal]
    if not (is_nearly_black or is_noisy):
        return Treatment()
    limits = [1.0, _TOLERATED_NOISE / (quality.noise + 1e-6)]
    if is_nearly_black:
        limits += [quality.sharpness / _CRISP, _USEFUL_SHARE_OF_SOURCE * source_side / side]
    smallest = min(_SMALLEST_SIDE / side, 1.0)
    wanted = max(min(limits), smallest)
    if before.smoothing and _SIZE_STEP < wanted / before.scale < 1 / _SIZE_STEP:
        scale = before.scale
    else:
        scale = max(_SIZE_STEP ** round(math.log(wanted, _SIZE_STEP)), smallest)
    return Treatment(1.0, is_nearly_black, is_noisy, True, scale)
