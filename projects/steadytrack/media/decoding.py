"""Opening a video with FFmpeg, and turning its decoded pictures into frames."""

import threading
from functools import lru_cache
from typing import Any

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from steadytrack.errors import InputError
from steadytrack.media.images import (
    fitted_size,
    from_deep_values,
    is_nearly_black,
    require_size_within_limit,
    small_grey,
)
from steadytrack.structures.frames import DEFAULT_FRAME_RATE, Frame, RawFrame

_NO_TIMESTAMPS = 0x80  # AVFMT_NOTIMESTAMPS
_FULL_RANGE = 2  # AVCOL_RANGE_JPEG
_NEARLY_SQUARE = 0.02  # Scaling a video to even numbers leaves pixels as far from square as this.
# Their first plane is the brightness, a byte for each pixel.
_LUMA_FORMATS = {f"yuv{j}{chroma}p" for j in ("", "j") for chroma in (420, 422, 444)} | {"nv12"}

_per_thread = threading.local()


def open_container(target: str, **settings: Any) -> InputContainer:
    """Open a file or URL for reading, whatever the encoding of its title and other tags."""
    # PyAV 19 passes over such bytes by itself, but has no build for Python 3.10.
    if int(av.__version__.partition(".")[0]) < 19:
        settings["metadata_errors"] = "replace"
    return av.open(target, "r", **settings)


def require_video(container: InputContainer, label: str) -> None:
    """Refuse, and close, a container with no picture that can be decoded."""
    try:
        # FFmpeg plays a text file as a video of a terminal.
        if not container.streams.video or container.format.name == "tty":
            raise InputError(f"{label}: there is no video in this file")
        codec = container.streams.video[0].codec_context
        if codec is None:
            raise InputError(f"{label}: there is no decoder for this video")
        require_size_within_limit(label, (codec.width, codec.height))
    except InputError:
        container.close()
        raise


def has_own_clock(container: InputContainer) -> bool:
    """False for MJPEG and bare H.264, whose frames FFmpeg merely takes to come 25 a second."""
    return not (container.format.flags & _NO_TIMESTAMPS or container.format.name.endswith("pipe"))


def nominal_rate(container: InputContainer, given_rate: float | None) -> float:
    """Frames a second. `given_rate` is for footage that has no clock of its own."""
    stream = container.streams.video[0]
    if has_own_clock(container):
        return float(stream.average_rate or stream.codec_context.framerate or DEFAULT_FRAME_RATE)
    return float(given_rate or stream.codec_context.framerate or DEFAULT_FRAME_RATE)


def pixel_aspect(container: InputContainer) -> float:
    """A pixel's width over its height."""
    aspect = float(container.streams.video[0].sample_aspect_ratio or 1)
    return aspect if abs(aspect - 1) > _NEARLY_SQUARE and 1 / 8 <= aspect <= 8 else 1.0


class DecodedFrame(RawFrame):
    """A picture as the decoder left it. Its frames are upright, and have square pixels."""

    def __init__(self, index: int, timestamp: float, picture: av.VideoFrame, aspect: float) -> None:
        self.index, self.timestamp, self._picture = index, timestamp, picture
        self._quarter_turns = round(picture.rotation / 90)
        self._size = max(round(picture.width * aspect), 1), picture.height
        self.source_size = self._size[::-1] if self._quarter_turns % 2 else self._size
        # The scaler changes a picture's colour tags while it works.
        self._has_full_range = picture.color_range == _FULL_RANGE
        self._lock = threading.Lock()

    def fitted(self, bounds: tuple[int, int] | None) -> Frame:
        size = fitted_size(self._size, bounds) if bounds else self._size
        if self._is_thermal:
            image = cv2.cvtColor(self._stretched(size), cv2.COLOR_GRAY2BGR)
        elif bounds and is_nearly_black(self._converted((32, 18), "gray", "POINT").to_ndarray()):
            image = self._with_fractions(size)
        else:
            image = self._converted(size, "bgr24").to_ndarray()
        return Frame(self._upright(image), self.index, self.timestamp, self.source_size)

    def grey(self) -> np.ndarray:
        picture = self._picture
        size = picture.width, picture.height
        if self._is_thermal:
            small = small_grey(self._stretched(size))
        elif picture.format.name in _LUMA_FORMATS:
            small = small_grey(_plane(picture, 0, "u1"))
            if not self._has_full_range:
                small = ((small - 16) * np.float32(255 / 219)).clip(0, 255)
        else:
            small = small_grey(self._converted(size, "gray").to_ndarray())
        return self._upright(small)

    @property
    def _is_thermal(self) -> bool:
        return self._picture.format.name.startswith("gray16")

    def _stretched(self, size: tuple[int, int]) -> np.ndarray:
        return from_deep_values(_plane(self._converted(size, "gray16le"), 0, "<u2"))

    def _with_fractions(self, size: tuple[int, int]) -> np.ndarray:
        """FFmpeg's 8-bit conversion would round a dark picture, and tint it by two levels."""
        fine = self._converted(size, "gbrp16le")
        green, blue, red = (_plane(fine, number, "<u2") for number in range(3))
        return np.multiply(cv2.merge([blue, green, red]), np.float32(1 / 257))

    def _converted(
        self, size: tuple[int, int], pixel_format: str, interpolation: str = "AREA"
    ) -> av.VideoFrame:
        picture = self._picture
        scaler = _scaler(picture.width, picture.height, picture.format.name, size, pixel_format)
        with self._lock:
            return scaler.reformat(picture, *size, pixel_format, interpolation=interpolation)

    def _upright(self, image: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(np.rot90(image, self._quarter_turns))


def _plane(picture: av.VideoFrame, number: int, dtype: str) -> np.ndarray:
    """A view of one plane, without the padding at the end of each row."""
    plane = picture.planes[number]
    return np.frombuffer(memoryview(plane), dtype).reshape(plane.height, -1)[:, : plane.width]


def _scaler(*conversion: object) -> VideoReformatter:
    """This thread's scaler for a conversion. Each keeps tables that are slow to make."""
    if not hasattr(_per_thread, "scalers"):
        _per_thread.scalers = lru_cache(maxsize=16)(lambda *_: VideoReformatter())
    return _per_thread.scalers(*conversion)
