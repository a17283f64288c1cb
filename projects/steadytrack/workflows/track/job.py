"""One run of `steadytrack track` on one source: from tracked frames to files."""

import errno
import math
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from steadytrack.errors import InputError
from steadytrack.formats.mot_files import write_table
from steadytrack.formats.sequences import require_distinct_names
from steadytrack.media.frames import Source
from steadytrack.outputs import files as outputs
from steadytrack.outputs.tally import Tally
from steadytrack.pipeline.history import refined_table
from steadytrack.pipeline.video_tracker import TrackedFrame, VideoTracker
from steadytrack.structures.box_table import BoxTable
from steadytrack.structures.detections import Detections
from steadytrack.structures.frames import Frame
from steadytrack.structures.tracks import FrameTracks, Tracks
from steadytrack.system.progress import with_progress
from steadytrack.system.threads import read_ahead

VIDEO_SIZE = (960, 544)

_CANNOT_WRITE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EPERM)
_NO_DETECTIONS = Detections(np.empty((0, 4)), np.empty(0), np.empty(0, np.int64))


@dataclass(frozen=True)
class TrackingJob:
    """What to write, and for which part of the footage.

    Attributes:
        cvat: also write the tracks as labels for CVAT, and the frames to check first.
        ignore_mask: (H, W) booleans of any size; a box whose centre is on a true one is dropped.
        should_stop: asked at each frame; true ends the run with complete files.
    """

    out: Path
    video: bool = True
    offline: bool = False
    save_detections: bool = False
    cvat: bool = False
    start: float = 0.0
    end: float = math.inf
    ignore_mask: np.ndarray | None = None
    should_stop: Callable[[], bool] = bool

    def check(self, names: list[str], inputs: Iterable[str | Path | None]) -> None:
        """Refuse a run whose files would replace one another or any of `inputs`."""
        require_distinct_names(names)
        existing = [Path(path) for path in inputs if path and Path(path).exists()]
        suffixes = [".txt", ".jsonl", ".people.csv"] + [".mp4"] * self.video
        suffixes += [".det.txt", ".camera_motion.txt"] * self.save_detections
        suffixes += [".cvat.zip", ".review.csv"] * self.cvat
        for target in (self.out / f"{name}{suffix}" for name in names for suffix in suffixes):
            if target.exists() and any(target.samefile(path) for path in existing):
                raise InputError(f"{target} is an input and would be overwritten; change --out")
        self.out.mkdir(parents=True, exist_ok=True)
        with self._naming_the_folder():
            # An unwritable folder should fail now, and not after a model has been loaded.
            tempfile.TemporaryFile(dir=self.out).close()

    def run(self, source: Source, tracker: VideoTracker) -> Tally:
        if self.offline and source.is_live:
            raise InputError("--offline needs a recording, not a camera or a stream")
        tally = Tally(source.name)
        tracked = self._progress(tracker.track(source, self.start, self.end), source, "Tracking")
        with self._naming_the_folder(), ExitStack() as files:
            saved = _written(tracked, self._open_detections(source), files)
            results = tally.watching_detections(saved)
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
        frames = self._progress(source.frames(VIDEO_SIZE, self.start, self.end), source, "Drawing")
        with self._naming_the_folder():
            self._write(self._masked(_with_tracks(frames, table)), source, _class_names(table))

    def write_without_footage(self, name: str, frame_rate: float, table: BoxTable) -> None:
        """Write those files of known tracks that need no frames."""
        with self._naming_the_folder():
            write_table(self.out / f"{name}.txt", table)
            if self.cvat:
                labelling = outputs.LabellingFiles(self.out / name, frame_rate, _class_names(table))
                labelling.add(table)
                labelling.close()

    @contextmanager
    def _naming_the_folder(self) -> Iterator[None]:
        """The system's error for a full disk names no file, or only a scratch one."""
        try:
            yield
        except OSError as error:
            if error.errno not in _CANNOT_WRITE:
                raise
            raise InputError(f"cannot write in {self.out}: {error.strerror}") from None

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
            for _ in _written(results, self._open(source, classes), stack):
                pass

    def _open(self, source: Source, classes: tuple[str, ...]) -> Iterator[outputs.Output]:
        stem = self.out / source.name
        yield outputs.MOTText(Path(f"{stem}.txt"))
        yield outputs.JsonLines(Path(f"{stem}.jsonl"), classes)
        yield outputs.PeopleTable(Path(f"{stem}.people.csv"), Path(f"{stem}.people"), classes)
        if self.video:
            yield outputs.AnnotatedVideo(Path(f"{stem}.mp4"), source.frame_rate, classes)
        if self.cvat:
            yield outputs.LabellingFiles(stem, source.frame_rate, classes)

    def _open_detections(self, source: Source) -> Iterator[outputs.Output]:
        if self.save_detections:
            yield outputs.DetectionsText(self.out / f"{source.name}.det.txt")
            yield outputs.CameraMotionText(self.out / f"{source.name}.camera_motion.txt")

    def _masked(self, results: Iterable[TrackedFrame]) -> Iterator[TrackedFrame]:
        for result in results:
            if self.ignore_mask is not None:
                size = np.array(self.ignore_mask.shape[::-1])
                centres = (result.tracks.boxes[:, :2] + result.tracks.boxes[:, 2:]) / 2
                x, y = np.clip(centres / result.frame.source_size * size, 0, size - 1).astype(int).T
                result = replace(result, tracks=result.tracks.select(~self.ignore_mask[y, x]))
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


def _written(
    results: Iterable[TrackedFrame], unopened: Iterator[outputs.Output], stack: ExitStack
) -> Iterator[TrackedFrame]:
    """Pass results on once they are written. `stack` closes the files."""
    files: list[outputs.Output] = []
    for result in results:
        # Opened at the first frame, so that unreadable input replaces no earlier output.
        files += [stack.enter_context(closing(file)) for file in unopened]
        for file in files:
            file.write(result)
        yield result


def _class_names(table: BoxTable) -> tuple[str, ...]:
    """Stored detections number their classes, and do not name them."""
    count = table.classes.max(initial=1)
    return tuple(f"class{number + 1}" for number in range(count)) if count > 1 else ("person",)


def _with_tracks(frames: Iterable[Frame], table: BoxTable) -> Iterator[TrackedFrame]:
    for frame in frames:
        rows = table[table.frame_slices([frame.index + 1])[0]]
        tracks = Tracks(rows.ids, rows.boxes, rows.scores, rows.classes - 1, np.arange(len(rows)))
        yield TrackedFrame(frame, _NO_DETECTIONS, tracks, None)
