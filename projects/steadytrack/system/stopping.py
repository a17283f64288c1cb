"""Ctrl-C and SIGTERM, which systemd, Docker and Slurm send, end a run in the same way."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SIGNALS = (signal.SIGINT, signal.SIGTERM)

# Set while a run winds down. Loops look at it, and whatever waits for input waits on it.
stop_requested = threading.Event()


class Interrupted(KeyboardInterrupt):
    """Either signal, with the exit status that a shell would give for it."""

    def __init__(self, signal_number: int) -> None:
        self.exit_status = 128 + signal_number


@contextmanager
def interruptible() -> Iterator[None]:
    """Within this block, either signal raises `Interrupted` at once."""

    def interrupt(signal_number: int, _: object) -> None:
        raise Interrupted(signal_number)

    with _handled_by(interrupt):
        yield


@contextmanager
def stopping_gently() -> Iterator[None]:
    """A signal sets `stop_requested`, and raises `Interrupted` once the block has ended.

    A second Ctrl-C raises at once. A second SIGTERM does not: launchers pass one on to processes
    that have had it already.
    """
    received: list[int] = []

    def request_stop(signal_number: int, _: object) -> None:
        if received and signal_number == signal.SIGINT:
            raise Interrupted(signal_number)
        received.append(signal_number)
        stop_requested.set()

    try:
        with _handled_by(request_stop):
            yield
    finally:
        stop_requested.clear()
    if received:
        raise Interrupted(received[0])


@contextmanager
def _handled_by(handler: Callable[[int, object], None]) -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()  # No other may set handlers.
    previous = {number: signal.signal(number, handler) for number in _SIGNALS if is_main}
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)
