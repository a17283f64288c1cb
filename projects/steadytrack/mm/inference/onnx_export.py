"""Writes a YOLOX detector and an embedder as ONNX."""

import copy
import warnings
from functools import reduce
from pathlib import Path
from typing import Any

import torch
from mmdet.models import YOLOXHead
from torch import Tensor, nn
from torchvision.ops import nms

from steadytrack.mm.inference.torch_runtime import is_separable
from steadytrack.mm.models.fusing import fuse
from steadytrack.runtimes.exports import DETECTOR, EMBEDDER, Padding, write_description
from steadytrack.structures.model_info import ModelInfo
from steadytrack.system.files import replacing

_CLASS_SPACING = 16_384  # pixels; boxes of different classes are moved apart for one NMS


def is_exportable(module: Any) -> bool:
    if not is_separable(module):
        return False
    detector = module.detector
    head = getattr(detector, "bbox_head", None)
    is_yolox = isinstance(head, YOLOXHead) and head.stacked_convs > 0
    return is_yolox and detector.test_cfg.nms.type == "nms"


def export_onnx(module: Any, info: ModelInfo, folder: Path) -> None:
    """Write the networks, then their description. `module` is fused in place."""
    detector = fuse(module).detector
    _export(
        _WholeDetector(detector),
        torch.zeros(1, 64, 96, 3, dtype=torch.uint8),
        folder / DETECTOR,
        inputs={"image": {1: "height", 2: "width"}},
        outputs={name: {0: "detections"} for name in ("boxes", "scores", "labels")},
    )
    if module.reid is not None:
        width, height = module.tracker.crops.size
        _export(
            _Features(module.reid),
            torch.zeros(2, 3, height, width),
            folder / EMBEDDER,
            inputs={"stripes": {0: "count"}},
            outputs={"features": {0: "count"}},
        )
    preprocessor = detector.data_preprocessor
    padding = Padding(preprocessor.pad_value, preprocessor.pad_size_divisor)
    write_description(folder, info, padding, network_files(module))


def network_files(module: Any) -> list[str]:
    return [DETECTOR] if module.reid is None else [DETECTOR, EMBEDDER]


def _export(module: nn.Module, example: Tensor, path: Path, inputs: dict, outputs: dict) -> None:
    # The tracing exporter is several times quicker than the new one, and torch 2.1 has no other.
    choice: dict[str, Any] = {"dynamo": False} if torch.__version__ >= "2.5" else {}
    with replacing(path) as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module.eval(),
            (example,),
            str(scratch),
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes=inputs | outputs,
            opset_version=17,
            **choice,
        )


class _Features(nn.Module):
    def __init__(self, reid: nn.Module) -> None:
        super().__init__()
        self.reid = reid

    def forward(self, stripes: Tensor) -> Tensor:
        return self.reid(stripes, mode="tensor")


class _WholeDetector(nn.Module):
    """A padded (1, H, W, 3) uint8 BGR image in; boxes, scores and labels after NMS out.

    The class branch's last 3×3 layer runs only where something may be, on a strip of patches.
    """

    def __init__(self, detector: Any) -> None:
        super().__init__()
        self.detector = copy.deepcopy(detector)
        for branch in self.detector.bbox_head.multi_level_cls_convs:
            layer = next(part for part in branch[-1].modules() if isinstance(part, nn.Conv2d))
            layer.stride, layer.padding = (1, 3), (0, 0)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        head, settings = self.detector.bbox_head, self.detector.test_cfg
        features = self.detector.extract_feat(self._normalised(image))
        levels = [self._candidates(level, one) for level, one in enumerate(features)]
        priors, encoded, scores, labels = map(torch.cat, zip(*levels, strict=True))
        kept = (scores >= settings.score_thr).nonzero()[:, 0]
        boxes = head._bbox_decode(priors[kept], encoded[kept])
        scores, labels = scores[kept], labels[kept]
        best_ones = nms(
            boxes + _CLASS_SPACING * labels[:, None], scores, settings.nms.iou_threshold
        )
        return boxes[best_ones], scores[best_ones], labels[best_ones]

    def _candidates(self, level: int, features: Tensor) -> tuple[Tensor, ...]:
        """Priors, box encodings, scores and labels, where objectness leaves a score possible."""
        head = self.detector.bbox_head
        located = head.multi_level_reg_convs[level](features)
        objectness = head.multi_level_conv_obj[level](located).flatten().sigmoid()
        # The first place is always taken, since a convolution cannot run on nothing.
        is_first = torch.ones_like(objectness).cumsum(0) == 1
        places = ((objectness >= self.detector.test_cfg.score_thr) | is_first).nonzero()[:, 0]
        priors = _grid(features, head.strides[level])[places]
        points = (priors[:, :2] / head.strides[level]).long()

        *dense, last = head.multi_level_cls_convs[level]
        patches = _patches(reduce(lambda values, layer: layer(values), dense, features), points)
        classes = head.multi_level_conv_cls[level](last(patches))
        best, labels = classes[0].flatten(1).max(dim=0)
        encoded = head.multi_level_conv_reg[level](located)[0].flatten(1)[:, places].T
        return priors, encoded, best.sigmoid() * objectness[places], labels

    def _normalised(self, image: Tensor) -> Tensor:
        preprocessor = self.detector.data_preprocessor
        pixels = image.permute(0, 3, 1, 2).float()
        if preprocessor._channel_conversion:
            pixels = pixels.flip(1)
        if preprocessor._enable_normalize:
            pixels = (pixels - preprocessor.mean) / preprocessor.std
        return pixels


def _grid(level: Tensor, stride: int) -> Tensor:
    """MMDetection's priors for a level, built so that the graph takes any image size."""
    ones = torch.ones_like(level[0, 0])
    columns, rows = ones.cumsum(1) - 1, ones.cumsum(0) - 1
    return stride * torch.stack([columns, rows, ones, ones], dim=2).flatten(0, 1)


def _patches(features: Tensor, points: Tensor) -> Tensor:
    """The 3×3 surroundings of (K, 2) points x, y in (1, C, H, W) features, as (1, C, 3, 3K)."""
    padded, steps = nn.functional.pad(features, (1, 1, 1, 1)), torch.arange(3)
    rows = points[None, :, 1, None] + steps[:, None, None]
    columns = points[None, :, 0, None] + steps
    return padded.flatten(2)[:, :, (rows * padded.shape[3] + columns).flatten(1)]
