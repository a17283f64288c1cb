"""`steadytrack track` on one source: from tracked frames to files."""

import argparse
import hashlib
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from steadytrack.errors import InputError
from steadytrack.media.blank import BlankFootage
from steadytrack.media.frames import FrameFolder, Source
from steadytrack.outputs.summary import SourceSummary
from steadytrack.outputs.tally import Tally
from steadytrack.outputs.writer import Reads, Run, Writer, all_writers, default_options
from steadytrack.pipeline.results import TrackedFrame
from steadytrack.pipeline.video_tracker import VideoTracker
from steadytrack.system.claims import Claim
from steadytrack.system.progress import with_progress
from steadytrack.system.stopping import stop_requested
from steadytrack.workflows.track.filters import with_people_hidden, without_masked
from steadytrack.workflows.track.offline import Hindsight

VIDEO_SIZE = (960, 544)
LIVE_FILE_SECONDS = 3600

_HEADER_BYTES, _OPENING_BYTES = 2**10, 2**18


def wanted_writers(options: argparse.Namespace) -> list[type[Writer]]:
    return [writer for writer in all_writers() if writer.is_wanted(options)]


@dataclass(frozen=True)
class TrackingJob:
    """What to write, and for which part of the footage.

    Attributes:
        options: the flags that the writers read.
        ignore_mask: (H, W) booleans of any size; a box whose centre is on a true one is dropped.
        start_time: the clock at each source's first frame, in place of what the source says.
        inputs: the files that the command reads, which no output replaces.
        resume_key: if set, a source that was finished under the same key is not done again.
        alone: whether one source has the cores and the terminal to itself.
    """

    out: Path
    tracker: VideoTracker
    options: argparse.Namespace = field(default_factory=default_options)
    writers: Sequence[type[Writer]] = field(
        default_factory=lambda: wanted_writers(default_options())
    )
    start: float = 0.0
    end: float = math.inf
    offline: bool = False
    blur: bool = False
    ignore_mask: np.ndarray | None = None
    start_time: datetime | None = None
    inputs: Sequence[str | Path | None] = ()
    resume_key: str | None = None
    alone: bool = True

    def run(self, source: Source, subfolder: Path = Path()) -> Iterator[SourceSummary]:
        """Track the source, and yield a summary for each set of files: one, or one an hour."""
        if source.is_live:
            with self._tracked(source) as results:
                yield from self._run_live(source, results)
            return
        with self._claim(self.out / subfolder, source.name, source) as claim:
            earlier, key = claim.earlier_result, [self.resume_key, source.identity]
            if self.resume_key and earlier and earlier["key"] == key:
                summary = SourceSummary(**earlier["summary"])
                summary = replace(summary, text=f"{source.name}: finished by an earlier run")
            else:
                with self._tracked(source) as results:
                    summary = self._write(source, claim, results)
            # The folder may have been reached by another way this time.
            summary = replace(summary, stem=(subfolder / claim.title).as_posix())
            if summary.frames and not summary.error and not stop_requested.is_set():
                claim.finish(dict(key=key, summary=asdict(summary)))
        yield summary

    def _run_live(self, source: Source, tracked: Iterator[TrackedFrame]) -> Iterator[SourceSummary]:
        hours = itertools.groupby(tracked, lambda result: result.timestamp // LIVE_FILE_SECONDS)
        for hour, results in hours:
            name, began = source.name, self.start_time or source.start_time or datetime.now()
            if hour:
                name += f"-{began + timedelta(seconds=hour * LIVE_FILE_SECONDS):%Y%m%d-%H%M}"
            with self._claim(self.out, name, source) as claim:
                summary = self._write(source, claim, results)
            yield summary

    def _claim(self, folder: Path, name: str, source: Source) -> Claim:
        suffixes = [suffix for writer in self.writers for suffix in writer.suffixes]
        if source.is_live:
            return Claim.numbered(folder, name, suffixes, None, self.inputs)
        inputs = source.location, *self.inputs
        return Claim.numbered(folder, name, suffixes, _recording(source), inputs)

    @contextmanager
    def _tracked(self, source: Source) -> Iterator[Iterator[TrackedFrame]]:
        """The results until a stop is asked for. Leaving the block ends the threads behind them."""
        with ExitStack() as stack:
            results = self.tracker.track(source, self.start, self.end, alone=self.alone)
            stack.callback(results.close)
            if self.alone or not source.is_live:
                label, total = f"Tracking {source.name}", self._frame_count(source)
                results = stack.enter_context(closing(with_progress(results, label, total)))
            yield _until_stopped(results)

    def _frame_count(self, source: Source) -> int | None:
        if not source.length or (self.start == 0 and self.end == math.inf):
            return source.length
        last = math.ceil(min(source.length, self.end * source.frame_rate))
        return max(last - math.ceil(self.start * source.frame_rate), 0)

    def _write(
        self, source: Source, claim: Claim, results: Iterator[TrackedFrame]
    ) -> SourceSummary:
        """Footage that turns out to be damaged ends the files there, and the summary says so."""
        # Nothing is replaced until there is a frame, so unreadable input costs no earlier output.
        first = next(results, None)
        if first is None:
            if stop_requested.is_set():
                return SourceSummary(source.name, claim.title)
            raise InputError(f"{source.name} has no frames from {self.start:g} s to {self.end:g} s")
        claim.begin()
        picture_size = max(self.tracker.size, VIDEO_SIZE, key=math.prod)
        start_time = self.start_time or source.start_time
        stem, classes = claim.folder / claim.title, self.tracker.classes
        run = Run(stem, classes, source.frame_rate, picture_size, start_time, self.options)
        tally = Tally(source.name)
        results = tally.watching_detections(itertools.chain([first], results))
        if self.offline:
            self._write_with_hindsight(source, run, tally, results)
        else:
            self._feed(run, Reads, tally.watching_tracks(self._filtered(results)))

        notes = [source.losses()]
        if claim.title != source.name and not source.is_live:
            notes.append(
                f"Its files are named {claim.title}, as others have the name {source.name}"
            )
        return tally.summary(claim.title, run.clock(0), notes)

    def _write_with_hindsight(
        self, source: Source, run: Run, tally: Tally, results: Iterable[TrackedFrame]
    ) -> None:
        hindsight = Hindsight(self.tracker, keeps_detections=self.blur)
        self._feed(run, [Reads.DETECTIONS], hindsight.remembering(results))
        # The tables come first and take no time, since a kill may follow a request to stop.
        self._feed(run, [Reads.TRACKS], tally.watching_tracks(self._filtered(hindsight.refined())))
        if any(writer.reads is Reads.PICTURES for writer in self.writers):
            again = hindsight.refined_with_pictures(source, self.start)
            with closing(with_progress(again, f"Writing {source.name}", tally.frames)) as drawn:
                self._feed(run, [Reads.PICTURES], self._filtered(drawn))

    def _filtered(self, results: Iterable[TrackedFrame]) -> Iterable[TrackedFrame]:
        if self.blur:
            results = with_people_hidden(results)
        if self.ignore_mask is not None:
            results = without_masked(results, self.ignore_mask)
        return results

    def _feed(self, run: Run, stages: Iterable[Reads], results: Iterable[TrackedFrame]) -> None:
        kinds = [writer for stage in stages for writer in self.writers if writer.reads is stage]
        with ExitStack() as stack:
            writers = [stack.enter_context(closing(kind(run))) for kind in kinds]
            for result in results:
                for writer in writers:
                    writer.write(result)


def _until_stopped(results: Iterable[TrackedFrame]) -> Iterator[TrackedFrame]:
    for result in results:
        yield result
        if stop_requested.is_set():
            return


def _recording(source: Source) -> object:
    """The same for a file that has grown or been touched, but not for a new one under its name."""
    path = Path(source.location)
    if isinstance(source, BlankFootage):
        return path
    first = source.images[0] if isinstance(source, FrameFolder) else path
    try:
        with first.open("rb") as file:
            opening = file.read(_OPENING_BYTES)
    except OSError as error:
        raise InputError(f"{source.name}: {error.strerror}") from None
    # A recorder rewrites the header when it closes the file.
    return path, hashlib.sha256(opening[_HEADER_BYTES:] or opening).hexdigest()
