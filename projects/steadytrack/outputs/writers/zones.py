"""NAME.zones.csv and NAME.zone_totals.csv: who entered which area, and who crossed which line."""

import argparse
import bisect
import csv
import io
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from steadytrack.formats.zone_files import Zone, read_zones
from steadytrack.outputs.text_files import LineWriter, ReservedTable, as_text
from steadytrack.outputs.writer import Run
from steadytrack.outputs.zone_events import Event, ZoneCounter, directions
from steadytrack.pipeline.results import TrackedFrame
from steadytrack.structures.frames import Frame

FORMAT_VERSION = 1

_EVENT_HEADER = ("zone", "event", "how", "id", "class", "time_s", "clock", "dwell_s", "version")
_TOTAL_HEADER = ("zone", "event", "direction", "count", "mean_dwell_s", "version")
_NUMBERS_IN_A_ROW = 64  # bytes at most, beside the zone's name
_COLOUR, _FONT = (0, 220, 255), cv2.FONT_HERSHEY_SIMPLEX


class ZoneTables(LineWriter):
    suffixes = (".zones.csv", ".zone_totals.csv")

    @classmethod
    def add_arguments(cls, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "--zones", type=Path, metavar="FILE", help="count at areas and lines drawn in LabelMe"
        )

    @classmethod
    def is_wanted(cls, options: argparse.Namespace) -> bool:
        return bool(options.zones and read_zones(options.zones))

    def __init__(self, run: Run) -> None:
        self._zones = read_zones(run.options.zones)
        super().__init__(run)
        self._append_rows([_EVENT_HEADER])
        self._totals = ReservedTable(run.path(self.suffixes[1]), _TOTAL_HEADER)
        self._totals.reserve(sum(2 * (_NUMBERS_IN_A_ROW + 4 * len(z.name)) for z in self._zones))
        self._counter: ZoneCounter | None = None
        self._first_size, self._now = (1, 1), 0.0
        # Video is drawn later, so its counts are looked up by when each event was settled.
        self._settled_at: dict[tuple[str, str], list[float]] = defaultdict(list)
        self._dwell: dict[str, float] = defaultdict(float)
        run.overlays.append(self._draw)

    def write(self, result: TrackedFrame) -> None:
        if self._counter is None:
            self._first_size = result.source_size
            self._counter = ZoneCounter(self._zones, result.source_size)
        tracks = result.tracks
        if result.source_size != self._first_size:  # A stream may change its size.
            scale = np.divide(self._first_size, result.source_size)
            tracks = replace(tracks, boxes=tracks.boxes * np.tile(scale, 2))
        self._now = result.timestamp
        self._record(self._counter.update(result.timestamp, tracks))

    def close(self) -> None:
        try:
            self._record(self._counter.finish() if self._counter else [])
        finally:
            super().close()
            self._totals.write(self._total_rows())

    def _record(self, events: Sequence[Event]) -> None:
        for event in events:
            if event.how != "remained":
                counted_as = event.how if event.kind == "crossing" else event.kind
                self._settled_at[event.zone, counted_as].append(self._now)
            self._dwell[event.zone] += event.dwell or 0.0
        if events:
            self._append_rows(map(self._event_row, events))

    def _event_row(self, event: Event) -> tuple[object, ...]:
        who = event.identity, self.run.classes[event.label]
        when = f"{event.time:.3f}", self.run.clock(event.time)
        dwell = "" if event.dwell is None else f"{event.dwell:.3f}"
        return event.zone, event.kind, event.how, *who, *when, dwell, FORMAT_VERSION

    def _append_rows(self, rows: Iterable[Sequence[object]]) -> None:
        text = io.StringIO()
        csv.writer(text).writerows(map(as_text, row) for row in rows)
        self.append(text.getvalue())

    def _total_rows(self) -> Iterator[tuple[object, ...]]:
        for zone in self._zones:
            if zone.is_line:
                for direction, count in self._counts(zone, self._now).items():
                    yield zone.name, "crossing", direction, count, "", FORMAT_VERSION
                continue
            entries, exits = self._counts(zone, self._now).values()
            mean_dwell = f"{self._dwell[zone.name] / entries:.3f}" if entries else ""
            yield zone.name, "entry", "", entries, mean_dwell, FORMAT_VERSION
            yield zone.name, "exit", "", exits, "", FORMAT_VERSION

    def _counts(self, zone: Zone, time: float) -> dict[str, int]:
        names = sorted(directions(zone)) if zone.is_line else ["entry", "exit"]
        return {name: bisect.bisect(self._settled_at[zone.name, name], time) for name in names}

    def _draw(self, picture: np.ndarray, frame: Frame) -> None:
        size = picture.shape[1], picture.shape[0]
        for zone in self._counter.zones if self._counter else []:
            points = np.rint(zone.fitted_to(size).points).clip(-1e6, 1e6).astype(np.int32)
            cv2.polylines(picture, [points], not zone.is_line, _COLOUR, 2, cv2.LINE_AA)
            counts = self._counts(zone, frame.timestamp).items()
            text = f"{zone.name}: " + ", ".join(f"{name} {count}" for name, count in counts)
            _label(picture, text, points[points[:, 1].argmin()])


def _label(picture: np.ndarray, text: str, corner: np.ndarray) -> None:
    """A tag that stands on `corner`, or as near to it as is in the picture."""
    (width, height), _ = cv2.getTextSize(text, _FONT, 0.5, 1)
    left = max(min(int(corner[0]), picture.shape[1] - width - 6), 0)
    bottom = min(max(int(corner[1]), height + 8), picture.shape[0])
    cv2.rectangle(picture, (left, bottom - height - 8), (left + width + 6, bottom), _COLOUR, -1)
    cv2.putText(picture, text, (left + 3, bottom - 5), _FONT, 0.5, (0, 0, 0), 1, cv2.LINE_AA)
