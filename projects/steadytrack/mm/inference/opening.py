"""What `runtimes.loading` asks of MMDetection."""

import logging
from collections.abc import Sequence
from pathlib import Path

import torch

from steadytrack.mm.engine.configs import read_config
from steadytrack.mm.engine.model_card import ModelCard
from steadytrack.mm.inference.loading import load_model
from steadytrack.mm.inference.onnx_export import export_onnx, is_exportable
from steadytrack.mm.inference.torch_runtime import in_torch
from steadytrack.runtimes.loading import open_export
from steadytrack.structures.detector import Detector, JointTracker

_log = logging.getLogger(__name__)


def open_in_mmdetection(
    model: str | None,
    checkpoint: str | None,
    classes: Sequence[str] | None,
    runtime: str,
    export_folder: Path | None,
) -> Detector | JointTracker:
    loaded = load_model(model, checkpoint, classes)
    if export_folder and is_exportable(loaded.module):
        try:
            export_onnx(loaded, export_folder)
        except OSError as error:
            _log.warning("Running in PyTorch, which is slower: cannot write %s", error.filename)
        else:
            return open_export(export_folder)
    _log.info(loaded.report)
    return in_torch(loaded, fastest=runtime == "auto")


def config_identity(config: str) -> object:
    return ModelCard.from_config(read_config(config))


def has_cuda() -> bool:
    return torch.cuda.is_available()
