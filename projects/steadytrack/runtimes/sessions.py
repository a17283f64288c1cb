"""ONNX Runtime sessions on the device that the user chose."""

from pathlib import Path

import onnxruntime

from steadytrack.errors import InputError
from steadytrack.runtimes.devices import parse_device

_CPU, _CUDA, _COREML = "CPUExecutionProvider", "CUDAExecutionProvider", "CoreMLExecutionProvider"
_PROVIDERS = {"cpu": _CPU, "cuda": _CUDA, "mps": _COREML, "coreml": _COREML}
_ERRORS_ONLY = 3

onnxruntime.disable_telemetry_events()


class DamagedModel(InputError):
    """A model's file is missing, or is not what its name says."""


def open_session(
    path: str | Path, device: str | None = None, threads: int = 1
) -> onnxruntime.InferenceSession:
    """A session for an ONNX file. Several threads may run it at once.

    Args:
        device: as `--device` takes it. None is CUDA where it works, and else the CPU.
        threads: the CPU cores that one run uses.
    """
    installed = onnxruntime.get_available_providers()
    kind, index = parse_device(device or ("cuda" if _CUDA in installed else "cpu"))
    provider = _PROVIDERS[kind]
    if provider not in installed:
        needed = "the package onnxruntime-gpu" if kind == "cuda" else "a Mac"
        raise InputError(f"there is no device {device} for ONNX models here; it needs {needed}")
    if not Path(path).is_file():
        raise DamagedModel(f"{path}: no such file")

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, _ERRORS_ONLY
    # Idle threads must not spin on cores that decoding and encoding need.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    chosen = (provider, {"device_id": index}) if kind == "cuda" else provider
    try:
        session = onnxruntime.InferenceSession(
            str(path), options, [_CPU] if kind == "cpu" else [chosen, _CPU]
        )
    except Exception as error:
        cause = str(error).strip().splitlines()[0].rpartition("failed:")[2].strip()
        raise DamagedModel(f"{path}: not a usable ONNX model ({cause})") from None
    # ONNX Runtime falls back to the CPU when a provider cannot start.
    if device and provider not in session.get_providers():
        raise InputError(f"there is no device {device} here: ONNX Runtime could not start it")
    return session
