"""Entries, exits and crossings, from where the tracks' feet are."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from steadytrack.formats.zone_files import Zone
from steadytrack.structures.tracks import Tracks

Point = tuple[float, float]

# A track has left a line or an area behind once it is this share of its own height away from it.
_CLEARANCE = 0.25
_SHORTEST_TRACK = 0.25  # seconds; one that is shown for less is a flicker
_LONGEST_ABSENCE = 10.0  # seconds for which a track may be hidden and still come back
# Feet that are out of the picture count as this far inside it, where an area can be drawn.
_BORDER = 0.01


class Event(NamedTuple):
    """Something that a track did at `time`.

    Attributes:
        kind: `entry`, `exit` or `crossing`.
        how: for a crossing, its direction in the picture. An entry or exit is `crossed`, or else
            `appeared`, `vanished` or, at the end of the footage, `remained`.
        dwell: for an exit, the seconds since the entry.
    """

    zone: str
    kind: str
    how: str
    identity: int
    label: int
    time: float
    dwell: float | None = None


class _Step(NamedTuple):
    """Where a track's feet are at a time, and how far from a zone they must be to be clear."""

    time: float
    feet: Point
    clearance: float


# What one zone sees of one track: the kind, how, time and dwell of an `Event`.
_Seen = tuple[str, str, float, float | None]


def directions(line: Zone) -> tuple[str, str]:
    """The names of the two ways across a line: to its right as it was drawn, and back."""
    across, down = line.points[-1] - line.points[0]
    if abs(down) > abs(across):
        return ("left", "right") if down > 0 else ("right", "left")
    return ("down", "up") if across > 0 else ("up", "down")


class _AreaWatch:
    """One track at one area. It enters at once, but leaves only by getting clear."""

    def __init__(self, area: Zone) -> None:
        self._outline = area.points.astype(np.float32)
        self._entered_at: float | None = None
        self._last_inside = 0.0

    def follow(self, last: _Step | None, step: _Step) -> Iterator[_Seen]:
        depth = cv2.pointPolygonTest(self._outline, step.feet, measureDist=True)
        if depth >= 0:
            self._last_inside = step.time
            if self._entered_at is None:
                self._entered_at = step.time
                yield "entry", "crossed" if last else "appeared", step.time, None
        elif -depth >= step.clearance:
            yield from self._leave("crossed")

    def end(self, last: _Step, how: str) -> Iterator[_Seen]:
        return self._leave(how if self._last_inside == last.time else "crossed")

    def _leave(self, how: str) -> Iterator[_Seen]:
        if self._entered_at is not None:
            yield "exit", how, self._last_inside, self._last_inside - self._entered_at
        self._entered_at = None


class _LineWatch:
    """One track at one line. Steps across and back cancel until it gets clear."""

    def __init__(self, line: Zone) -> None:
        self._segments = list(pairwise(map(tuple, line.points.tolist())))
        self._directions = directions(line)
        self._net_crossings, self._crossed_at, self._has_been_clear = 0, 0.0, False

    def follow(self, last: _Step | None, step: _Step) -> Iterator[_Seen]:
        for start, stop in self._segments:
            if last and (sign := _crossing(start, stop, last.feet, step.feet)):
                self._net_crossings += sign
                self._crossed_at = step.time
        if all(_distance(step.feet, *segment) >= step.clearance for segment in self._segments):
            self._has_been_clear = True
            yield from self._settle()

    def end(self, last: _Step, how: str) -> Iterator[_Seen]:
        if self._has_been_clear:  # One that only ever stood on the line went nowhere.
            yield from self._settle()

    def _settle(self) -> Iterator[_Seen]:
        if self._net_crossings:
            yield "crossing", self._directions[self._net_crossings < 0], self._crossed_at, None
        self._net_crossings = 0


@dataclass
class _Walker:
    watches: dict[str, _AreaWatch | _LineWatch]
    first_seen: float
    label: int = 0
    last: _Step | None = None
    held: list[tuple[str, _Seen]] = field(default_factory=list)


class ZoneCounter:
    """Follows tracks over zones that are in the pixels of a (width, height) frame."""

    def __init__(self, zones: Sequence[Zone], size: tuple[int, int]) -> None:
        self.zones = [zone.fitted_to(size) for zone in zones]
        self._size, self._now = np.array(size), 0.0
        self._walkers: dict[int, _Walker] = {}

    def update(self, time: float, tracks: Tracks) -> list[Event]:
        """The events that this frame settles. They may have happened some time before it."""
        self._now, boxes = time, tracks.boxes
        feet = np.column_stack([boxes[:, ::2].mean(axis=1), boxes[:, 3]])
        feet = feet.clip(_BORDER * self._size, (1 - _BORDER) * self._size)
        clearances = _CLEARANCE * (boxes[:, 3] - boxes[:, 1])
        columns = tracks.ids, tracks.labels, feet, clearances
        events = []
        for identity, label, point, clearance in zip(*(c.tolist() for c in columns), strict=True):
            events += self._follow(identity, label, _Step(time, tuple(point), clearance))
        return events + self._end_those_seen_before(time - _LONGEST_ABSENCE)

    def finish(self) -> list[Event]:
        """The events that were still open at the end of the footage."""
        return self._end_those_seen_before(math.inf)

    def _follow(self, identity: int, label: int, step: _Step) -> list[Event]:
        if identity not in self._walkers:
            watches = {z.name: _LineWatch(z) if z.is_line else _AreaWatch(z) for z in self.zones}
            self._walkers[identity] = _Walker(watches, step.time)
        walker = self._walkers[identity]
        for name, watch in walker.watches.items():
            walker.held += [(name, seen) for seen in watch.follow(walker.last, step)]
        walker.last, walker.label = step, label
        return _released(identity, walker)

    def _end_those_seen_before(self, time: float) -> list[Event]:
        events = []
        for identity, walker in list(self._walkers.items()):
            if walker.last and walker.last.time < time:
                how = "remained" if walker.last.time == self._now else "vanished"
                for name, watch in walker.watches.items():
                    walker.held += [(name, seen) for seen in watch.end(walker.last, how)]
                events += _released(identity, self._walkers.pop(identity))
        return events


def _released(identity: int, walker: _Walker) -> list[Event]:
    """A track's events are held back until it has proved to be no flicker."""
    if not walker.last or walker.last.time - walker.first_seen < _SHORTEST_TRACK:
        return []
    held, walker.held = walker.held, []
    return [
        Event(zone, kind, how, identity, walker.label, time, dwell)
        for zone, (kind, how, time, dwell) in held
    ]


def _is_right_of(start: Point, stop: Point, point: Point) -> bool:
    """As seen in the picture, looking from `start` to `stop`."""
    across, down = stop[0] - start[0], stop[1] - start[1]
    return across * (point[1] - start[1]) > down * (point[0] - start[0])


def _crossing(start: Point, stop: Point, before: Point, after: Point) -> int:
    """1 if a step crosses a segment to its right, -1 if to its left, and else 0."""
    sign = _is_right_of(start, stop, after) - _is_right_of(start, stop, before)
    # Looking the same way along the step, whichever way it went, so a step back undoes it exactly.
    first, second = sorted([before, after])
    return sign if _is_right_of(first, second, start) != _is_right_of(first, second, stop) else 0


def _distance(point: Point, start: Point, stop: Point) -> float:
    across, down = stop[0] - start[0], stop[1] - start[1]
    along = (point[0] - start[0]) * across + (point[1] - start[1]) * down
    share = min(max(along / (across**2 + down**2 or 1), 0), 1)
    return math.dist(point, (start[0] + share * across, start[1] + share * down))
