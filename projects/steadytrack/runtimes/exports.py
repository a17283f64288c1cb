"""Runs an export on the CPU, with neither torch nor MMDetection."""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import cv2
import onnxruntime

from steadytrack.errors import InputError
from steadytrack.media.crops import StripeCrops
from steadytrack.runtimes.embedders import CropEmbedder
from steadytrack.structures.detections import Detections
from steadytrack.structures.detector import Detector
from steadytrack.structures.frames import Frame, in_source_pixels
from steadytrack.structures.model_info import ModelInfo
from steadytrack.system.threads import usable_cores

FORMAT_VERSION = 1
DESCRIPTION, DETECTOR, EMBEDDER = "model.json", "detector.onnx", "embedder.onnx"

# A small network runs faster as several frames on a core each than as one frame on several cores.
_MAX_WORKERS = 4

onnxruntime.disable_telemetry_events()


class ExportedDetector(Detector):
    """The folder that `steadytrack export` writes, on `cores` or else on all that there are."""

    def __init__(self, folder: Path, cores: int | None = None) -> None:
        self._folder, self._cores = folder, cores or usable_cores()
        try:
            described = json.loads((folder / DESCRIPTION).read_bytes())
            if described["version"] > FORMAT_VERSION:
                raise InputError(f"{folder} was exported by a later steadytrack; upgrade to run it")
            model, self.report = described["model"], described["report"]
        except (json.JSONDecodeError, KeyError, TypeError):
            raise InputError(f"{folder / DESCRIPTION}: not the description of an export") from None
        width, height = model["input_size"]
        self.info = ModelInfo((width, height), tuple(model["classes"]), model["tracker"])
        self._pad_value, self._multiple = described["pad_value"], described["pad_to_multiple_of"]
        self.workers = min(self._cores, _MAX_WORKERS)
        self._shared = self._session(DETECTOR, self._cores // self.workers)
        if described["has_embedder"]:
            session = self._session(EMBEDDER, 1)
            crops = StripeCrops(**(self.info.tracker.get("crops") or {}))
            self.embedder = CropEmbedder(
                lambda stripes: session.run(None, {"stripes": stripes})[0], crops
            )

    @cached_property
    def _solo(self) -> onnxruntime.InferenceSession:
        return self._session(DETECTOR, self._cores)

    def detect(self, frames: Sequence[Frame], alone: bool) -> list[Detections]:
        return [self._detect(self._solo if alone else self._shared, frame) for frame in frames]

    def _detect(self, session: onnxruntime.InferenceSession, frame: Frame) -> Detections:
        below, right = (-side % self._multiple for side in frame.image.shape[:2])
        padded = cv2.copyMakeBorder(
            frame.image, 0, below, 0, right, cv2.BORDER_CONSTANT, value=(self._pad_value,) * 3
        )
        boxes, scores, labels = session.run(None, {"image": padded[None]})
        return Detections(
            in_source_pixels(boxes, frame).astype(float), scores.astype(float), labels
        )

    def _session(self, name: str, threads: int) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # Idle threads must not spin on cores that decoding and encoding need.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        path = self._folder / name
        try:
            return onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
        except Exception:
            raise InputError(f"{path}: missing or damaged; export again") from None
