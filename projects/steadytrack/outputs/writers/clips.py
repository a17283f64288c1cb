"""NAME.clips/: a short video of each visit, and visits.html, which shows those of all sources.

A visit lasts while anybody is in view, so people who come together share a clip.
"""

import argparse
import math
import time
from collections import defaultdict, deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from steadytrack.media.frames import printable
from steadytrack.media.images import fitted_size, resize, write_image
from steadytrack.outputs.annotated import AnnotatedVideo, Painter
from steadytrack.outputs.presence import Presence
from steadytrack.outputs.summary import SourceSummary
from steadytrack.outputs.visits.records import FOLDER_SUFFIX, Clip, Footage, write_footage
from steadytrack.outputs.writer import Reads, Run, Writer
from steadytrack.pipeline.results import TrackedFrame
from steadytrack.system.claims import Claim, NameTaken

_LEAD_IN, _LEAD_OUT, _LONGEST = 1.0, 2.0, 60.0  # seconds
_MOST_LEADING_FRAMES = 30  # Each holds a decoded picture.
_THUMBNAIL = (400, 400)
_PAGE_STEM, _PAGE_SUFFIX = "visits", ".html"
_RENEW_EVERY = 60.0  # seconds of a long run
_PAGE_SHARE = 0.01  # the most of a run's time that renewing a long page may take


class VisitClips(Writer):
    suffixes = (FOLDER_SUFFIX,)
    reads = Reads.PICTURES

    _page_due = 0.0  # The sources of a run share the page.

    @classmethod
    def add_arguments(cls, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "--clips", action="store_true", help="write a video of each visit, and visits.html"
        )

    @classmethod
    def is_wanted(cls, options: argparse.Namespace) -> bool:
        return options.clips

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._folder = run.path(FOLDER_SUFFIX)
        self._folder.mkdir(exist_ok=True)
        self._footage = Footage(run.clock(0), math.inf, 0.0)
        self._leading: deque[TrackedFrame] = deque(maxlen=_MOST_LEADING_FRAMES)
        self._open: _OpenClip | None = None
        self._renewed_at = time.monotonic()

    def write(self, result: TrackedFrame) -> None:
        now = self._footage.end = result.timestamp
        self._footage.start = min(self._footage.start, now)
        if self._open and self._open.is_over(now):
            self._close_clip()
        if self._open is None and len(result.tracks):
            self._open = _OpenClip(self.run, self._folder, len(self._footage.clips) + 1)
            while self._leading:
                self._open.write(self._leading.popleft())
        if self._open:
            self._open.write(result)
        else:
            self._leading.append(result)
        while self._leading and now - self._leading[0].timestamp >= _LEAD_IN:
            self._leading.popleft()
        if time.monotonic() - self._renewed_at >= _RENEW_EVERY:
            self._renew_page()

    def close(self) -> None:
        self._close_clip()
        if self._footage.start <= self._footage.end:
            write_footage(self._folder, self._footage)

    @classmethod
    def finish(cls, options: argparse.Namespace, summaries: Sequence[SourceSummary]) -> None:
        if summaries:
            claim = Claim.numbered(options.out, _PAGE_STEM, [_PAGE_SUFFIX], _PAGE_STEM)
            print(f"Open {printable(str(_write_page(claim)))} to see the visits")

    def _close_clip(self) -> None:
        ending, self._open = self._open, None
        if ending and (clip := ending.close()):
            self._footage.clips.append(clip)

    def _renew_page(self) -> None:
        """A live run has no end at which to write it."""
        began = self._renewed_at = time.monotonic()
        write_footage(self._folder, self._footage)
        if began < VisitClips._page_due:
            return
        with suppress(NameTaken):  # Another source is at it.
            names = [_PAGE_STEM + _PAGE_SUFFIX]
            _write_page(Claim(self.run.options.out, _PAGE_STEM, names, _PAGE_STEM))
            VisitClips._page_due = began + (time.monotonic() - began) / _PAGE_SHARE


def _write_page(claim: Claim) -> Path:
    from steadytrack.outputs.visits.page import write_page  # Jinja is slow to import.

    path = claim.folder / (claim.title + _PAGE_SUFFIX)
    with claim:
        claim.begin(keep_earlier=True)
        write_page(path)
    return path


class _OpenClip:
    def __init__(self, run: Run, folder: Path, number: int) -> None:
        self._run, self._number, self._path = run, number, folder / f"{number}.mp4"
        self._video, self._presence = AnnotatedVideo(self._path, run), Presence()
        self._start, self._last_seen = math.inf, 0.0
        self._best: TrackedFrame | None = None
        self._best_worth = -math.inf

    def is_over(self, now: float) -> bool:
        return now - self._last_seen > _LEAD_OUT or now - self._start >= _LONGEST

    def write(self, result: TrackedFrame) -> None:
        self._start = min(self._start, result.timestamp)
        self._presence.update(result)
        self._video.write(result)
        if len(result.tracks):
            self._last_seen = result.timestamp
            # The picture to show has the most people, the nearest and the surest.
            boxes = result.tracks.boxes.clip(0, result.source_size * 2)
            worth = ((boxes[:, 2:] - boxes[:, :2]).prod(axis=1) ** 0.5) @ result.tracks.scores
            if worth > self._best_worth:
                self._best, self._best_worth = result, worth

    def close(self) -> Clip | None:
        """None if all that it caught was a flicker."""
        self._video.close()
        visits = self._presence.counted()
        if not visits or self._best is None:
            self._path.unlink(missing_ok=True)
            return None
        picture = Painter(self._run).paint(self._best)
        size = fitted_size((picture.shape[1], picture.shape[0]), _THUMBNAIL)
        write_image(self._path.with_suffix(".jpg"), resize(picture, size), jpeg_quality=85)
        ids = defaultdict(list)
        for identity, visit in visits.items():
            ids[self._run.classes[visit.label]].append(identity)
        first_seen = min(visit.first_seen for visit in visits.values())
        last_seen = max(visit.last_seen for visit in visits.values())
        end = self._presence.last_time
        return Clip(self._number, self._start, end, first_seen, last_seen, dict(ids))
