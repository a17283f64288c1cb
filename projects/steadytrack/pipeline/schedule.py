"""Chooses the frames that the detector runs on."""

import enum
import math

import numpy as np

from steadytrack.pipeline.change import has_changed
from steadytrack.structures.frames import RawFrame

# Seconds. Every third frame at 25 or 30 frames a second, and every second one at 15.
_INTERVAL = 0.105
_BUSY_SHARE = 0.5  # of a stream's time; the rest is for decoding
_SETTLING = 0.6  # without change, before a scene counts as still
_LONGEST_REST = 1.0  # in a still scene, or on a busy machine


class Role(enum.Enum):
    DETECTED = enum.auto()
    INTERPOLATED = enum.auto()  # between two frames that are detected
    STILL = enum.auto()  # like the last one that was


class FixedSchedule:
    """Detects on every n-th frame."""

    def __init__(self, every: int) -> None:
        self._every, self._count = every, 0

    def role_of(self, frame: RawFrame) -> Role:
        is_due = self._count % self._every == 0
        self._count += 1
        return Role.DETECTED if is_due else Role.INTERPOLATED


class AdaptiveSchedule:
    """Detects about ten times a second, and once a second while the scene is still.

    Unless it is told how long the work takes, it goes by the pictures alone. So it can run ahead of
    the tracker, and gives the same choice on any number of cores.
    """

    def __init__(self) -> None:
        self._last_frame = self._last_check = self._last_detection = self._last_change = -math.inf
        self._reference: np.ndarray = np.empty((0, 0), np.float32)
        self._is_still = False
        self._interval = _INTERVAL

    @property
    def is_stretched(self) -> bool:
        return self._interval > _INTERVAL

    def allow_for(self, seconds: float) -> None:
        """Detect less often if one detection, with all that follows from it, took this long."""
        wanted = self._interval + 0.3 * (seconds / _BUSY_SHARE - self._interval)
        self._interval = min(max(wanted, _INTERVAL), _LONGEST_REST)

    def role_of(self, frame: RawFrame) -> Role:
        now = frame.timestamp
        step, self._last_frame = now - self._last_frame, now
        must_look = now + step - self._last_detection > _LONGEST_REST + 1e-3
        if not must_look and now + step / 2 - self._last_check < self._interval:
            return Role.STILL if self._is_still else Role.INTERPOLATED

        self._last_check, grey = now, frame.grey()
        # The reference is kept while nothing changes, so that slow motion adds up.
        is_changed = has_changed(self._reference, grey)
        if is_changed:
            self._last_change = now
        elif self._is_still and not must_look:
            return Role.STILL
        if is_changed or must_look:
            self._reference = grey
        self._last_detection, self._is_still = now, now - self._last_change > _SETTLING
        return Role.DETECTED
