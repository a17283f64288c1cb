"""A moving average of weights that is updated in one call."""

import torch
from mmdet.registry import MODELS
from mmengine.model import ExponentialMovingAverage
from torch import nn

from steadytrack.mm.engine.runner import floats_of


@torch.no_grad()
def move_towards(average: nn.Module, model: nn.Module, share: float) -> None:
    """Move the weights and running statistics of `average` by `share` of the way to `model`'s."""
    torch._foreach_lerp_(floats_of(average), floats_of(model), share)


@MODELS.register_module()
class FusedEMA(ExponentialMovingAverage):
    """`EMAHook`'s usual average with `update_buffers=True`, without a loop over the tensors."""

    def __init__(self, model: nn.Module, momentum: float) -> None:
        super().__init__(model, momentum, update_buffers=True)

    def update_parameters(self, model: nn.Module) -> None:
        move_towards(self.module, model, self.momentum if self.steps else 1.0)
        self.steps += 1
