"""Training with BatchNorm's statistics kept as they were loaded."""

from typing import Any

import torch
from mmcv.cnn import ConvModule
from mmdet.registry import HOOKS
from mmengine.hooks import Hook
from mmengine.runner import Runner
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm


@HOOKS.register_module()
class FrozenNormHook(Hook):
    """Keeps every BatchNorm's statistics, and folds it into the convolution before it.

    The statistics of a narrow data set would spoil the model for all other pictures. Folding saves
    the passes over the activations that normalising takes. Scales and biases still learn.
    """

    def before_train(self, runner: Runner) -> None:
        self._norms = [part for part in runner.model.modules() if isinstance(part, _BatchNorm)]
        for part in runner.model.modules():
            if _is_foldable(part):
                part.efficient_conv_bn_eval_forward = _folded_forward

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        # The loops switch the whole model back to training at any time.
        for norm in self._norms:
            norm.training = False


def _is_foldable(part: nn.Module) -> bool:
    return (
        isinstance(part, ConvModule)
        and isinstance(part.norm, _BatchNorm)
        and part.norm.affine
        and type(part.conv) is nn.Conv2d
        and part.conv.bias is None
    )


def _folded_forward(norm: Any, convolution: nn.Conv2d, inputs: Tensor) -> Tensor:
    scale = norm.weight * torch.rsqrt(norm.running_var + norm.eps)
    weight = convolution.weight * scale.view(-1, 1, 1, 1)
    bias = torch.addcmul(norm.bias, norm.running_mean, scale, value=-1)
    is_strided_depthwise = convolution.groups > 1 and convolution.stride != (1, 1)
    if is_strided_depthwise and inputs.is_cpu and inputs.requires_grad:
        # oneDNN has no fast bfloat16 kernel for the gradient of these.
        with torch.autocast("cpu", enabled=False):
            return convolution._conv_forward(inputs.float(), weight, bias).to(inputs.dtype)
    return convolution._conv_forward(inputs, weight, bias)
