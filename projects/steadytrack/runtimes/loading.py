"""Picks the fastest way to run a model here."""

import logging
import shutil
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType

from steadytrack import __version__
from steadytrack.errors import InputError
from steadytrack.runtimes import zoo
from steadytrack.runtimes.download import fetch
from steadytrack.runtimes.exports import DESCRIPTION, ExportedDetector
from steadytrack.structures.detector import Detector, JointTracker
from steadytrack.system.files import cache_entry, file_identity

RUNTIMES = ("auto", "torch")

_log = logging.getLogger(__name__)


def resolve(model: str | None, checkpoint: str | None) -> tuple[str | None, str | None]:
    """The model and a local checkpoint, with the defaults filled in and weights downloaded."""
    if model is None and checkpoint is None:
        model = zoo.DEFAULT_MODEL
    if checkpoint and model and model.startswith(zoo.HUGGING_FACE):
        raise InputError(f"{model} brings its own weights, so it takes no checkpoint")
    if checkpoint is None and model in zoo.MODEL_NAMES:
        try:
            checkpoint = str(fetch(zoo.weights_url(str(model))))
        except InputError as error:
            raise InputError(f"{error}, with --model {model} --checkpoint FILE") from None
    elif checkpoint and checkpoint.startswith(("http://", "https://")):
        checkpoint = str(fetch(checkpoint))
    if checkpoint is not None and not Path(checkpoint).is_file():
        raise InputError(f"{checkpoint}: no such checkpoint")
    return model, checkpoint


def wanted_classes(names: str | Sequence[str]) -> tuple[str, ...] | None:
    """Class names as a user gives them, each once; None for `all`."""
    wanted = tuple(dict.fromkeys([names] if isinstance(names, str) else names))
    return None if wanted == ("all",) else wanted


def open_model(
    model: str | None, checkpoint: str | None, classes: Sequence[str] | None, runtime: str
) -> Detector | JointTracker:
    """On a CPU, `auto` exports a YOLOX model once and runs that; `torch` is plain float32."""
    if runtime not in RUNTIMES:
        raise InputError(f"unknown runtime {runtime!r}; choose from {', '.join(RUNTIMES)}")
    if model and Path(model, DESCRIPTION).is_file():
        return open_export(Path(model))
    model, checkpoint = resolve(model, checkpoint)
    folder = None
    if runtime == "auto" and checkpoint and not _has_gpu():
        made_from = __version__, _model_identity(model), file_identity(Path(checkpoint)), classes
        folder = cache_entry("exports", *made_from)
        if (folder / DESCRIPTION).is_file():
            return open_export(folder)

    return _mm_loader().open_in_mmdetection(model, checkpoint, classes, runtime, folder)


def _mm_loader() -> ModuleType:
    # Looked up by name: it imports MMDetection, which takes seconds and a cached export avoids.
    return import_module("steadytrack.mm.inference.opening")


def open_export(folder: Path) -> ExportedDetector:
    networks = ExportedDetector(folder)
    _log.info(networks.report)
    return networks


def _model_identity(model: str | None) -> object:
    if model is None or model in zoo.MODEL_NAMES:
        return model
    # A config's meaning depends on the files that it inherits, so it has to be read.
    return _mm_loader().config_identity(model)


def _has_gpu() -> bool:
    # Asking torch takes seconds, so it is asked only where there is a driver.
    if not (shutil.which("nvidia-smi") or shutil.which("rocm-smi")):
        return False
    return _mm_loader().has_cuda()
