"""Writes a detector and an embedder as ONNX."""

import warnings
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from steadytrack.mm.inference.torch_runtime import is_separable
from steadytrack.mm.inference.traced_detectors import traced_form
from steadytrack.mm.models.fusing import fuse
from steadytrack.mm.models.tracker import ONNXReID
from steadytrack.runtimes.exports import DETECTOR, EMBEDDER, write_description
from steadytrack.structures.model_info import ModelInfo
from steadytrack.system.files import replacing


def is_exportable(module: Any) -> bool:
    if not is_separable(module) or isinstance(module.reid, ONNXReID):
        return False
    return traced_form(module.detector) is not None


def export_onnx(module: Any, info: ModelInfo, folder: Path) -> None:
    """Write the networks, then their description. `module` is fused in place."""
    form = traced_form(module.detector)
    assert form is not None
    detector = form(fuse(module).detector)
    _export(
        detector,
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
    write_description(folder, info, detector.padding, network_files(module))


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
