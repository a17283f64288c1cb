"""A camera attached to this computer."""

from functools import partial

import cv2

from steadytrack.errors import InputError
from steadytrack.media.images import ArrayFrame
from steadytrack.media.live import LiveSource, Receiver
from steadytrack.structures.frames import DEFAULT_FRAME_RATE


class Camera(LiveSource):
    """Its frames are timed by the clock, unless `frame_rate` is given."""

    def __init__(self, number: int, frame_rate: float | None = None) -> None:
        self.name = self.location = f"camera{number}"
        self._number, self._given_rate = number, frame_rate

    def _receiver(self) -> Receiver:
        return _CameraReceiver(self._number, self._given_rate)


class _CameraReceiver(Receiver):
    def __init__(self, number: int, given_rate: float | None) -> None:
        super().__init__(given_rate)
        self._number = number

    def receive(self) -> None:
        if not self._capture():
            raise InputError(f"camera {self._number} cannot be opened, or sends no pictures")
        # A camera has no end, so it has been unplugged.
        while not self.inbox.closed.is_set():
            for _ in self.retry_pauses():
                if self._capture():
                    break

    def _capture(self) -> bool:
        """Receive until the camera falls silent, and say whether it sent anything."""
        capture, has_sent = cv2.VideoCapture(self._number), False
        self.clock.interrupt()
        try:
            rate = self.given_rate or max(capture.get(cv2.CAP_PROP_FPS), 0) or DEFAULT_FRAME_RATE
            while not self.inbox.closed.is_set():
                received, image = capture.read()
                if not received:
                    break
                self.inbox.reconnections += not has_sent and self.clock.index >= 0
                has_sent = True
                self.inbox.put(partial(ArrayFrame, *self.count_frame(None, rate), image))
        finally:
            capture.release()
        return has_sent
