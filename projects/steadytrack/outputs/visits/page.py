"""One page for all the clips under a folder: a timeline by camera, pictures and links."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import jinja2

from steadytrack import __version__
from steadytrack.media.frames import printable
from steadytrack.outputs.visits.records import FOLDER_SUFFIX, Clip, Footage, read_footage
from steadytrack.system.files import replacing

_LATER_HOUR = re.compile(r"-\d{8}-\d{4}(-\d+)?$")  # how a live source's files are named
_TICK_SECONDS = (1, 5, 10, 30, 60, 300, 600, 1800, 3600, 7200, 21_600, 43_200, 86_400)
_MOST_TICKS = 9
_CLOCK_ERROR = 10.0  # seconds by which a recorder's consecutive files may seem to overlap


@dataclass(frozen=True)
class _Recording:
    """A folder of clips. `origin` is its second 0 on the axis: a time since 1970, or else 0."""

    name: str
    url: str
    footage: Footage
    origin: float
    zone: tzinfo | None


class _Card(NamedTuple):
    anchor: str
    recording: _Recording
    clip: Clip


class _Camera(NamedTuple):
    name: str
    recordings: list[_Recording]
    cards: list[_Card]


class _Axis:
    """The span of some cameras' recordings: all by the clock, or all from their own starts."""

    def __init__(self, cameras: Sequence[_Camera]) -> None:
        self.cameras = cameras
        recordings = [recording for camera in cameras for recording in camera.recordings]
        self.zone = recordings[0].zone
        self._start = min(r.origin + r.footage.start for r in recordings)
        self._length = max(max(r.origin + r.footage.end for r in recordings) - self._start, 1.0)

    def place(self, recording: _Recording, start: float, end: float) -> str:
        """The CSS for a bar over these seconds of a recording."""
        left = self._share(recording.origin + start)
        return f"left:{left:.3%};width:{(end - start) / self._length:.3%}"

    def ticks(self) -> Iterator[tuple[str, str]]:
        """The position and the text of each, at round times."""
        days = _TICK_SECONDS[-1] * math.ceil(self._length / _MOST_TICKS / _TICK_SECONDS[-1])
        step = next(s for s in (*_TICK_SECONDS, days) if self._length <= s * _MOST_TICKS)
        pattern = "%H:%M:%S" if step < 60 else "%H:%M" if step < 21_600 else "%b %d %H:%M"
        offset = self.zone.utcoffset(None) if self.zone else None
        ahead = int(offset.total_seconds()) if offset else 0
        first = math.ceil((self._start + ahead) / step) * step - ahead
        for time in range(first, math.floor(self._start + self._length) + 1, step):
            yield f"{self._share(time):.3%}", self.text(time, pattern)

    def text(self, time: float, pattern: str = "%Y-%m-%d %H:%M:%S") -> str:
        if self.zone is None:
            return str(timedelta(seconds=int(time)))
        return datetime.fromtimestamp(time, self.zone).strftime(pattern)

    def _share(self, time: float) -> float:
        return (time - self._start) / self._length


def write_page(path: Path) -> None:
    """Write the page for the clips in its own folder and below."""
    cameras = _cameras(path.parent)
    with_clock = [camera for camera in cameras if camera.recordings[0].zone]
    without = [camera for camera in cameras if not camera.recordings[0].zone]
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    page = templates.get_template("page.html").render(
        axes=[_Axis(group) for group in (with_clock, without) if group],
        total=sum(len(camera.cards) for camera in cameras),
        version=__version__,
    )
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")


def _cameras(out: Path) -> list[_Camera]:
    by_camera: dict[tuple[str, bool], list[_Recording]] = defaultdict(list)
    for folder in sorted(out.rglob(f"*{FOLDER_SUFFIX}")):
        if footage := read_footage(folder):
            recording = _recording(folder.relative_to(out), footage)
            by_camera[_camera_name(recording), recording.zone is None].append(recording)
    rows = []
    for (name, _), recordings in sorted(by_camera.items()):
        recordings.sort(key=lambda recording: recording.origin + recording.footage.start)
        if any(_overlap(*pair) for pair in pairwise(recordings)):  # No one camera made these.
            rows += [(recording.name, [recording]) for recording in recordings]
        else:
            rows.append((name, recordings))
    cameras = []
    for number, (name, recordings) in enumerate(rows, start=1):
        clips = [(recording, clip) for recording in recordings for clip in recording.footage.clips]
        cards = [_Card(f"visit-{number}-{nth}", *pair) for nth, pair in enumerate(clips, start=1)]
        cameras.append(_Camera(name, recordings, cards))
    return cameras


def _overlap(earlier: _Recording, later: _Recording) -> bool:
    shared = earlier.origin + earlier.footage.end - (later.origin + later.footage.start)
    return shared > _CLOCK_ERROR


def _recording(folder: Path, footage: Footage) -> _Recording:
    name = printable(folder.as_posix()).removesuffix(FOLDER_SUFFIX)
    url = "./" + quote(os.fsencode(folder.as_posix()))
    if not footage.start_time:
        return _Recording(name, url, footage, 0.0, None)
    began = datetime.fromisoformat(footage.start_time)
    if began.tzinfo is None:
        began = began.astimezone()
    return _Recording(name, url, footage, began.timestamp(), began.tzinfo)


def _camera_name(recording: _Recording) -> str:
    """Recordings that the clock can line up are one camera's if they share a folder or a stream."""
    if recording.zone is None:
        return recording.name
    folder, _, name = recording.name.rpartition("/")
    return folder or _LATER_HOUR.sub("", name)
