"""NAME.people.csv: a row for each id that is no flicker."""

import os

from steadytrack.outputs.presence import Presence, Visit
from steadytrack.outputs.text_files import ReservedTable
from steadytrack.outputs.writer import Run, Writer
from steadytrack.outputs.writers.thumbnails import thumbnail_name
from steadytrack.pipeline.results import TrackedFrame

_HEADER = (
    *("id", "class", "first_seen_s", "last_seen_s", "frames", "thumbnail"),
    *("first_seen_clock", "last_seen_clock"),
)
_NUMBERS_IN_A_ROW = 160  # bytes at most, beside the names


class PeopleTable(Writer):
    suffixes = (".people.csv",)

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._presence = Presence()
        self._table = ReservedTable(run.path(self.suffixes[0]), _HEADER)
        names = run.stem.name + max(run.classes, key=len)
        self._row_size = _NUMBERS_IN_A_ROW + len(os.fsencode(names))

    def write(self, result: TrackedFrame) -> None:
        newcomers = set(result.tracks.ids.tolist()).difference(self._presence.visits)
        self._table.reserve(len(newcomers) * self._row_size)
        self._presence.update(result)

    def close(self) -> None:
        self._table.write(self._row(*visit) for visit in self._presence.counted().items())

    def _row(self, identity: int, visit: Visit) -> tuple[object, ...]:
        run, times = self.run, (visit.first_seen, visit.last_seen)
        seconds = (f"{time:.3f}" for time in times)
        thumbnail = f"./{thumbnail_name(run, identity)}"
        name = run.classes[visit.label]
        return identity, name, *seconds, visit.frames, thumbnail, *map(run.clock, times)
