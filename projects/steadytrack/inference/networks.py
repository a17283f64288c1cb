"""What the pipeline needs of a loaded model, whichever runtime holds it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from steadytrack.data.frames import Frame
from steadytrack.inference.frame_tracker import Detections, Embedder
from steadytrack.inference.history import FrameTracks


@dataclass(frozen=True)
class ModelInfo:
    """A model's plain facts.

    Attributes:
        input_size: the (width, height) that frames are fitted to.
        classes: the name of each of the detector's labels.
        tracker: the arguments of `SteadyTracker`.
    """

    input_size: tuple[int, int]
    classes: tuple[str, ...]
    tracker: dict


class LoadedModel(NamedTuple):
    """A tracking model in evaluation mode, and a line that says which weights it has."""

    module: Any
    info: ModelInfo
    report: str


class Networks(ABC):
    """A detector, and perhaps an embedder, with no memory between frames.

    Attributes:
        workers: how many threads should call `detect` at once.
        batch_size: how many frames each call should be given.
    """

    info: ModelInfo
    embedder: Embedder | None = None
    workers = 1
    batch_size = 1

    @abstractmethod
    def detect(self, frames: Sequence[Frame], alone: bool) -> list[Detections]:
        """Each frame's detections. `alone` says that no other thread is detecting."""


class JointModel(ABC):
    """A model that detects and tracks in one step, such as ConsistencyTrack."""

    info: ModelInfo

    @abstractmethod
    def fresh(self) -> "JointModel":
        """A copy for another video, with the same weights and no tracks."""

    @abstractmethod
    def step(self, frame: Frame) -> tuple[Detections, FrameTracks]: ...


def in_source_pixels(boxes: np.ndarray, frame: Frame) -> np.ndarray:
    return boxes / np.tile(np.array(frame.scale, boxes.dtype), 2)
