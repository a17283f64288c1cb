"""Runs a loaded model in PyTorch, on the GPU if there is one."""

import copy
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from mmengine.device import get_device

from steadytrack.data.datasets.transforms import PackVideoFrame, resized_fields
from steadytrack.data.frames import Frame
from steadytrack.inference.frame_tracker import Detections
from steadytrack.inference.history import FrameTracks
from steadytrack.inference.networks import JointModel, LoadedModel, ModelInfo, Networks
from steadytrack.models.detect_and_track import DetectAndTrack, detect
from steadytrack.models.fusing import fuse
from steadytrack.models.samples import as_arrays, frame_tracks
from steadytrack.models.tracker import SteadyTracker, embed

_GPU_BATCH = 8


def is_separable(module: Any) -> bool:
    """Whether the model is a detector under our tracker, so that the two can run apart."""
    return isinstance(module, DetectAndTrack) and isinstance(module.tracker, SteadyTracker)


def in_torch(loaded: LoadedModel, fastest: bool) -> Networks | JointModel:
    """`fastest` allows half precision on a GPU; without it everything stays in float32."""
    module = fuse(loaded.module).to(get_device(), memory_format=torch.channels_last)
    if is_separable(module):
        return TorchNetworks(module, loaded.info, half=fastest and get_device() == "cuda")
    return TorchJointModel(module, loaded.info)


class TorchNetworks(Networks):
    def __init__(self, module: Any, info: ModelInfo, half: bool) -> None:
        self.info, self._detector, self._half = info, module.detector, half
        self.embedder = None if module.reid is None else partial(embed, module.reid)
        self.batch_size = 1 if get_device() == "cpu" else _GPU_BATCH

    @torch.no_grad()
    def detect(self, frames: Sequence[Frame], alone: bool) -> list[Detections]:
        images = [torch.from_numpy(frame.image).permute(2, 0, 1) for frame in frames]
        shapes = [resized_fields(frame.image, frame.source_size) for frame in frames]
        with torch.autocast(get_device(), enabled=self._half):
            found = detect(self._detector, images, shapes)
        return [Detections(*as_arrays(one, "bboxes", "scores", "labels")) for one in found]


class TorchJointModel(JointModel):
    def __init__(self, module: Any, info: ModelInfo) -> None:
        self.info, self._module, self._steps = info, module, 0

    def fresh(self) -> "TorchJointModel":
        weights = (*self._module.parameters(), *self._module.buffers())
        shared = {id(tensor): tensor for tensor in weights}
        return TorchJointModel(copy.deepcopy(self._module, shared), self.info)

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
