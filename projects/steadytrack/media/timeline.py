"""Numbers and times the frames of a recording, so that damage does not shift those after it."""

import bisect
import math
from collections import deque
from collections.abc import Callable, Iterator

import av
from av.container import InputContainer

from steadytrack.media.decoding import DecodedFrame, has_own_clock, pixel_aspect

# Matroska has less than this between packets, unless its reader skipped over damage.
_MOST_BYTES_BETWEEN_PACKETS = 1024
_MOST_IN_DECODER = 32  # frames
# In seconds. A greater leap of the clock, on or back, is where two recordings were joined.
_LONGEST_LOSS, _LONGEST_REORDERING = 30.0, 2.0


class Timeline:
    """One pass through an open recording.

    Attributes:
        lost: the frames lost to damage so far.
        packets: those of the video so far.
        reached: when the latest of them ends, in the container's own seconds.
    """

    def __init__(
        self,
        container: InputContainer,
        frame_rate: float,
        list_ticks: Callable[[], list[int]] = list,
    ) -> None:
        """`list_ticks` gives every frame's time in order, if the container has an index of them."""
        self.lost, self.packets, self.reached = 0, 0, 0.0
        self._container, self._stream = container, container.streams.video[0]
        self._frame_rate, self._list_ticks = frame_rate, list_ticks
        self._has_clock, self._format = has_own_clock(container), container.format.name
        self._tick_length = float(self._stream.time_base or 0)
        self._ticks: list[int] = []
        self._origin: int | None = None
        self._index, self._timestamp = -1, -math.inf
        self._last_ticks: deque[int] = deque(maxlen=_MOST_IN_DECODER)
        self._shown_until = 0  # a tick
        self._has_jumped = False
        self._failed_packets = 0  # since the last picture
        self._damaged_at: float | None = None  # a tick, until the next key frame after it

    def seek(self, start: float) -> None:
        """Move to a key frame before `start` seconds."""
        self._use_ticks()
        if self._ticks:
            self._container.seek(
                self._ticks[0] + int(start / self._tick_length), stream=self._stream
            )
            self._has_jumped = True  # The frames that are passed over are not lost.

    def __iter__(self) -> Iterator[DecodedFrame]:
        aspect = pixel_aspect(self._container)
        for packet in self._video_packets():
            try:
                pictures = packet.decode()
            except av.FFmpegError:
                self._failed_packets += 1
                self._note_damage(packet)
                continue
            for picture in pictures:
                self._shown_until = max(self._shown_until, picture.pts or 0)
                if self._advance(picture):
                    yield DecodedFrame(self._index, self._timestamp, picture, aspect)
        self.lost += max(self._failed_packets, self._count_never_shown())

    def _count_never_shown(self) -> int:
        """A decoder on several threads gives up its last frames in silence if one is damaged."""
        # The second field of an interlaced frame is a packet too, half a frame later.
        later = (self._tick_length * (tick - self._shown_until) for tick in self._last_ticks)
        return sum(seconds * self._frame_rate > 0.75 for seconds in later)

    def _video_packets(self) -> Iterator[av.Packet]:
        end_of_last = math.inf
        for packet in self._container.demux():
            if "matroska" in self._format and packet.pos is not None:
                if packet.pos > end_of_last + _MOST_BYTES_BETWEEN_PACKETS:
                    self._note_damage(packet)
                # Several packets of sound may share one position.
                start = packet.pos if end_of_last == math.inf else max(packet.pos, end_of_last)
                end_of_last = start + packet.size
            if packet.stream_index != self._stream.index:
                continue
            if packet.is_corrupt:
                self._note_damage(packet)
            if packet.pts is not None and not packet.is_discard:
                self._last_ticks.append(packet.pts)
            self.packets += packet.size > 0
            last_tick = (packet.pts or packet.dts or 0) + (packet.duration or 0)
            self.reached = max(self.reached, last_tick * self._tick_length)
            yield packet

    def _note_damage(self, packet: av.Packet) -> None:
        self._damaged_at = packet.pts or packet.dts or 0
        if "mp4" in self._format:  # Its index lists the damaged frames too.
            self._use_ticks()

    def _use_ticks(self) -> None:
        self._ticks = self._list_ticks()
        self._origin = self._ticks[0] if self._ticks else self._origin

    def _advance(self, picture: av.VideoFrame) -> bool:
        """Number and time a picture. False for one that damage has put out of order."""
        # AVI stores no times for showing frames, and FFmpeg's guesses come out of order.
        tick = picture.dts if self._format == "avi" else picture.pts
        stated = self._stated_time(tick)
        if self._damaged_at is not None and 0 <= self._timestamp - stated < _LONGEST_REORDERING:
            return False

        index = self._next_index(tick, stated)
        if self._damaged_at is not None and not self._has_jumped:
            self.lost += max(index - self._index - 1, 0)
            if picture.key_frame and (tick is None or tick > self._damaged_at):
                self._damaged_at = None

        if stated > self._timestamp:
            self._timestamp = stated
        elif not self._has_clock:
            self._timestamp = index / self._frame_rate
        else:  # Some containers give no times, or start them again.
            self._timestamp = max(self._timestamp + 1 / self._frame_rate, 0)
        self._index, self._failed_packets, self._has_jumped = index, 0, False
        return True

    def _stated_time(self, tick: int | None) -> float:
        """Seconds since the first frame; minus infinity if the picture does not say."""
        if tick is None or not self._has_clock:
            return -math.inf
        if self._origin is None:
            # An AVI's ticks count its frames, so those that failed before this one are known.
            self._origin = tick - (self._failed_packets if self._format == "avi" else 0)
        return (tick - self._origin) * self._tick_length

    def _next_index(self, tick: int | None, stated: float) -> int:
        if self._ticks:
            return bisect.bisect_left(self._ticks, tick or 0)
        if self._damaged_at is None:
            return self._index + 1
        elapsed = stated - max(self._timestamp, -1 / self._frame_rate)
        if 0 < elapsed < _LONGEST_LOSS:
            return self._index + max(round(elapsed * self._frame_rate), 1)
        return self._index + 1 + self._failed_packets
