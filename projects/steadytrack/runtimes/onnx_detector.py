"""What all detectors in ONNX Runtime share: their sessions, and the use of the cores."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from onnxruntime import InferenceSession

from steadytrack.runtimes.sessions import open_session
from steadytrack.structures.detections import Detections
from steadytrack.structures.detector import Detector
from steadytrack.structures.frames import Frame, in_source_pixels
from steadytrack.system.threads import usable_cores

# A small network runs faster as several frames on a core each than as one frame on several cores.
_MAX_WORKERS = 4


class OnnxDetector(Detector):
    """Runs the file at `path` on `cores`, or else on all that there are."""

    def __init__(self, path: Path, device: str | None, cores: int | None = None) -> None:
        self._path, self._device, self._cores = path, device, cores or usable_cores()
        self.workers = min(self._cores, _MAX_WORKERS)
        self.session = open_session(path, device, self._cores // self.workers)

    def find(self, session: InferenceSession, image: np.ndarray) -> Detections:
        """What is in an (H, W, 3) uint8 BGR image, in that image's pixels."""
        raise NotImplementedError

    def detect(self, frames: Sequence[Frame], alone: bool) -> list[Detections]:
        session = self._on_all_cores if alone else self.session
        results = []
        for frame in frames:
            boxes, scores, labels = self.find(session, frame.image)
            boxes = in_source_pixels(boxes, frame).astype(float)
            results.append(Detections(boxes, scores.astype(float), labels.astype(np.int64)))
        return results

    @cached_property
    def _on_all_cores(self) -> InferenceSession:
        is_on_cpu = len(self.session.get_providers()) == 1
        if self.workers == 1 or not is_on_cpu:
            return self.session
        return open_session(self._path, self._device, self._cores)
