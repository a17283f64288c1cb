"""MMEngine's runner, made safe with checkpoints and able to run many processes on CPUs."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmdet.registry import MODEL_WRAPPERS
from mmengine.device import get_device
from mmengine.dist import is_distributed, master_only
from mmengine.hooks import Hook, LoggerHook
from mmengine.model import is_model_wrapper, revert_sync_batchnorm
from mmengine.registry import RUNNERS
from mmengine.runner import Runner
from mmengine.utils import apply_to
from torch import nn

from steadytrack.errors import InputError
from steadytrack.mm.compat.cpu_distributed import init_on_cpus
from steadytrack.mm.engine.checkpoints import latest_checkpoint, read_checkpoint
from steadytrack.mm.engine.model_card import as_meta, info_of_config
from steadytrack.mm.engine.weights import fit_weights, load_pretrained
from steadytrack.mm.metrics import TrackingMetric
from steadytrack.system.allocator import keep_freed_memory
from steadytrack.system.files import replacing


def unwrapped(model: nn.Module) -> Any:
    return model.module if is_model_wrapper(model) else model  # type: ignore[has-type]


def floats_of(model: nn.Module) -> list[torch.Tensor]:
    """The weights and the running statistics."""
    return [t for t in (*model.parameters(), *model.buffers()) if t.is_floating_point()]


@torch.no_grad()
def is_finite(model: nn.Module) -> bool:
    return bool(torch.stack(torch._foreach_norm(floats_of(model))).isfinite().all())


def require_finite(model: nn.Module, step: int) -> None:
    if not is_finite(model):
        raise InputError(
            f"training diverged: the weights are not finite at step {step}. The last checkpoint "
            "is intact; lower the learning rate"
        )


class _PlainCheckpointHook(Hook):
    """Adds the model's description, and leaves only what any torch loads as weights."""

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        checkpoint["meta"].update(as_meta(info_of_config(runner.cfg)))
        checkpoint["message_hub"]["log_scalars"] = {}
        for key in checkpoint.keys() & {"meta", "message_hub", "optimizer", "param_schedulers"}:
            checkpoint[key] = apply_to(
                checkpoint[key], lambda value: isinstance(value, np.generic), np.generic.item
            )


# MMDetection's train.py looks in MMEngine's registry, and its test.py in its own, which falls back.
@RUNNERS.register_module()
class SteadyRunner(Runner):
    """Chosen by `runner_type='SteadyRunner'`, under MMDetection's own tools too.

    - Checkpoints are read without running code, fitted to the model or refused, and written
      atomically, never with weights that are not finite.
    - `--launcher pytorch` and `slurm` use gloo where there is no GPU.
    - `channels_last=True` in the config stores convolutions in that faster layout.
    """

    _load_from: str | None
    _resume: bool
    _training = False

    def setup_env(self, env_cfg: dict) -> None:
        if get_device() == "cpu":
            keep_freed_memory()
            if self.distributed and not is_distributed():
                init_on_cpus(self.launcher, env_cfg.get("dist_cfg", {}))
        super().setup_env(env_cfg)

    def wrap_model(self, model_wrapper_cfg: dict | None, model: nn.Module) -> nn.Module:
        if self.cfg.get("channels_last"):
            model = model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        if not self.distributed or get_device() != "cpu":
            return super().wrap_model(model_wrapper_cfg, model)
        default = dict(
            broadcast_buffers=False,
            find_unused_parameters=self.cfg.get("find_unused_parameters", False),
        )
        wrapper = {"type": "MMDistributedDataParallel", **(model_wrapper_cfg or default)}
        return MODEL_WRAPPERS.build(wrapper, default_args={"module": revert_sync_batchnorm(model)})

    def register_default_hooks(self, hooks: dict | None = None) -> None:
        super().register_default_hooks(hooks)
        self.register_hook(_PlainCheckpointHook(), priority="LOWEST")

    def train(self) -> nn.Module:
        self._training = True
        if self._resume and self._load_from is None:
            latest = latest_checkpoint(self.work_dir)
            self._load_from, self._resume = (str(latest), True) if latest else (None, False)
        try:
            return super().train()
        finally:
            self._training = False

    def test(self) -> dict:
        if not self._has_loaded and self._load_from is None:
            load_pretrained(unwrapped(self.model))
        for metric in self.test_evaluator.metrics:
            if isinstance(metric, TrackingMetric) and metric.out_dir is None:
                metric.out_dir = str(Path(self.work_dir, "tracks"))
        for hook in self.hooks:
            # Every rank would write the scores to one file, over each other.
            if isinstance(hook, LoggerHook) and self.rank != 0:
                hook.after_test_epoch = lambda *args, **kwargs: None
        return super().test()

    def load_checkpoint(self, filename: str, *_: Any, **__: Any) -> dict:
        checkpoint, model = read_checkpoint(filename), unwrapped(self.model)
        if self._resume and "message_hub" not in checkpoint:
            raise InputError(f"{filename} holds only weights, so training cannot resume from it")
        classes = info_of_config(self.cfg).classes
        may_be_partial = self._training and not self._resume
        checkpoint["state_dict"], report = fit_weights(
            model, checkpoint, filename, classes, may_be_partial
        )
        self.call_hook("after_load_checkpoint", checkpoint=checkpoint)
        model.load_state_dict(checkpoint["state_dict"])
        self._has_loaded = True
        self.logger.info(report)
        return checkpoint

    @master_only
    def save_checkpoint(self, out_dir: str, filename: str, *args: Any, **kwargs: Any) -> None:
        require_finite(unwrapped(self.model), self.iter)
        if "://" in out_dir:  # An object store takes a file whole or not at all.
            super().save_checkpoint(out_dir, filename, *args, **kwargs)
            return
        with replacing(Path(out_dir, filename)) as scratch:
            super().save_checkpoint(str(scratch.parent), scratch.name, *args, **kwargs)
