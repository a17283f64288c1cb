"""A moving average of weights that is updated in one call."""

import torch
from mmdet.registry import MODELS
from mmengine.model import ExponentialMovingAverage
from torch import Tensor, nn

from steadytrack.mm.engine.runner import floats_of


@torch.no_grad()
def move_towards(averages: list[Tensor], weights: list[Tensor], share: float) -> None:
    """Move each of `averages`, in place, by `share` of the way to its weight."""
    torch._foreach_lerp_(averages, weights, share)


@MODELS.register_module()
class FusedEMA(ExponentialMovingAverage):
    """`EMAHook`'s usual average with `update_buffers=True`, without a loop over the tensors."""

    def __init__(self, model: nn.Module, momentum: float) -> None:
        super().__init__(model, momentum, update_buffers=True)

    def update_parameters(self, model: nn.Module) -> None:
        move_towards(floats_of(self.module), floats_of(model), self.momentum if self.steps else 1.0)
        self.steps += 1
