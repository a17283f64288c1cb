"""Mixed precision wherever the device is faster for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from mmdet.registry import OPTIM_WRAPPERS
from mmengine.device import get_device
from mmengine.optim import OptimWrapper
from torch import nn


def has_native_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    # Older torch cannot tell; emulated bfloat16 is many times slower than float32.
    return device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()


def for_this_device(optim_wrapper: Any) -> Any:
    """On a CPU, where MMEngine's `AmpOptimWrapper` refuses to run, our own takes its place."""
    is_amp = isinstance(optim_wrapper, dict) and optim_wrapper.get("type") == "AmpOptimWrapper"
    if not is_amp or get_device() != "cpu":
        return optim_wrapper
    amp_only = "loss_scale", "dtype", "use_fsdp"
    shared = {key: value for key, value in optim_wrapper.items() if key not in amp_only}
    return {**shared, "type": "BFloat16OptimWrapper"}


@OPTIM_WRAPPERS.register_module()
class BFloat16OptimWrapper(OptimWrapper):
    """Trains in bfloat16 on a CPU or GPU that has it, and in float32 on any other."""

    @contextmanager
    def optim_context(self, model: nn.Module) -> Iterator[None]:
        device = next(model.parameters()).device
        precision = torch.autocast(device.type, torch.bfloat16, has_native_bfloat16(device))
        with super().optim_context(model), precision:
            yield
