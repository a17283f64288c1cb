"""Video files."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path

import av
from av.container import InputContainer

from steadytrack.errors import InputError
from steadytrack.media.decoding import nominal_rate, open_container, require_video
from steadytrack.media.frames import Header, Source, printable
from steadytrack.media.timeline import Timeline
from steadytrack.structures.frames import RawFrame
from steadytrack.system.threads import usable_cores

_END_TOLERANCE = 1.0  # seconds
_END_TOLERANCE_OF_MP4 = 1.5  # frames
# With this flag an AVI is read by its index, so that frames after damage keep their places.
_OPTIONS = {"fflags": "+sortdts"}
_MOST_THREADS = 8
_EARLIEST_YEAR = 1990  # Devices with no clock write 1904 or 1970.


class Video(Source):
    """A video file. Frames keep their own times; if they have none, `frame_rate` times them."""

    def __init__(self, path: str | Path, frame_rate: float | None = None) -> None:
        self.name, self.location = printable(Path(path).stem), str(path)
        self._label, self._given_rate = printable(self.location), frame_rate

    def raw_frames(self, start: float = 0.0, end: float = math.inf) -> Iterator[RawFrame]:
        self.lost_frames = 0
        seeks = start > 0 and self.can_seek
        with self._open() as container, _decoding_on_threads(container):
            timeline = Timeline(container, self.frame_rate, lambda: self._frame_ticks)
            for frame in read_recording(container, timeline, self._label, start if seeks else 0):
                if frame.timestamp >= end:
                    return
                self.lost_frames = timeline.lost
                if frame.timestamp >= start:
                    yield frame
            self.lost_frames = timeline.lost

    def count_frames(self) -> int:
        """How many there are, without decoding them. Not every header states `length`."""
        return len(self._packet_ticks())

    def _read_header(self) -> Header:
        with self._open() as container:
            is_trimmed = "mp4" in container.format.name and _has_hidden_frames(container)
            return Header(
                frame_rate=nominal_rate(container, self._given_rate),
                length=(self.count_frames() if is_trimmed else container.streams.video[0].frames)
                or None,
                stated_duration=(container.duration or 0) / av.time_base,
                # Only in these does every frame have a time of its own, to keep its number by.
                can_seek=any(name in container.format.name for name in ("mp4", "matroska")),
                start_time=recording_time(container),
            )

    def _open(self) -> InputContainer:
        target = str(Path(self.location).absolute())
        try:
            container = open_container(target, options=_OPTIONS)
        except av.FFmpegError as error:
            raise InputError(f"{self._label}: not a readable video ({error.strerror})") from None
        require_video(container, self._label)
        return container

    @cached_property
    def _frame_ticks(self) -> list[int]:
        """Every frame's time, read without decoding, so that frames keep their numbers."""
        return sorted(tick for tick in self._packet_ticks() if tick is not None)

    def _packet_ticks(self) -> list[int | None]:
        ticks = []
        # A file that breaks off is reported when its frames are read.
        with self._open() as container, suppress(av.FFmpegError):
            for packet in container.demux(container.streams.video[0]):
                if packet.size > 0 and not packet.is_discard:
                    ticks.append(packet.pts)
        return ticks


@contextmanager
def _decoding_on_threads(container: InputContainer) -> Iterator[None]:
    """Decoding several frames at once delays each, which only a live source would mind."""
    decoder = container.streams.video[0].codec_context
    decoder.thread_type, decoder.thread_count = "AUTO", min(usable_cores(), _MOST_THREADS)
    try:
        yield
    finally:
        # PyAV frees a decoder with the GIL held, which a thread still at work needs in order to
        # log. Flushing waits for the threads without it.
        decoder.flush_buffers()


def read_recording(
    container: InputContainer, timeline: Timeline, label: str, start: float = 0.0
) -> Iterator[RawFrame]:
    """The frames from a key frame before `start`, then an error if the recording is not whole."""
    count = 0
    try:
        if start:
            timeline.seek(start)
        for frame in timeline:
            count = frame.index + 1
            yield frame
    except av.FFmpegError as error:
        raise InputError(f"{label}: damaged after frame {count} ({error.strerror})") from None
    stream = container.streams.video[0]
    if "mp4" in container.format.name and timeline.packets < stream.frames:
        # An edit list also leaves frames unread, but then the stated duration is reached.
        ends_at = float(
            ((stream.start_time or 0) + (stream.duration or 0)) * (stream.time_base or 0)
        )
        if timeline.reached + _END_TOLERANCE_OF_MP4 / nominal_rate(container, None) < ends_at:
            raise InputError(f"{label}: cut short, at frame {count} of {stream.frames}")
    if timeline.reached + _END_TOLERANCE < (stated := _stated_end(container)):
        raise InputError(f"{label}: cut short, at {timeline.reached:.1f} s of {stated:.1f}")
    if not count:
        raise InputError(f"{label}: there are no frames in this video")


def recording_time(container: InputContainer) -> datetime | None:
    """When the metadata says that the recording began."""
    # Apple's tag survives exporting, and has the zone of the place.
    for key in ("com.apple.quicktime.creationdate", "creation_time"):
        for pattern in ("%Y-%m-%dT%H:%M:%S.%f%z", "%Y-%m-%dT%H:%M:%S%z", "%Y-%m-%d %H:%M:%S"):
            with suppress(ValueError):
                time = datetime.strptime(container.metadata.get(key, ""), pattern)
                if time.year >= _EARLIEST_YEAR:
                    # UTC says nothing of where the camera was, so it is taken to be here.
                    return time if time.utcoffset() else time.astimezone()
    return None


def _has_hidden_frames(container: InputContainer) -> bool:
    """Whether an MP4 stores more frames than its duration holds, as it does once trimmed."""
    stream = container.streams.video[0]
    seconds = (stream.duration or 0) * (stream.time_base or 0)
    return stream.frames > seconds * (stream.average_rate or 0) + 0.5


def _stated_end(container: InputContainer) -> float:
    """When an AVI or Matroska header says that the picture ends, in seconds; else 0."""
    stream = container.streams.video[0]
    if container.format.name == "avi":
        return float(stream.frames * (stream.time_base or 0))
    if "matroska" not in container.format.name:
        return 0.0
    # The file's own duration is that of its longest stream, which may be the sound.
    whole = (container.duration or 0) / av.time_base
    own = re.fullmatch(r"(\d+):(\d+):([\d.]+)", stream.metadata.get("DURATION", ""))
    if own:
        return min(3600 * int(own[1]) + 60 * int(own[2]) + float(own[3]), whole)
    return whole if len(container.streams) == 1 else 0.0
