"""A stand-in for `mmcv._ext`, which mmcv-lite lacks and MMDetection imports.

`steadytrack_mmcv_ops.pth` calls `spec` only after every other finder has failed, so compiled ops
always win. The functions take the arguments that mmcv's Python wrappers pass to the real ones.
"""

from collections.abc import Callable
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NoReturn

import torch
import torchvision
from torch import Tensor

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


def _refuse(op: str) -> NoReturn:
    raise NotImplementedError(
        f"{op} needs mmcv's compiled ops, and this install has only NMS and RoIAlign. To get them: "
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
            __getattr__=_missing_op,
        )


def spec() -> ModuleSpec:
    return ModuleSpec("mmcv._ext", _StandInLoader())
