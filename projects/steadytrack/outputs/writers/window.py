"""A window for each source, with its tracks as they come."""

import argparse
import os
import sys
import threading
from typing import ClassVar

import cv2
import numpy as np

from steadytrack.errors import InputError
from steadytrack.outputs.annotated import Painter
from steadytrack.outputs.writer import Reads, Run, Writer
from steadytrack.pipeline.results import TrackedFrame
from steadytrack.system.stopping import stop_requested

_STOP_KEYS = (ord("q"), 27)  # and Esc


class Window(Writer):
    suffixes = ()
    reads = Reads.PICTURES

    # Only the main thread may touch a window. By title: the picture to show, or None to close it.
    _waiting: ClassVar[dict[str, np.ndarray | None]] = {}
    _open: ClassVar[set[str]] = set()

    @classmethod
    def add_arguments(cls, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--show", action="store_true", help="watch in a window; q stops")

    @classmethod
    def is_wanted(cls, options: argparse.Namespace) -> bool:
        has_screen = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
        if options.show and not has_screen:  # OpenCV would abort the process.
            raise InputError("--show needs a screen, and DISPLAY is not set")
        return options.show

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._painter = Painter(run)
        self._title = run.stem.name.encode(errors="replace").decode()

    def write(self, result: TrackedFrame) -> None:
        self._post(self._painter.paint(result))

    def close(self) -> None:
        self._post(None)

    def _post(self, picture: np.ndarray | None) -> None:
        self._waiting[self._title] = picture
        if threading.current_thread() is threading.main_thread():
            self.attend()

    @classmethod
    def attend(cls) -> None:
        for title in list(cls._waiting):
            if (picture := cls._waiting.pop(title)) is not None:
                cv2.imshow(title, picture)
                cls._open.add(title)
            elif title in cls._open:
                cv2.destroyWindow(title)
                cls._open.remove(title)
        if cls._open and cv2.waitKey(1) in _STOP_KEYS:
            stop_requested.set()
