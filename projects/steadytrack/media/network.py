"""Streams from the network: RTSP, MJPEG and whatever else FFmpeg can fetch."""

import math
import time
from collections.abc import Iterator
from functools import partial

import av
import av.logging
from av.container import InputContainer

from steadytrack.errors import InputError
from steadytrack.media.addresses import describe_url
from steadytrack.media.backlog import Backlog
from steadytrack.media.decoding import (
    DecodedFrame,
    has_own_clock,
    nominal_rate,
    open_container,
    pixel_aspect,
    require_video,
)
from steadytrack.media.frames import Header
from steadytrack.media.live import LiveSource, Receiver
from steadytrack.media.timeline import Timeline
from steadytrack.media.video import read_recording, recording_time
from steadytrack.structures.frames import RawFrame

_SILENCE = 15.0  # seconds after which a connection counts as dropped
# A camera that restarts hangs up just as a stream that has ended does. It is waited for as long as
# it had been running, within these limits in seconds.
_LEAST_PATIENCE, _MOST_PATIENCE = 3.0, 600.0
_OPTIONS = {
    "rtsp_transport": "tcp",  # UDP loses packets, and firewalls stop it.
    # Frames that FFmpeg holds back to study would come late, and all at once.
    "analyzeduration": "1",
    "fpsprobesize": "0",
}
_DROPS = (ConnectionError, TimeoutError, av.ExitError)  # The last is for silence.
_SEGMENTED = ("hls", "dash")

# A JPEG stands alone, so it stays a packet until it is taken: one that is dropped costs nothing.
_Piece = av.VideoFrame | av.Packet


class NetworkStream(LiveSource):
    """A stream that reconnects. Its URL, which may hold secrets, is told to FFmpeg alone.

    If its frames have no times, they are timed by the clock, unless `frame_rate` is given.
    """

    def __init__(self, url: str, frame_rate: float | None = None) -> None:
        self.name, self.location, self.identity = describe_url(url)
        self._url, self._given_rate = url, frame_rate

    def _receiver(self) -> Receiver:
        return _NetworkReceiver(self._url, self.location, self._given_rate)


