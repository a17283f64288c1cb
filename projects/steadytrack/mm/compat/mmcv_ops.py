"""A stand-in for `mmcv._ext`, which mmcv-lite lacks and MMDetection imports.

`steadytrack_mmcv_ops.pth` calls `spec` only after every other finder has failed, so compiled ops
always win. The functions take the arguments that mmcv's Python wrappers pass to the real ones.
"""

from collections.abc import Callable
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NoReturn, cast

import torch
import torchvision
from torch import Tensor
from torch.autograd.functional import vjp

_AVERAGE_POOLING = 1


def nms(boxes: Tensor, scores: Tensor, iou_threshold: float, offset: int) -> Tensor:
    # mmcv adds `offset` to every width and height.
    boxes = boxes.float()
    grown = torch.cat([boxes[:, :2], boxes[:, 2:] + offset], dim=1)
    return torchvision.ops.nms(grown, scores.float(), iou_threshold)


def roi_align_forward(
    features: Tensor, rois: Tensor, output: Tensor, *_argmax: Tensor, **options: Any
) -> None:
    if options["pool_mode"] != _AVERAGE_POOLING:
        _refuse("roi_align with max pooling")
    size = options["aligned_height"], options["aligned_width"]
    pooling = options["spatial_scale"], options["sampling_ratio"], options["aligned"]
    output.copy_(torchvision.ops.roi_align(features.float(), rois.float(), size, *pooling))


def roi_align_backward(
    grad_output: Tensor,
    rois: Tensor,
    _argmax_y: Tensor,
    _argmax_x: Tensor,
    grad_input: Tensor,
    **options: Any,
) -> None:
    grad_input.copy_(
        torch.ops.torchvision._roi_align_backward(
            grad_output.float(),
            rois.float(),
            options["spatial_scale"],
            options["aligned_height"],
            options["aligned_width"],
            *grad_input.shape,
            options["sampling_ratio"],
            options["aligned"],
        )
    )


def sigmoid_focal_loss_forward(
    logits: Tensor, targets: Tensor, class_weights: Tensor, output: Tensor, **options: float
) -> None:
    output.copy_(_focal_loss(logits, targets, class_weights, **options))


def sigmoid_focal_loss_backward(
    logits: Tensor, targets: Tensor, class_weights: Tensor, gradient: Tensor, **options: float
) -> None:
    def loss(values: Tensor) -> Tensor:
        return _focal_loss(values, targets, class_weights, **options)

    _, by_logits = vjp(loss, logits, torch.ones_like(logits, dtype=torch.float32))
    gradient.copy_(cast(Tensor, by_logits))


def _focal_loss(
    logits: Tensor, targets: Tensor, class_weights: Tensor, gamma: float, alpha: float
) -> Tensor:
    """The loss of each of (N, C) logits. A target of C is background."""
    is_class = targets[:, None] == torch.arange(logits.shape[1], device=logits.device)
    loss = torchvision.ops.sigmoid_focal_loss(logits.float(), is_class.float(), alpha, gamma)
    return loss * class_weights[targets, None] if len(class_weights) else loss


def ms_deform_attn_forward(
    value: Tensor, shapes: Tensor, _starts: Tensor, locations: Tensor, weights: Tensor, **_: int
) -> Tensor:
    # That module imports this one.
    from mmcv.ops.multi_scale_deform_attn import multi_scale_deformable_attn_pytorch

    attended = multi_scale_deformable_attn_pytorch(value, shapes.tolist(), locations, weights)
    return attended.to(value.dtype)


def ms_deform_attn_backward(
    value: Tensor,
    shapes: Tensor,
    starts: Tensor,
    locations: Tensor,
    weights: Tensor,
    grad_output: Tensor,
    *gradients: Tensor,
    **_: int,
) -> None:
    def attend(value: Tensor, locations: Tensor, weights: Tensor) -> Tensor:
        return ms_deform_attn_forward(value, shapes, starts, locations, weights)

    computed = vjp(attend, (value, locations, weights), grad_output)[1]
    for gradient, result in zip(gradients, computed, strict=True):
        gradient.copy_(result)


def _refuse(op: str) -> NoReturn:
    raise NotImplementedError(
        f"{op} needs mmcv's compiled ops, which this install lacks. To get them: "
        "pip uninstall mmcv-lite && pip install --no-build-isolation mmcv==2.1.0 (needs a "
        "compiler), or use conda-forge's mmcv=2.1.0."
    )


def _missing_op(name: str) -> Callable[..., NoReturn]:
    if name.startswith("__"):
        raise AttributeError(name)
    return lambda *args, **kwargs: _refuse(name)


class _StandInLoader(Loader):
    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(
            nms=nms,
            roi_align_forward=roi_align_forward,
            roi_align_backward=roi_align_backward,
            sigmoid_focal_loss_forward=sigmoid_focal_loss_forward,
            sigmoid_focal_loss_backward=sigmoid_focal_loss_backward,
            ms_deform_attn_forward=ms_deform_attn_forward,
            ms_deform_attn_backward=ms_deform_attn_backward,
            __getattr__=_missing_op,
        )


def spec() -> ModuleSpec:
    return ModuleSpec("mmcv._ext", _StandInLoader())
