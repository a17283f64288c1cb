"""The one way from what a user names as a model to something that detects."""

import logging
import os
import shutil
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import ModuleType

from steadytrack import __version__
from steadytrack.errors import InputError
from steadytrack.runtimes import zoo
from steadytrack.runtimes.classes import ClassChoice, requested_names, tracked_classes
from steadytrack.runtimes.devices import parse_device
from steadytrack.runtimes.exports import (
    DESCRIPTION,
    DETECTOR,
    FORMAT_VERSION,
    ExportedDetector,
    is_intact,
)
from steadytrack.runtimes.functions import FunctionDetector
from steadytrack.structures.detector import Detector, JointTracker
from steadytrack.system.files import cache_entry, content_hash

__all__ = ["RUNTIMES", "Model", "open_model", "resolve", "tracked_classes"]

RUNTIMES = ("auto", "torch")
Model = str | Path | Callable | None

_log = logging.getLogger(__name__)


def open_model(
    model: Model,
    checkpoint: str | Path | None,
    classes: ClassChoice = None,
    runtime: str = "auto",
    device: str | None = None,
) -> Detector | JointTracker:
    """Load a model, to run in the fastest way that there is here.

    Args:
        model: a zoo name, `hf:NAME`, a config, an export's folder, an ONNX file or a function.
            None is the checkpoint's own model, and the default model if there is no checkpoint.
        classes: as `tracked_classes` takes them. The model has these at least.
        runtime: `auto` exports a model once where that is faster; `torch` is plain float32.
        device: cpu, cuda, cuda:N, mps or coreml. None is CUDA if it is there, and else the CPU.
    """
    if runtime not in RUNTIMES:
        raise InputError(f"unknown runtime {runtime!r}; choose from {', '.join(RUNTIMES)}")
    if device is not None:
        parse_device(device)  # An unknown name is refused before anything is downloaded.
    opened: Detector | JointTracker
    if callable(model):
        _refuse_settings("a function", checkpoint, runtime)
        opened = FunctionDetector(model, classes)
    elif model and is_exported(model):
        _refuse_settings(str(model), checkpoint, runtime)
        opened = _open_exported(Path(model), classes, device)
    else:
        opened = _open_weights(*resolve(model, checkpoint), classes, runtime, device)
    tracked_classes(opened.info, classes)
    return opened


def is_exported(model: str | Path) -> bool:
    """Whether `model` names an ONNX file or an export's folder."""
    is_folder = Path(model, DESCRIPTION).is_file() or Path(model, DETECTOR).is_file()
    return is_folder or Path(model).suffix.lower() == ".onnx"


def resolve(
    model: str | Path | None, checkpoint: str | Path | None
) -> tuple[str | None, str | None]:
    """The model and a local checkpoint, with the defaults filled in and weights downloaded."""
    name = str(model) if model else None if checkpoint else zoo.DEFAULT_MODEL
    if checkpoint and name and name.startswith(zoo.HUGGING_FACE):
        raise InputError(f"{name} brings its own weights, so it takes no checkpoint")
    if not checkpoint:
        return name, str(zoo.coco_weights(str(name))) if name in zoo.MODEL_NAMES else None
    if name is None and checkpoint in zoo.MODEL_NAMES:
        name = str(checkpoint)
    if "://" in str(checkpoint) and not str(checkpoint).startswith(zoo.WEB):
        return name, str(_mm_loader().local_checkpoint(str(checkpoint)))
    return name, str(zoo.locate_checkpoint(checkpoint))


def _refuse_settings(model: str, checkpoint: object, runtime: str) -> None:
    if checkpoint:
        raise InputError(f"{model} brings its own weights, so it takes no checkpoint")
    if runtime == "torch":
        raise InputError(f"{model} is not run by our PyTorch runtime; leave the runtime out")


def _open_exported(path: Path, classes: ClassChoice, device: str | None) -> Detector:
    # Imported here, since the default model's start has no need of the `onnx` package.
    from steadytrack.runtimes.onnx_files.detector import OnnxFileDetector
    from steadytrack.runtimes.onnx_files.graph import Graph

    folder = path.parent if path.name == DETECTOR else path
    if not path.is_dir() and not (folder / DESCRIPTION).is_file():
        return OnnxFileDetector(path, classes, device)
    detector = ExportedDetector(folder, device)
    Graph(folder / DETECTOR)  # This refuses weights that are not finite.
    _log.info("Loaded %s", folder)
    return detector


def _open_weights(
    model: str | None,
    checkpoint: str | None,
    classes: ClassChoice,
    runtime: str,
    device: str | None,
) -> Detector | JointTracker:
    device = device or _default_device()
    in_onnx = parse_device(device)[0] in ("cpu", "coreml") and runtime == "auto"
    if not (in_onnx and checkpoint):
        return _mm_loader().open_in_mmdetection(model, checkpoint, classes, runtime, device, None)

    weights = content_hash(Path(checkpoint))
    made_from = _model_identity(model), weights, requested_names(classes)
    folder = cache_entry("exports", __version__, FORMAT_VERSION, *made_from)
    if is_intact(folder):
        _log.info("Loaded %s", checkpoint)
        return ExportedDetector(folder, device)
    return _mm_loader().open_in_mmdetection(model, checkpoint, classes, runtime, device, folder)


def _mm_loader() -> ModuleType:
    # Looked up by name: it imports MMDetection, which takes seconds and a cached export avoids.
    return import_module("steadytrack.mm.inference.opening")


def _model_identity(model: str | None) -> object:
    if model is None or model in zoo.MODEL_NAMES:
        return model
    # A config's meaning depends on the files that it inherits, so it has to be read.
    return _mm_loader().config_identity(model)


def _default_device() -> str:
    # Asking torch takes seconds, so it is asked only where a GPU may be in sight.
    if os.environ.get("CUDA_VISIBLE_DEVICES") == "":
        return "cpu"
    has_driver = shutil.which("nvidia-smi") or shutil.which("rocm-smi")
    return _mm_loader().default_device() if has_driver else "cpu"
