"""Writes a YOLOX detector and an embedder as ONNX."""

import json
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from mmdet.models import YOLOXHead
from torch import Tensor, nn
from torchvision.ops import nms

from steadytrack.errors import InputError
from steadytrack.files import replacing
from steadytrack.inference.loading import LoadedModel
from steadytrack.inference.onnx_runtime import DESCRIPTION, DETECTOR, EMBEDDER, FORMAT_VERSION
from steadytrack.inference.torch_runtime import is_separable
from steadytrack.models.fusing import fuse

_CLASS_SPACING = 16_384  # pixels; boxes of different classes are moved apart for one NMS


def is_exportable(loaded: LoadedModel) -> bool:
    if not is_separable(loaded):
        return False
    detector = loaded.module.detector
    is_yolox = isinstance(getattr(detector, "bbox_head", None), YOLOXHead)
    return is_yolox and detector.test_cfg.nms.type == "nms"


def export_onnx(loaded: LoadedModel, folder: Path) -> list[Path]:
    """Write the networks, then their description, and return the paths."""
    if not is_exportable(loaded):
        raise InputError("only a YOLOX detector under one of our trackers can be exported")
    detector, reid = fuse(loaded.module).detector, loaded.module.reid
    paths = [folder / DETECTOR]
    _export(
        _WholeDetector(detector),
        torch.zeros(1, 64, 96, 3, dtype=torch.uint8),
        paths[0],
        inputs={"image": {1: "height", 2: "width"}},
        outputs={name: {0: "detections"} for name in ("boxes", "scores", "labels")},
    )
    if reid is not None:
        width, height = loaded.module.tracker.core.crops.size
        paths.append(folder / EMBEDDER)
        _export(
            _Features(reid),
            torch.zeros(2, 3, height, width),
            paths[1],
            inputs={"stripes": {0: "count"}},
            outputs={"features": {0: "count"}},
        )
    description = dict(
        version=FORMAT_VERSION,
        pad_value=detector.data_preprocessor.pad_value,
        pad_to_multiple_of=detector.data_preprocessor.pad_size_divisor,
        has_embedder=reid is not None,
        report=loaded.report,
        model=asdict(loaded.info),
    )
    with replacing(folder / DESCRIPTION) as scratch:
        scratch.write_text(json.dumps(description, indent=2) + "\n")
    return [*paths, folder / DESCRIPTION]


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
    """A padded (1, H, W, 3) uint8 BGR image in; boxes, scores and labels after NMS out."""

    def __init__(self, detector: Any) -> None:
        super().__init__()
        self.detector = detector

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        head, settings = self.detector.bbox_head, self.detector.test_cfg
        levels = head(self.detector.extract_feat(self._normalised(image)))
        priors = torch.cat(list(map(_grid, levels[0], head.strides)))
        classes, encoded, objectness = (
            torch.cat([level[0].flatten(1) for level in part], dim=1) for part in levels
        )
        best, labels = classes.max(dim=0)
        scores = best.sigmoid() * objectness[0].sigmoid()
        kept = (scores >= settings.score_thr).nonzero()[:, 0]
        boxes = head._bbox_decode(priors[kept], encoded.T[kept])
        scores, labels = scores[kept], labels[kept]
        best_ones = nms(
            boxes + _CLASS_SPACING * labels[:, None], scores, settings.nms.iou_threshold
        )
        return boxes[best_ones], scores[best_ones], labels[best_ones]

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
