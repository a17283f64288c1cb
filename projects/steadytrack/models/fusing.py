"""Folds BatchNorm into the convolution before it, for inference."""

from typing import TypeVar

from mmcv.cnn import ConvModule
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

Model = TypeVar("Model", bound=nn.Module)


def fuse_batch_norm(model: Model) -> Model:
    """Changes the model in place; it can no longer be trained, or load a checkpoint."""
    for part in model.eval().modules():
        if (
            isinstance(part, ConvModule)
            and part.order[:2] == ("conv", "norm")
            and type(part.conv) is nn.Conv2d
            and isinstance(part.norm, nn.modules.batchnorm._BatchNorm)
        ):
            part.conv = fuse_conv_bn_eval(part.conv, part.norm)
            setattr(part, part.norm_name, nn.Identity())
    return model