class _NetworkReceiver(Receiver):
    def __init__(self, url: str, label: str, given_rate: float | None) -> None:
        super().__init__(given_rate)
        self._url, self._label = url, label
        self._first_packet = b""
        self._has_hung_up = False  # whether the last connection ended in good order
        self._is_replay = False
        self._log: list = []
        self._jpeg_decoder = av.CodecContext.create("mjpeg", "r")

    def receive(self) -> None:
        # FFmpeg's messages quote URLs, so if something has switched them on they are swallowed.
        with av.logging.Capture() as self._log:
            try:
                container = self._open()
            except av.FFmpegError as error:
                raise InputError(
                    f"{self._label}: not a readable video ({error.strerror})"
                ) from None
            if _is_recording(container):
                self._receive_recording(container)
                return
            began = time.monotonic()
            if not self._receive_live(container):
                raise InputError(f"{self._label}: there are no frames in this stream")
            while self._reconnect(running_for=time.monotonic() - began):
                pass

    def _open(self) -> InputContainer:
        self._log.clear()
        container = open_container(self._url, options=_OPTIONS, timeout=_SILENCE)
        require_video(container, self._label)
        return container

    def _receive_recording(self, container: InputContainer) -> None:
        with container:
            rate = nominal_rate(container, self.given_rate)
            self.inbox.announce(Header(rate, start_time=recording_time(container)))
            timeline = Timeline(container, rate)
            for frame in read_recording(container, timeline, self._label):
                self.inbox.damaged = timeline.lost
                self.inbox.put_patiently(partial(_itself, frame))
                if self.inbox.closed.is_set():
                    return

    def _reconnect(self, running_for: float) -> bool:
        """Try until a connection has sent frames and ended. False if the stream is over."""
        patience = min(max(running_for, _LEAST_PATIENCE), _MOST_PATIENCE)
        deadline = time.monotonic() + patience if self._has_hung_up else math.inf
        for _ in self.retry_pauses():
            try:
                if self._receive_live(self._open()):
                    return True
            except (av.FFmpegError, InputError) as error:
                # An RTSP server outlives its streams, so one that has gone will be back.
                if self._url.lower().startswith("rtsp") and isinstance(error, OSError):
                    deadline = max(deadline, time.monotonic() + patience)
            if self._is_replay or time.monotonic() > deadline:
                break
        return False

    def _receive_live(self, container: InputContainer) -> bool:
        """Receive until the connection ends, and say whether it sent any frames."""
        before = self.clock.index
        self.clock.interrupt()
        with container:
            rate, aspect = nominal_rate(container, self.given_rate), pixel_aspect(container)
            is_segmented, began = container.format.name in _SEGMENTED, None
            for stated, piece in self._pieces(container):
                is_first_since_drop = 0 <= before == self.clock.index
                self.inbox.reconnections += is_first_since_drop
                index, timestamp = self.count_frame(stated, rate)
                if is_segmented:  # Seconds of frames come at once, and would be dropped.
                    began = began or time.monotonic() - timestamp
                    self.inbox.closed.wait(began + timestamp - time.monotonic())
                self.inbox.put(partial(self._finished, index, timestamp, piece, aspect))
        return self.clock.index > before

    def _pieces(self, container: InputContainer) -> Iterator[tuple[float | None, _Piece]]:
        """Each frame of one connection, with its own time in seconds if it has one."""
        stream, backlog = container.streams.video[0], Backlog()
        tick_length = float(stream.time_base or 0) if has_own_clock(container) else 0.0

        def seconds(tick: int | None) -> float | None:
            return tick * tick_length if tick_length and tick is not None else None

        for packet in self._packets(container):
            if stream.codec_context.name == "mjpeg":
                if packet.size:
                    yield seconds(packet.pts), packet
                continue
            now, stated = time.monotonic(), seconds(packet.dts)
            if stated is not None and not backlog.admits(now, stated, packet.is_keyframe):
                self.inbox.dropped += 1
                continue
            pictures = self._decoded(packet)
            backlog.spend(time.monotonic() - now)
            yield from ((seconds(picture.pts), picture) for picture in pictures)

    def _packets(self, container: InputContainer) -> Iterator[av.Packet]:
        """The packets of one connection. At their end, `_has_hung_up` says how it ended."""
        is_first, is_whole = True, True
        try:
            for packet in container.demux(container.streams.video[0]):
                self._log.clear()
                if is_first and packet.size:
                    is_first, first_packet = False, bytes(packet)
                    # A server that plays a clip to each caller has no more to send.
                    self._is_replay = self._has_hung_up and first_packet == self._first_packet
                    self._first_packet = first_packet
                if self._is_replay or self.inbox.closed.is_set():
                    return
                is_whole = not packet.is_corrupt if packet.size else is_whole
                yield packet
        except av.FFmpegError as error:
            # FFmpeg reports even an orderly end as invalid data, or as an error of input.
            is_whole = is_whole and not isinstance(error, _DROPS)
        if not is_first:
            self._has_hung_up = is_whole

    def _decoded(self, packet: av.Packet) -> list:
        try:
            return packet.decode()
        except av.FFmpegError:
            # A stream that is joined between key frames begins with some that cannot be decoded.
            self.inbox.damaged += self.clock.index >= 0
            return []

    def _finished(
        self, index: int, timestamp: float, piece: _Piece, aspect: float
    ) -> RawFrame | None:
        if isinstance(piece, av.VideoFrame):
            return DecodedFrame(index, timestamp, piece, aspect)
        try:
            # A packet of its own, since the connection of `piece` may be closed by now.
            pictures = (
                [] if piece.is_corrupt else self._jpeg_decoder.decode(av.Packet(bytes(piece)))
            )
        except av.FFmpegError:
            return None
        return DecodedFrame(index, timestamp, pictures[0], aspect) if pictures else None


def _is_recording(container: InputContainer) -> bool:
    """A file on a server has a duration, or at least a size."""
    if container.format.name == "mpjpeg":  # Some cameras state a size, which means nothing.
        return False
    is_playlist = container.format.name in _SEGMENTED
    return bool(container.duration) or (not is_playlist and (container.size or 0) > 0)


def _itself(frame: RawFrame) -> RawFrame:
    return frame
