"""What the pipeline needs of a model, whichever runtime holds it."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from steadytrack.structures.detections import Detections
from steadytrack.structures.embedder import Embedder
from steadytrack.structures.frames import Frame
from steadytrack.structures.model_info import ModelInfo
from steadytrack.structures.tracks import FrameTracks


@runtime_checkable
class Detector(Protocol):
    """Finds objects in frames, with no memory between them. Subclass it to get the defaults.

    Attributes:
        embedder: the appearance model that came with it, if any.
        workers: how many threads should call `detect` at once.
        batch_size: how many frames each call should be given.
    """

    info: ModelInfo
    embedder: Embedder | None = None
    workers: int = 1
    batch_size: int = 1

    def detect(self, frames: Sequence[Frame], alone: bool) -> list[Detections]:
        """Each frame's detections. `alone` says that no other thread is detecting."""


@runtime_checkable
class JointTracker(Protocol):
    """A model that detects and tracks in one step, such as ConsistencyTrack."""

    info: ModelInfo

    def fresh(self) -> "JointTracker":
        """A copy for another video, with the same weights and no tracks."""

    def step(self, frame: Frame) -> tuple[Detections, FrameTracks]:
        """The next frame's detections and tracks."""
