"""Rewrites of a network that give the same outputs sooner, for inference."""

from typing import Any, TypeVar

import torch
from mmcv.cnn import ConvModule
from mmdet.models.backbones.csp_darknet import Focus
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

Model = TypeVar("Model", bound=nn.Module)


def fuse(model: Model) -> Model:
    """Fold BatchNorm into convolutions, and YOLOX's pixel shuffle into its first one.

    The model changes in place; it can no longer be trained, or load a checkpoint.
    """
    for part in model.eval().modules():
        if (
            isinstance(part, ConvModule)
            and part.order[:2] == ("conv", "norm")
            and type(part.conv) is nn.Conv2d
            and isinstance(part.norm, nn.modules.batchnorm._BatchNorm)
        ):
            part.conv = fuse_conv_bn_eval(part.conv, part.norm)
            setattr(part, part.norm_name, nn.Identity())
    for part in model.modules():
        if isinstance(getattr(part, "stem", None), Focus):
            part.stem = _as_one_convolution(part.stem)
    return model


@torch.no_grad()
def _as_one_convolution(focus: Any) -> nn.Module:
    """A k×k kernel on the four half-size images is a 2k×2k kernel of stride 2 on the whole one."""
    layer, old = focus.conv, focus.conv.conv
    outputs, inputs, side = old.out_channels, old.in_channels // 4, old.kernel_size[0]
    # Focus stacks its images by column offset, then row offset.
    kernel = old.weight.unflatten(1, (2, 2, inputs)).permute(0, 3, 4, 2, 5, 1)
    layer.conv = nn.Conv2d(inputs, outputs, 2 * side, stride=2, padding=2 * old.padding[0])
    layer.conv.weight = nn.Parameter(kernel.reshape(outputs, inputs, 2 * side, 2 * side))
    layer.conv.bias = old.bias
    return layer
