"""One run of `steadytrack track` on one source: from tracked frames to files."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from steadytrack.association import Tracks
from steadytrack.data.box_table import BoxTable
from steadytrack.data.frames import Frame, Source
from steadytrack.errors import InputError
from steadytrack.inference import outputs
from steadytrack.inference.frame_tracker import Detections
from steadytrack.inference.history import FrameTracks, refined_table
from steadytrack.inference.tally import Tally
from steadytrack.inference.video_tracker import TrackedFrame, VideoTracker, select
from steadytrack.progress import with_progress
from steadytrack.threads import read_ahead

VIDEO_SIZE = (960, 544)

_NO_DETECTIONS = Detections(np.empty((0, 4)), np.empty(0), np.empty(0, np.int64))


@dataclass(frozen=True)
class TrackingJob:
    """What to write, and for which part of the footage.

    Attributes:
        ignore_mask: (H, W) booleans of any size; a box whose centre is on a true one is dropped.
        should_stop: asked at each frame; true ends the run with complete files.
    """

    out: Path
    video: bool = True
    offline: bool = False
    save_detections: bool = False
    start: float = 0.0
    end: float = math.inf
    ignore_mask: np.ndarray | None = None
    should_stop: Callable[[], bool] = bool

    def check(self, names: list[str], inputs: Iterable[str | Path | None]) -> None:
        """Refuse a run whose files would replace one another or any of `inputs`."""
        if repeated := {name for name in names if names.count(name) > 1}:
            raise InputError(f"two sources are named {min(repeated)}; track them one at a time")
        existing = [Path(path) for path in inputs if path and Path(path).exists()]
        suffixes = [".txt", ".jsonl", ".people.csv"] + [".mp4"] * self.video
        suffixes += [".det.txt", ".camera_motion.txt"] * self.save_detections
        for target in (self.out / f"{name}{suffix}" for name in names for suffix in suffixes):
            if target.exists() and any(target.samefile(path) for path in existing):
                raise InputError(f"{target} is an input and would be overwritten; change --out")
        self.out.mkdir(parents=True, exist_ok=True)

    def run(self, source: Source, tracker: VideoTracker) -> Tally:
        if self.offline and source.is_live:
            raise InputError("--offline needs a recording, not a camera or a stream")
        tally = Tally(source.name)
        tracked = self._progress(tracker.track(source, self.start, self.end), source, "Tracking")
        with ExitStack() as files:
            results = tally.watching_detections(self._saving_detections(tracked, source, files))
            size = max(tracker.size, VIDEO_SIZE, key=math.prod)
            if self.offline:
                results = self._with_hindsight(results, source, size)
            elif self.video and size != tracker.size and not source.is_live:
                # The detector's frames are too small to watch.
                larger = read_ahead(source.frames(size, self.start, self.end), 4)
                results = (replace(r, frame=f) for r, f in zip(results, larger, strict=False))
            self._write(tally.watching_tracks(self._masked(results)), source, tracker.classes)
        if not tally.frames and not self.should_stop():
            raise InputError(f"{source.name} has no frames from {self.start:g} s to {self.end:g} s")
        return tally

    def replay(self, source: Source, table: BoxTable) -> None:
        """Write the files for tracks that are already known."""
        names = tuple(f"class{number}" for number in range(1, table.classes.max(initial=1) + 1))
        frames = self._progress(source.frames(VIDEO_SIZE, self.start, self.end), source, "Drawing")
        results = self._masked(_with_tracks(frames, table))
        self._write(results, source, names if len(names) > 1 else ("person",))

    def _progress(self, items: Iterable, source: Source, verb: str) -> Iterator:
        total = source.length
        if total and (self.start > 0 or self.end < math.inf):
            rate = source.frame_rate
            total = max(math.ceil(min(total, self.end * rate)) - math.ceil(self.start * rate), 0)
        for item in with_progress(items, f"{verb} {source.name}", total):
            yield item
            if self.should_stop():
                return

    def _write(
        self, results: Iterable[TrackedFrame], source: Source, classes: tuple[str, ...]
    ) -> None:
        with ExitStack() as stack:
            files: list[outputs.Output] = []
            for result in results:
                # Opened at the first frame, so that unreadable input replaces no earlier output.
                files = files or [
                    stack.enter_context(closing(file)) for file in self._open(source, classes)
                ]
                for file in files:
                    file.write(result)

    def _open(self, source: Source, classes: tuple[str, ...]) -> Iterator[outputs.Output]:
        stem = self.out / source.name
        yield outputs.MOTText(Path(f"{stem}.txt"))
        yield outputs.JsonLines(Path(f"{stem}.jsonl"), classes)
        yield outputs.PeopleTable(Path(f"{stem}.people.csv"), Path(f"{stem}.people"), classes)
        if self.video:
            yield outputs.AnnotatedVideo(Path(f"{stem}.mp4"), source.frame_rate, classes)

    def _saving_detections(
        self, results: Iterable[TrackedFrame], source: Source, stack: ExitStack
    ) -> Iterator[TrackedFrame]:
        stem = self.out / source.name
        files: list[outputs.Output] = []
        if self.save_detections:
            files.append(outputs.DetectionsText(Path(f"{stem}.det.txt")))
            files.append(outputs.CameraMotionText(Path(f"{stem}.camera_motion.txt")))
        for file in files:
            stack.callback(file.close)
        for result in results:
            for file in files:
                file.write(result)
            yield result

    def _masked(self, results: Iterable[TrackedFrame]) -> Iterator[TrackedFrame]:
        for result in results:
            if self.ignore_mask is not None:
                size = np.array(self.ignore_mask.shape[::-1])
                centres = (result.tracks.boxes[:, :2] + result.tracks.boxes[:, 2:]) / 2
                x, y = np.clip(centres / result.frame.source_size * size, 0, size - 1).astype(int).T
                result = replace(result, tracks=select(result.tracks, ~self.ignore_mask[y, x]))
            yield result

    def _with_hindsight(
        self, results: Iterable[TrackedFrame], source: Source, size: tuple[int, int]
    ) -> Iterator[TrackedFrame]:
        """Track to the end, then read the frames again for the refined tracks."""
        history: list[FrameTracks] = []
        failure = None
        try:
            for result in results:
                history.append(result.without_picture())
        except InputError as error:
            failure = error
        if history:
            end = math.nextafter(history[-1].timestamp, math.inf)
            frames = read_ahead(source.frames(size, self.start, end), 4)
            again = (frame for _, frame in zip(history, frames, strict=False))
            drawn = with_progress(again, f"Writing {source.name}", len(history))
            yield from _with_tracks(drawn, refined_table(history))
        if failure:
            raise failure


def _with_tracks(frames: Iterable[Frame], table: BoxTable) -> Iterator[TrackedFrame]:
    for frame in frames:
        rows = table[table.frame_slices([frame.index + 1])[0]]
        tracks = Tracks(rows.ids, rows.boxes, rows.scores, rows.classes - 1, np.arange(len(rows)))
        yield TrackedFrame(frame, _NO_DETECTIONS, tracks, None)
