"""H.264 video that plays in a browser."""

from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from steadytrack.media.images import resize

_TICKS_PER_SECOND = 90_000
# Written in fragments of a second, so that a run that is killed or fills the disk leaves a video
# that plays. Closing turns it into an ordinary MP4.
_MUXING = {"movflags": "hybrid_fragmented", "frag_duration": "1000000", "flush_packets": "1"}


class VideoWriter:
    """Writes BGR frames at their own timestamps. Closing it finishes the file."""

    def __init__(self, path: Path, frame_rate: float, preset: str = "veryfast") -> None:
        self._container = av.open(str(path.absolute()), "w", options=_MUXING)
        rate = Fraction(frame_rate).limit_denominator(1001)
        self._stream = self._container.add_stream("libx264", rate, {"preset": preset, "crf": "23"})
        self._stream.codec_context.time_base = Fraction(1, _TICKS_PER_SECOND)
        self._last_tick = -1

    def write(self, image: np.ndarray, timestamp: float) -> None:
        """Add an (H, W, 3) uint8 frame. The first sets the size, rounded up to even numbers."""
        if self._last_tick < 0:
            self._stream.height, self._stream.width = (side + side % 2 for side in image.shape[:2])
        size = self._stream.width, self._stream.height
        if image.shape[1::-1] != size:
            image = resize(image, size)
        planes = cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420).astype(np.uint8, copy=False)
        picture = av.VideoFrame.from_ndarray(planes, format="yuv420p")
        self._last_tick = max(round(timestamp * _TICKS_PER_SECOND), self._last_tick + 1)
        picture.pts, picture.time_base = self._last_tick, Fraction(1, _TICKS_PER_SECOND)
        self._container.mux(self._stream.encode(picture))

    def close(self) -> None:
        try:
            if self._last_tick >= 0:
                self._container.mux(self._stream.encode())
        finally:
            self._container.close()

    def __enter__(self) -> "VideoWriter":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
