"""Reads YOLOX weights in Megvii's layout, which ByteTrack and OC-SORT publish theirs in too."""

import re

import torch
from torch import Tensor

from steadytrack.runtimes.pixels import takes_raw_pixels

# Set in a checkpoint's meta if its network takes RGB with ImageNet's mean and deviation.
IS_NORMALISED = "takes_normalised_rgb"

_STEM = "backbone.backbone.stem.conv"
_PARTS = {
    "backbone.backbone.stem": "backbone.stem",
    **{f"backbone.backbone.dark{n + 1}": f"backbone.stage{n}" for n in (1, 2, 3, 4)},
    "backbone.lateral_conv0": "neck.reduce_layers.0",
    "backbone.reduce_conv1": "neck.reduce_layers.1",
    "backbone.C3_p4": "neck.top_down_blocks.0",
    "backbone.C3_p3": "neck.top_down_blocks.1",
    "backbone.bu_conv2": "neck.downsamples.0",
    "backbone.bu_conv1": "neck.downsamples.1",
    "backbone.C3_n3": "neck.bottom_up_blocks.0",
    "backbone.C3_n4": "neck.bottom_up_blocks.1",
    "head.stems": "neck.out_convs",
    "head.cls_convs": "bbox_head.multi_level_cls_convs",
    "head.reg_convs": "bbox_head.multi_level_reg_convs",
    "head.cls_preds": "bbox_head.multi_level_conv_cls",
    "head.reg_preds": "bbox_head.multi_level_conv_reg",
    "head.obj_preds": "bbox_head.multi_level_conv_obj",
}
_CSP_LAYER = re.compile(r"(stage[123]\.1|stage4\.2|_blocks\.\d)\.(conv[123]|m)\.")
_CSP_PARTS = {"conv1": "main_conv", "conv2": "short_conv", "conv3": "final_conv", "m": "blocks"}


def has_megvii_names(weights: dict) -> bool:
    return f"{_STEM}.conv.weight" in weights


def from_megvii(weights: dict[str, Tensor]) -> dict:
    """A checkpoint under MMDetection's names."""
    renamed = {_mmdetection_name(name): value for name, value in weights.items()}
    return dict(state_dict=renamed, meta={IS_NORMALISED: _is_normalised(weights)})


def _mmdetection_name(name: str) -> str:
    for theirs, ours in _PARTS.items():
        if name.startswith(f"{theirs}."):
            name = ours + name.removeprefix(theirs)
            break
    name = _CSP_LAYER.sub(lambda found: f"{found[1]}.{_CSP_PARTS[found[2]]}.", name)
    return name.replace(".dconv.", ".depthwise_conv.").replace(".pconv.", ".pointwise_conv.")


def _is_normalised(weights: dict[str, Tensor]) -> bool:
    """The files do not say, but the first BatchNorm has measured what the network was given."""
    variance = weights.get(f"{_STEM}.bn.running_var", torch.ones(1)).float()
    if (variance == 1).all():  # It has seen nothing.
        return False
    kernel = weights[f"{_STEM}.conv.weight"].detach().float()
    return not takes_raw_pixels((kernel / variance.sqrt().view(-1, 1, 1, 1)).numpy())
