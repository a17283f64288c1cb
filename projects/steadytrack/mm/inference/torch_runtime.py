"""Runs a built model in PyTorch."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from mmengine.utils import apply_to

from steadytrack.errors import InputError
from steadytrack.mm.datasets.transforms import PackVideoFrame, resized_fields
from steadytrack.mm.models.detect_and_track import DetectAndTrack, detect
from steadytrack.mm.models.fusing import fuse
from steadytrack.mm.models.samples import as_arrays, frame_tracks
from steadytrack.mm.models.tracker import SteadyTracker
from steadytrack.runtimes.devices import parse_device
from steadytrack.structures.detections import Detections
from steadytrack.structures.detector import Detector, JointTracker
from steadytrack.structures.frames import Frame
from steadytrack.structures.model_info import ModelInfo
from steadytrack.structures.tracks import FrameTracks

_GPU_BATCH = 8


def torch_device(device: str | None) -> torch.device:
    """The device of that name, which must be there. None is CUDA if it is there, else the CPU.

    A Mac's MPS lacks operations that detectors use, so it is taken only when it is named.
    """
    kind, index = parse_device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
    if kind == "coreml":
        raise InputError("coreml runs ONNX models only, and this one runs in PyTorch; try mps")
    present = dict(cpu=1, cuda=torch.cuda.device_count(), mps=torch.backends.mps.is_available())
    if index >= present[kind]:
        raise InputError(f"there is no device {device} here, as far as PyTorch can see")
    return torch.device(device or kind)


def is_separable(module: Any) -> bool:
    """Whether the model is a detector under our tracker, so that the two can run apart."""
    return isinstance(module, DetectAndTrack) and isinstance(module.tracker, SteadyTracker)


def in_torch(
    module: Any, info: ModelInfo, device: str | None = None, half: bool = False
) -> Detector | JointTracker:
    """`module` is fused and moved in place. `half` computes a detector's features in 16 bits."""
    place = torch_device(device)
    module = fuse(module).to(place, memory_format=torch.channels_last)
    if not is_separable(module):
        return TorchJointTracker(module, info)
    if half:
        _halve_features(module.detector, place)
    return TorchDetector(module, info, batch_size=1 if place.type == "cpu" else _GPU_BATCH)


def _halve_features(detector: Any, device: torch.device) -> None:
    """The head, box decoding and NMS stay in float32: 16 bits cannot hold a coordinate."""
    extract = detector.extract_feat

    def extract_in_half(images: torch.Tensor) -> Any:
        with torch.autocast(device.type):
            features = extract(images)
        return apply_to(features, torch.is_tensor, torch.Tensor.float)

    detector.extract_feat = extract_in_half


class TorchDetector(Detector):
    def __init__(self, module: Any, info: ModelInfo, batch_size: int) -> None:
        self.info, self._detector, self.batch_size = info, module.detector, batch_size
        self.embedder = None if module.reid is None else module.tracker.embedder(module.reid)

    @torch.no_grad()
    def detect(self, frames: Sequence[Frame], alone: bool) -> list[Detections]:
        images = [torch.from_numpy(frame.image).permute(2, 0, 1) for frame in frames]
        shapes = [resized_fields(frame.image, frame.source_size) for frame in frames]
        found = detect(self._detector, images, shapes)
        return [Detections(*as_arrays(one, "bboxes", "scores", "labels")) for one in found]


class TorchJointTracker(JointTracker):
    def __init__(self, module: Any, info: ModelInfo) -> None:
        self.info, self._module, self._steps = info, module, 0

    def fresh(self) -> "TorchJointTracker":
        weights = (*self._module.parameters(), *self._module.buffers())
        shared = {id(tensor): tensor for tensor in weights}
        return TorchJointTracker(copy.deepcopy(self._module, shared), self.info)

    @torch.no_grad()
    def step(self, frame: Frame) -> tuple[Detections, FrameTracks]:
        fields = resized_fields(frame.image, frame.source_size)
        packed = PackVideoFrame().transform(
            dict(fields, frame_id=self._steps, timestamp=frame.timestamp)
        )
        self._steps += 1
        sample = self._module.test_step({key: [value] for key, value in packed.items()})[0][0]
        result = frame_tracks(sample.to_dict())._replace(position=frame.index)
        found = sample.get("pred_instances", sample.pred_track_instances)
        boxes, scores, labels = as_arrays(found, "bboxes", "scores", "labels")
        return Detections(boxes, scores, labels.astype(np.int64)), result
