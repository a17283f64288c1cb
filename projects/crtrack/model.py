"""CRTrack as a whole: detector, stripe appearance and tracker."""

from collections.abc import Sequence
from typing import Any

import torch
from mmdet.registry import MODELS

from crtrack.embedder import identity_loss
from steadytrack.errors import InputError
from steadytrack.mm.models.detect_and_track import DetectAndTrack
from steadytrack.mm.models.tracker import SteadyTracker


@MODELS.register_module()
class SplitCosineOCSORTTracker(SteadyTracker):
    """OC-SORT with camera compensation, dynamic appearance, adaptive weights and split cosine.

    This is the `crtrack` preset. `split_cosine=False` gives the plain product,
    `appearance_weight=0` drops appearance and `compensate_camera=False` the camera's motion.
    """

    def __init__(self, preset: str = "crtrack", crops: dict | None = None, **settings: Any) -> None:
        super().__init__(preset, crops, **settings)


@MODELS.register_module()
class CRTrack(DetectAndTrack):
    """Tracks like `DetectAndTrack`; training it trains `reid` beside a finished, frozen detector.

    The checkpoint of that last phase therefore holds everything that tracking needs.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.freeze_module("detector")

    def loss(self, inputs: Sequence[Any], data_samples: Sequence[int], **kwargs: Any) -> dict:
        """Takes a batch of `MOTIdentityDataset`: each person's stripes, and who they are."""
        if self.reid is None:
            raise InputError("this CRTrack has no reid to train")
        device, stripes = self.data_preprocessor.device, self.tracker.crops.stripes
        batch = torch.cat([torch.as_tensor(person, device=device) for person in inputs])
        features = self.reid(batch, mode="tensor").unflatten(0, (-1, stripes))
        views = len(features) // len(inputs)
        identities = torch.tensor(data_samples, device=device).repeat_interleave(views)
        return {"loss_identity": identity_loss(features, identities)}
