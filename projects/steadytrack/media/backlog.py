"""Keeps a stream current when even decoding it takes too long."""

import math

_LATE = 0.4  # seconds behind the stream's own clock
_SPELL = 0.25  # seconds of being late, over which the cause is judged
_BUSY = 0.3  # the share of that time spent decoding, above which decoding is the cause


class Backlog:
    """Says which packets to decode. A late stream is skipped as far as a key frame that is not."""

    def __init__(self) -> None:
        self._least_delay = math.inf
        self._late_since: float | None = None
        self._decoding = 0.0
        self._is_skipping = False

    def admits(self, now: float, stated: float, is_key_frame: bool) -> bool:
        """For a packet that is read `now` by our clock, and has the time `stated` by its own."""
        delay = now - stated
        self._least_delay = min(self._least_delay, delay)
        if delay - self._least_delay < _LATE:
            self._late_since = None
            self._is_skipping = self._is_skipping and not is_key_frame
        elif self._late_since is None:
            self._late_since, self._decoding = now, 0.0
        elif now - self._late_since > _SPELL:
            if self._decoding > _BUSY * (now - self._late_since):
                self._is_skipping = True
            else:  # The camera's clock is slow, or the network is: skipping would gain nothing.
                self._least_delay = delay
            self._late_since = None
        return not self._is_skipping

    def spend(self, seconds: float) -> None:
        """Count the time that a packet took to decode."""
        self._decoding += seconds
