"""Video files, stream URLs and cameras."""

import bisect
import itertools
import math
import re
import time
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from urllib.parse import urlparse

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from steadytrack.errors import InputError
from steadytrack.media.frames import Source
from steadytrack.media.images import fitted_size, is_nearly_black, require_size_within_limit, resize
from steadytrack.structures.frames import DEFAULT_FRAME_RATE, Frame

_STREAM_TIMEOUT, _END_TOLERANCE = 15.0, 1.0  # seconds


class Video(Source):
    """A file, or a stream if `location` is a URL. Frames keep their own timestamps."""

    def __init__(self, location: str | Path) -> None:
        self.is_live = isinstance(location, str)
        self.location = self._label = str(location)
        self.name = Path(location).stem
        if self.is_live:
            address = urlparse(self.location)
            self.name = Path(address.path).stem or "stream"
            # A camera's URL often holds its password.
            self._label = f"{address.scheme}://{address.hostname}{address.path}"
        # A stream may take only one connection, so the first reading reuses this one.
        self._unread: InputContainer | None = self._open()
        stream = self._unread.streams.video[0]
        self.frame_rate = float(stream.average_rate or DEFAULT_FRAME_RATE)
        self.length = stream.frames or None
        self.stated_duration = (self._unread.duration or 0) / av.time_base
        # Only in these does every frame have a time of its own, by which it keeps its number.
        self.can_seek = any(name in self._unread.format.name for name in ("mp4", "matroska"))
        if not self.is_live:
            self._unread.close()
            self._unread = None

    def frames(
        self, bounds: tuple[int, int] | None = None, start: float = 0.0, end: float = math.inf
    ) -> Iterator[Frame]:
        container, self._unread = self._unread or self._open(), None
        convert, index = _Converter(bounds), -1
        with container:
            try:
                for index, timestamp, picture in self._pictures(container, start):
                    if timestamp >= end:
                        return
                    if timestamp >= start:
                        image, size = convert(picture)
                        yield Frame(image, index, timestamp, size)
            except av.FFmpegError as error:
                raise InputError(
                    f"{self._label}: damaged after frame {index + 1} ({error.strerror})"
                ) from None
        if index < 0:
            raise InputError(f"{self._label}: there are no frames in this video")

    def count_frames(self) -> int:
        """How many there are, without decoding them. Not every header states `length`."""
        with self._open() as container:
            packets = container.demux(container.streams.video[0])
            return sum(packet.size > 0 and not packet.is_discard for packet in packets)

    def _open(self) -> InputContainer:
        target = self.location if self.is_live else str(Path(self.location).absolute())
        try:
            container = av.open(target, timeout=_STREAM_TIMEOUT, metadata_errors="replace")
        except av.FFmpegError as error:
            raise InputError(f"{self._label}: not a readable video ({error.strerror})") from None
        # FFmpeg plays a text file as a video of a terminal.
        if not container.streams.video or container.format.name == "tty":
            container.close()
            raise InputError(f"{self._label}: there is no video in this file")
        codec = container.streams.video[0].codec_context
        if codec is None:
            raise InputError(f"{self._label}: there is no decoder for this video")
        require_size_within_limit(self._label, (codec.width, codec.height))
        return container

    def _pictures(
        self, container: InputContainer, start: float
    ) -> Iterator[tuple[int, float, av.VideoFrame]]:
        """Position, timestamp and picture of each frame, from a key frame before `start`."""
        stream = container.streams.video[0]
        ticks = self._frame_ticks if start > 0 and self.can_seek else []
        tick_length = float(stream.time_base or 0)
        if ticks:
            container.seek(ticks[0] + int(start / tick_length), stream=stream)
        origin, index, packets, timestamp = ticks[0] if ticks else None, -1, 0, -math.inf
        reached = 0.0
        for packet in container.demux(stream):
            packets += packet.size > 0
            last_tick = (packet.pts or packet.dts or 0) + (packet.duration or 0)
            reached = max(reached, last_tick * tick_length)
            for picture in packet.decode():
                index = bisect.bisect_left(ticks, picture.pts or 0) if ticks else index + 1
                stated = -math.inf
                if picture.pts is not None:
                    origin = picture.pts if origin is None else origin
                    stated = (picture.pts - origin) * tick_length
                # Some containers give no times, or give them out of order.
                timestamp = (
                    stated if stated > timestamp else max(timestamp + 1 / self.frame_rate, 0)
                )
                yield index, timestamp, picture
        if not ticks and "mp4" in container.format.name and packets < stream.frames:
            raise InputError(f"{self._label}: cut short, at frame {index + 1} of {stream.frames}")
        if reached + _END_TOLERANCE < (stated := _stated_end(container)):
            raise InputError(f"{self._label}: cut short, at {reached:.1f} s of {stated:.1f}")

    @cached_property
    def _frame_ticks(self) -> list[int]:
        """Every frame's time, read without decoding, so that frames keep their numbers."""
        if self.is_live:
            return []
        with self._open() as container:
            packets = container.demux(container.streams.video[0])
            return sorted(p.pts for p in packets if p.pts is not None and not p.is_discard)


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


