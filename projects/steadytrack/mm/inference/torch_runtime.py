"""Runs a loaded model in PyTorch, on the GPU if there is one."""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from mmengine.device import get_device

from steadytrack.mm.datasets.transforms import PackVideoFrame, resized_fields
from steadytrack.mm.models.detect_and_track import DetectAndTrack, detect
from steadytrack.mm.models.fusing import fuse
from steadytrack.mm.models.samples import as_arrays, frame_tracks
from steadytrack.mm.models.tracker import SteadyTracker
from steadytrack.structures.detections import Detections
from steadytrack.structures.detector import Detector, JointTracker
from steadytrack.structures.frames import Frame
from steadytrack.structures.model_info import ModelInfo
from steadytrack.structures.tracks import FrameTracks

_GPU_BATCH = 8


class LoadedModel(NamedTuple):
    """A tracking model in evaluation mode, and a line that says which weights it has."""

    module: Any
    info: ModelInfo
    report: str


def is_separable(module: Any) -> bool:
    """Whether the model is a detector under our tracker, so that the two can run apart."""
    return isinstance(module, DetectAndTrack) and isinstance(module.tracker, SteadyTracker)


def in_torch(loaded: LoadedModel, fastest: bool) -> Detector | JointTracker:
    """`fastest` allows half precision on a GPU; without it everything stays in float32."""
    module = fuse(loaded.module).to(get_device(), memory_format=torch.channels_last)
    if is_separable(module):
        return TorchDetector(module, loaded.info, half=fastest and get_device() == "cuda")
    return TorchJointTracker(module, loaded.info)


class TorchDetector(Detector):
    def __init__(self, module: Any, info: ModelInfo, half: bool) -> None:
        self.info, self._detector, self._half = info, module.detector, half
        self.embedder = None if module.reid is None else module.tracker.embedder(module.reid)
        self.batch_size = 1 if get_device() == "cpu" else _GPU_BATCH

    @torch.no_grad()
    def detect(self, frames: Sequence[Frame], alone: bool) -> list[Detections]:
        images = [torch.from_numpy(frame.image).permute(2, 0, 1) for frame in frames]
        shapes = [resized_fields(frame.image, frame.source_size) for frame in frames]
        with torch.autocast(get_device(), enabled=self._half):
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
