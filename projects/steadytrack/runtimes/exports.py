"""The folder that `steadytrack export` writes. It runs with neither torch nor MMDetection."""

import hashlib
import json
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from onnxruntime import InferenceSession

from steadytrack.errors import InputError
from steadytrack.media.crops import StripeCrops
from steadytrack.runtimes.embedders import CropEmbedder
from steadytrack.runtimes.onnx_detector import OnnxDetector
from steadytrack.runtimes.sessions import open_session
from steadytrack.structures.detections import Detections
from steadytrack.structures.model_info import ModelInfo, require_known_version
from steadytrack.system.files import content_hash, replacing

FORMAT_VERSION = 1
DESCRIPTION, DETECTOR, EMBEDDER = "model.json", "detector.onnx", "embedder.onnx"


class Padding(NamedTuple):
    """What the detector's image needs below and to the right of it."""

    value: float
    multiple: int


class ExportedDetector(OnnxDetector):
    def __init__(self, folder: Path, device: str | None, cores: int | None = None) -> None:
        self.info, self._padding, has_embedder = _read_description(folder / DESCRIPTION)
        super().__init__(folder / DETECTOR, device, cores)
        if has_embedder:
            session = open_session(folder / EMBEDDER, device)
            crops = StripeCrops(**(self.info.tracker.get("crops") or {}))
            self.embedder = CropEmbedder(
                lambda stripes: session.run(None, {"stripes": stripes})[0], crops
            )

    def find(self, session: InferenceSession, image: np.ndarray) -> Detections:
        below, right = (-side % self._padding.multiple for side in image.shape[:2])
        padded = cv2.copyMakeBorder(
            image, 0, below, 0, right, cv2.BORDER_CONSTANT, value=(self._padding.value,) * 3
        )
        return Detections(*session.run(None, {"image": padded[None]}))


def write_description(folder: Path, info: ModelInfo, padding: Padding, networks: list[str]) -> None:
    """`networks` are the names of the ONNX files, which must be there already."""
    description = dict(
        version=FORMAT_VERSION,
        pad_value=padding.value,
        pad_to_multiple_of=padding.multiple,
        has_embedder=EMBEDDER in networks,
        model=dict(input_size=info.input_size, classes=info.classes, tracker=info.tracker),
    )
    description["sha256"] = _checksum(description, [folder / name for name in networks])
    with replacing(folder / DESCRIPTION) as scratch:
        scratch.write_text(json.dumps(description, indent=2) + "\n")


def is_intact(folder: Path) -> bool:
    """Whether there is an export in `folder`, just as it was written."""
    try:
        description = json.loads((folder / DESCRIPTION).read_bytes())
        networks = [DETECTOR, EMBEDDER] if description["has_embedder"] else [DETECTOR]
        stated = description.pop("sha256")
        return stated == _checksum(description, [folder / name for name in networks])
    except (OSError, ValueError, KeyError, TypeError):
        return False


def _checksum(description: dict, networks: list[Path]) -> str:
    text = json.dumps([description, [content_hash(path) for path in networks]])
    return hashlib.sha256(text.encode()).hexdigest()


def _read_description(path: Path) -> tuple[ModelInfo, Padding, bool]:
    try:
        described = json.loads(path.read_bytes())
        require_known_version(described["version"], FORMAT_VERSION, str(path.parent))
        model = described["model"]
        info = ModelInfo.checked(model["input_size"], model["classes"], tracker=model["tracker"])
        multiple = max(int(described["pad_to_multiple_of"]), 1)
        padding = Padding(float(described["pad_value"]), multiple)
        return info, padding, bool(described["has_embedder"])
    except InputError:
        raise
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        raise InputError(
            f"{path}: missing, or not the description of an export; export again"
        ) from None