class _Converter:
    """Decoded pictures to upright BGR images that fit `bounds`."""

    def __init__(self, bounds: tuple[int, int] | None) -> None:
        self._bounds = bounds
        # Each of these keeps the tables of its last conversion.
        self._glance, self._scaler = VideoReformatter(), VideoReformatter()

    def __call__(self, picture: av.VideoFrame) -> tuple[np.ndarray, tuple[int, int]]:
        """The image, and its (width, height) before resizing."""
        size = picture.width, picture.height
        fitted = fitted_size(size, self._bounds) if self._bounds else size
        if self._bounds and is_nearly_black(self._sample(picture)):
            # FFmpeg's 8-bit conversion would also tint such a picture, by nearly two levels.
            fine = self._scaler.reformat(picture, *fitted, "gbrp16le", interpolation="AREA")
            planes = [
                np.frombuffer(memoryview(p), "<u2").reshape(p.height, -1) for p in fine.planes
            ]
            green, blue, red = (plane[:, : fitted[0]] for plane in planes)
            image = np.multiply(cv2.merge([blue, green, red]), np.float32(1 / 257))
        else:
            plain = self._scaler.reformat(picture, *fitted, "bgr24", interpolation="AREA")
            image = plain.to_ndarray()
        quarter_turns = round(picture.rotation / 90)
        upright_size = size[::-1] if quarter_turns % 2 else size
        return np.ascontiguousarray(np.rot90(image, quarter_turns)), upright_size

    def _sample(self, picture: av.VideoFrame) -> np.ndarray:
        return self._glance.reformat(picture, 32, 18, "gray", interpolation="POINT").to_ndarray()


class Camera(Source):
    """A camera attached to this computer. Timestamps are by the clock."""

    is_live = True

    def __init__(self, number: int) -> None:
        self.name = self.location = f"camera{number}"
        self.length = None
        self._capture = cv2.VideoCapture(number)
        if not self._capture.isOpened():
            raise InputError(f"camera {number} cannot be opened")
        stated_rate = self._capture.get(cv2.CAP_PROP_FPS)
        self.frame_rate = stated_rate if stated_rate > 0 else DEFAULT_FRAME_RATE

    def frames(
        self, bounds: tuple[int, int] | None = None, start: float = 0.0, end: float = math.inf
    ) -> Iterator[Frame]:
        origin = None
        try:
            for index in itertools.count():
                received, image = self._capture.read()
                if not received:
                    raise InputError(f"{self.name} stopped sending after frame {index}")
                now = time.perf_counter()
                origin = origin or now
                if now - origin >= end:
                    return
                if now - origin >= start:
                    yield frame_of(image, bounds, index, now - origin)
        finally:
            self._capture.release()


def frame_of(
    image: np.ndarray, bounds: tuple[int, int] | None, index: int, timestamp: float
) -> Frame:
    size = image.shape[1], image.shape[0]
    if bounds:
        image = image.astype(np.float32) if is_nearly_black(image) else image
        image = resize(image, fitted_size(size, bounds))
    return Frame(image, index, timestamp, size)
