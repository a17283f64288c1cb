"""`steadytrack.Tracker` as an MMDetection tracker."""

from functools import partial
from typing import Any

import numpy as np
import torch
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmengine.model import BaseModule
from mmengine.structures import InstanceData
from torch import nn

from steadytrack.association import Tracker
from steadytrack.media.crops import StripeCrops
from steadytrack.mm.models.samples import as_arrays, track_instances
from steadytrack.pipeline.frame_tracker import FrameTracker
from steadytrack.runtimes.embedders import CropEmbedder, open_embedder
from steadytrack.structures.detections import Detections


@MODELS.register_module()
class ONNXReID(BaseModule):
    """A re-identification model in an ONNX file, as the `reid` of `DetectAndTrack`.

    Args:
        checkpoint: the file, as `track --embedder` takes it.
        stripes: 3 for the split cosine.
    """

    brings_own_weights = True

    def __init__(self, checkpoint: str, stripes: int = 1, device: str | None = None) -> None:
        super().__init__()
        self.embedder = open_embedder(checkpoint, device, stripes)


@MODELS.register_module()
class SteadyTracker:
    """Fits wherever MMDetection's `ByteTracker` does.

    MMDetection's own models show a tracker no picture, so under them it uses boxes alone. Camera
    motion and appearance need `DetectAndTrack`.

    Args:
        preset: a preset's name, or a file from `steadytrack tune`.
        crops: the fields of `StripeCrops`, to suit the model's `reid`.
        **settings: overrides of the preset.
    """

    def __init__(self, preset: str = "default", crops: dict | None = None, **settings: Any) -> None:
        self.arguments = dict(preset=preset, crops=crops, **settings)
        self.core = FrameTracker(Tracker.from_preset(preset, **settings))
        self.crops = StripeCrops(**(crops or {}))

    def reset(self) -> None:
        self.core.reset()

    def embedder(self, reid: nn.Module) -> CropEmbedder:
        if isinstance(reid, ONNXReID):
            return reid.embedder
        return CropEmbedder(partial(embed, reid), self.crops)

    def track(
        self,
        data_sample: DetDataSample,
        frame: np.ndarray | None = None,
        reid: nn.Module | None = None,
        **_: Any,
    ) -> InstanceData:
        """Associate `pred_instances`, in source pixels. A `frame_id` of 0 starts a new video.

        `frame` is the (H, W, 3) uint8 BGR image as it was resized for the detector.
        """
        if data_sample.get("frame_id") == 0:
            self.reset()
        found = data_sample.pred_instances
        tracks, motion = self.core.update(
            Detections(*as_arrays(found, "bboxes", "scores", "labels")),
            data_sample.get("timestamp"),
            frame,
            data_sample.get("scale_factor", (1.0, 1.0)),
            None if reid is None else self.embedder(reid),
        )
        data_sample.set_metainfo({"camera_motion": motion})
        return track_instances(tracks, found.bboxes.device)


@torch.no_grad()
def embed(reid: nn.Module, stripes: np.ndarray) -> np.ndarray:
    """Run a model with the interface of MMDetection's `BaseReID` on (N, 3, H, W) stripes."""
    inputs = torch.from_numpy(stripes).to(next(reid.parameters()).device)
    return reid(inputs, mode="tensor").float().cpu().numpy()
