"""From timestamps in seconds to the steps of the filter."""

import math
from typing import Any

from steadytrack.errors import InputError

FRAME_RATE = 30.0  # Ages and velocities are in frames at this rate.
_LONGEST_STEP = 1e6  # frames; keeps the filter finite across any pause
_LONGEST_TICK = 45.0  # A longer step after repeated timestamps is a real pause.


class Clock:
    """Frames that share a timestamp, as under a clock of whole seconds, are spread out."""

    __slots__ = ("_next", "_repeats", "_spacing", "_timestamp")

    def __init__(self) -> None:
        self._timestamp: float | None = None
        self._repeats = 0  # frames since the timestamp last changed
        self._spacing = 1.0  # the step that each of those is given
        self._next: tuple[float | None, int, float] = None, 0, 1.0

    def step_to(self, timestamp: Any) -> float:
        """Frames of 1/30 s from the last frame to this one. Nothing changes until `advance`."""
        previous, repeats, spacing = self._timestamp, self._repeats, self._spacing
        if timestamp is None:
            self._next = None if previous is None else previous + 1.0 / FRAME_RATE, 0, spacing
            return 1.0
        now = timestamp if type(timestamp) is float else _as_number(timestamp)
        if not math.isfinite(now):
            raise InputError(f"timestamp must be a finite number of seconds, not {timestamp!r}")
        step = 1.0 if previous is None else (now - previous) * FRAME_RATE
        if step < 0.0:
            raise InputError(f"timestamp went back from {previous} to {now}; reset between videos")
        if step == 0.0:
            self._next = now, repeats + 1, spacing
            return spacing
        if step > _LONGEST_STEP:
            step = _LONGEST_STEP
        if repeats:
            is_tick = step <= _LONGEST_TICK
            spacing = step / (repeats + 1) if is_tick else spacing
            step = spacing if is_tick else max(step - repeats * spacing, spacing)
        self._next = now, 0, spacing
        return step

    def advance(self) -> None:
        self._timestamp, self._repeats, self._spacing = self._next


def _as_number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        return math.nan
