"""What `runtimes.loading` asks of MMDetection."""

import logging
from pathlib import Path

from filelock import FileLock

from steadytrack.mm.engine.checkpoints import local_checkpoint
from steadytrack.mm.engine.configs import read_config
from steadytrack.mm.engine.model_card import info_of_config, nested_dicts
from steadytrack.mm.inference.loading import load_model
from steadytrack.mm.inference.onnx_export import export_onnx, is_exportable
from steadytrack.mm.inference.torch_runtime import in_torch, torch_device
from steadytrack.runtimes.classes import ClassChoice
from steadytrack.runtimes.exports import ExportedDetector, is_intact
from steadytrack.structures.detector import Detector, JointTracker
from steadytrack.system.files import content_hash

__all__ = ["config_identity", "default_device", "local_checkpoint", "open_in_mmdetection"]

_log = logging.getLogger(__name__)


def open_in_mmdetection(
    model: str | None,
    checkpoint: str | None,
    classes: ClassChoice,
    runtime: str,
    device: str,
    export_folder: Path | None,
) -> Detector | JointTracker:
    """Through an export in `export_folder` if the model has one, and else in PyTorch."""
    module, info = load_model(model, checkpoint, classes)
    if export_folder and is_exportable(module):
        try:
            export_folder.mkdir(parents=True, exist_ok=True)
            with FileLock(export_folder / "lock"):
                if not is_intact(export_folder):  # Another process may just have made it.
                    export_onnx(module, info, export_folder)
        except OSError as error:
            _log.warning("Running in PyTorch, which is slower: cannot write %s", error.filename)
        else:
            return ExportedDetector(export_folder, device)
    return in_torch(module, info, device, half=runtime == "auto" and device.startswith("cuda"))


def config_identity(config: str) -> object:
    """Changes with the model that a config describes, and with any weights that its parts bring."""
    info = info_of_config(read_config(config))
    brought = [Path(node.get("checkpoint") or "") for node in nested_dicts(info.config)]
    return vars(info), [content_hash(path) for path in brought if path.is_file()]


def default_device() -> str:
    return torch_device(None).type
