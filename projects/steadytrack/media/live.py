"""Live sources: a thread receives frames as they come, and those not taken in time are dropped."""

import math
import threading
import time
import weakref
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cached_property

from steadytrack.media.frames import Header, Source, counted
from steadytrack.structures.frames import RawFrame
from steadytrack.system.claims import digest
from steadytrack.system.stopping import stop_requested

# Frames come in bursts, and are used in bursts. A consumer that keeps up should get them all.
_LONGEST_WAIT, _MOST_WAITING = 0.35, 16  # seconds, frames
_POLL = 0.05  # seconds between looks at whether the run is stopping
_LEAST_STEP = 0.001  # seconds between frames
_LARGEST_JUMP = 5.0  # seconds by which a stream's clock may leap ahead of ours

# Finishes a frame in the consumer's thread. It gives None for one that proves to be damaged.
Arrival = Callable[[], RawFrame | None]


class Inbox:
    """The frames on their way from the thread that receives them to the one that uses them.

    Attributes:
        closed: set when nobody wants more frames.
        dropped, damaged, reconnections: counts so far.
    """

    def __init__(self) -> None:
        self.closed = threading.Event()
        self.dropped = self.damaged = self.reconnections = 0
        self._waiting: deque[tuple[float, Arrival]] = deque()
        self._changed = threading.Condition()
        self._header: Header | None = None
        self._has_ended = False
        self._failure: Exception | None = None

    def announce(self, header: Header) -> None:
        with self._changed:
            self._header = header
            self._changed.notify_all()

    def put(self, arrival: Arrival) -> None:
        with self._changed:
            if len(self._waiting) == _MOST_WAITING:
                self._waiting.popleft()
                self.dropped += 1
            self._waiting.append((time.monotonic(), arrival))
            self._changed.notify_all()

    def put_patiently(self, arrival: Arrival) -> None:
        """Wait for room, and never drop it: a recording loses nothing by being read slowly."""
        with self._changed:
            while len(self._waiting) == _MOST_WAITING and not self.closed.is_set():
                self._changed.wait(_POLL)
            self._waiting.append((math.inf, arrival))
            self._changed.notify_all()

    def end(self, failure: Exception | None) -> None:
        with self._changed:
            self._has_ended, self._failure = True, failure
            self._changed.notify_all()

    def header(self) -> Header | None:
        """Wait for the first frame. None if the run stops first."""
        with self._changed:
            self._wait_for(lambda: self._header is not None)
            return self._header

    def take(self) -> Arrival | None:
        """Wait for a frame that is fresh, or else the newest. None at the end, or on a stop."""
        with self._changed:
            self._wait_for(lambda: bool(self._waiting))
            if stop_requested.is_set() or not self._waiting:
                return None
            stale_before = time.monotonic() - _LONGEST_WAIT
            while len(self._waiting) > 1 and self._waiting[0][0] < stale_before:
                self._waiting.popleft()
                self.dropped += 1
            self._changed.notify_all()
            return self._waiting.popleft()[1]

    def _wait_for(self, is_ready: Callable[[], bool]) -> None:
        while not (is_ready() or self._has_ended or stop_requested.is_set()):
            self._changed.wait(_POLL)
        if self._failure and not is_ready():
            raise self._failure


class LiveClock:
    """Numbers and times a live source's frames. Its times only rise, whatever the stream's do."""

    def __init__(self, given_rate: float | None) -> None:
        self.index, self.timestamp = -1, 0.0
        self._given_rate = given_rate
        self._first_arrival = self._last_arrival = 0.0
        self._last_stated: float | None = None
        self._is_continuous = False

    def interrupt(self) -> None:
        """The next frame comes over a new connection, so its own time says nothing of the gap."""
        self._is_continuous = False

    def advance(self, now: float, stated: float | None) -> None:
        """Count a frame that arrived `now` and, if it has a time of its own, says `stated`."""
        self.index += 1
        if self.index == 0:
            self._first_arrival = now
        else:
            step = self._own_step(now, stated) if self._is_continuous else None
            by_our_clock = max(now - self._first_arrival, self.timestamp + _LEAST_STEP)
            self.timestamp = self.timestamp + step if step else by_our_clock
        self._last_arrival, self._last_stated, self._is_continuous = now, stated, True

    def _own_step(self, now: float, stated: float | None) -> float | None:
        if stated is None or self._last_stated is None:
            return 1 / self._given_rate if self._given_rate else None
        step = stated - self._last_stated
        return step if 0 < step < now - self._last_arrival + _LARGEST_JUMP else None


class Receiver(ABC):
    """Fills an inbox from a live source, on a thread of its own. Subclasses give `receive`."""

    def __init__(self, given_rate: float | None) -> None:
        self.inbox, self.clock = Inbox(), LiveClock(given_rate)
        self.given_rate = given_rate

    def start(self) -> None:
        # A daemon, since a read from a silent network cannot be interrupted.
        threading.Thread(target=self._run, name="live source", daemon=True).start()

    @abstractmethod
    def receive(self) -> None:
        """Put frames into the inbox until it is closed or the source ends."""

    def count_frame(self, stated: float | None, frame_rate: float) -> tuple[int, float]:
        """The index and timestamp of a frame that has just arrived."""
        self.clock.advance(time.monotonic(), stated)
        if self.clock.index == 0:
            self.inbox.announce(Header(frame_rate, start_time=datetime.now().astimezone()))
        return self.clock.index, self.clock.timestamp

    def retry_pauses(self) -> Iterator[None]:
        """Yields after each of ever longer pauses, until the inbox is closed."""
        pause = 0.1
        while not self.inbox.closed.wait(pause):
            yield
            pause = min(2 * pause, 2.0)

    def _run(self) -> None:
        try:
            self.receive()
        except Exception as error:
            self.inbox.end(error)
        else:
            self.inbox.end(None)


class LiveSource(Source):
    """It connects when it is first used, and lets go when a reading ends.

    A frame's `index` counts the frames received, so it has gaps where some were dropped.
    """

    is_live = True
    _inbox: Inbox | None = None

    @abstractmethod
    def _receiver(self) -> Receiver: ...

    def raw_frames(self, start: float = 0.0, end: float = math.inf) -> Iterator[RawFrame]:
        inbox, undecodable = self._connected(), 0
        try:
            self.header = self._read_header()
            while arrival := inbox.take():
                frame = arrival()
                undecodable += frame is None
                self.lost_frames = inbox.damaged + undecodable
                if frame and frame.timestamp >= end:
                    return
                if frame and frame.timestamp >= start:
                    yield frame
        finally:
            inbox.closed.set()

    def losses(self) -> str:
        parts = [super().losses()]
        if self._inbox and self._inbox.dropped:
            parts.append(f"{counted(self._inbox.dropped, 'frame')} dropped to keep up")
        if self._inbox and self._inbox.reconnections:
            parts.append(counted(self._inbox.reconnections, "reconnection"))
        return ", ".join(filter(None, parts))

    @cached_property
    def identity(self) -> str:
        return digest(self.location)

    def _read_header(self) -> Header:
        return self._connected().header() or super()._read_header()

    def _connected(self) -> Inbox:
        if self._inbox is None or self._inbox.closed.is_set():
            receiver = self._receiver()
            self._inbox = receiver.inbox
            weakref.finalize(self, receiver.inbox.closed.set)
            receiver.start()
        return self._inbox
