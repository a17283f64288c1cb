"""MMEngine's runner, made safe with checkpoints and able to run many processes on CPUs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from mmdet.registry import MODEL_WRAPPERS
from mmengine.device import get_device
from mmengine.dist import is_distributed, master_only
from mmengine.hooks import LoggerHook
from mmengine.logging import MMLogger
from mmengine.model import is_model_wrapper, revert_sync_batchnorm
from mmengine.registry import RUNNERS
from mmengine.runner import Runner
from torch import nn
from torch.utils.data import DataLoader

from steadytrack.errors import InputError
from steadytrack.mm.compat.cpu_distributed import init_on_cpus
from steadytrack.mm.compat.device import prefer_cpu_to_mps
from steadytrack.mm.compat.worker_signals import end_workers_quietly
from steadytrack.mm.datasets.mixture import MixedSourceSampler
from steadytrack.mm.engine.checkpoint_hooks import PlainCheckpointHook, require_resumable
from steadytrack.mm.engine.checkpoints import latest_checkpoint, read_checkpoint
from steadytrack.mm.engine.console import hide_bookkeeping
from steadytrack.mm.engine.mixed_precision import for_this_device
from steadytrack.mm.engine.model_card import info_of_config
from steadytrack.mm.engine.weights import fit_weights, load_pretrained
from steadytrack.mm.metrics import TrackingMetric
from steadytrack.system.allocator import keep_freed_memory
from steadytrack.system.files import replacing
from steadytrack.system.shipped import CONFIG_ROOT

# Ranks test whole videos, so one may wait hours for another. NCCL's own limit is ten minutes.
RANK_TIMEOUT_SECONDS = 24 * 3600


class DivergedError(InputError):
    """Training has made the weights infinite or NaN."""


def unwrapped(model: nn.Module) -> Any:
    return model.module if is_model_wrapper(model) else model  # type: ignore[has-type]


def floats_of(model: nn.Module) -> list[torch.Tensor]:
    """The weights and the running statistics."""
    return [t for t in (*model.parameters(), *model.buffers()) if t.is_floating_point()]


@torch.no_grad()
def is_finite(weights: list[torch.Tensor]) -> bool:
    return bool(torch.stack(torch._foreach_norm(weights)).isfinite().all())


def require_finite(weights: list[torch.Tensor], step: int) -> None:
    if not is_finite(weights):
        raise DivergedError(
            f"training diverged: the weights are not finite at step {step}. The last checkpoint "
            "is intact; lower the learning rate"
        )


@contextmanager
def _frozen_as_in_training(model: nn.Module) -> Iterator[None]:
    """Backbones freeze their stages in `train()`, but DDP notes what learns when it wraps them.

    They thaw afterwards, so that the optimiser's state has one layout with and without a launcher.
    """
    learning = [parameter for parameter in model.parameters() if parameter.requires_grad]
    model.train()
    yield
    for parameter in learning:
        parameter.requires_grad_()


def _sharing_batch_size(loader: Any) -> Any:
    """A loader's config, with its batch size handed on to a sampler that fills the batches."""
    sampler = loader.get("sampler") if isinstance(loader, dict) else None
    if not isinstance(sampler, dict) or sampler.get("type") != MixedSourceSampler.__name__:
        return loader
    return {**loader, "sampler": {**sampler, "batch_size": loader.get("batch_size", 1)}}


def _require_earlier_phase(checkpoint: Path) -> None:
    """A recipe starts from `work_dirs/CONFIG/`, where the phase before it leaves its result."""
    phase = checkpoint.parent.name
    if checkpoint.exists() or not any(path.stem == phase for path in CONFIG_ROOT.rglob("*.py")):
        return
    remedy = f"make it with: steadytrack train {phase}"
    if latest := latest_checkpoint(checkpoint.parent):
        remedy = f"that training ended at {latest.name}. Finish it with --resume, or set load_from"
    raise InputError(f"{checkpoint}: no such checkpoint; {remedy}")


# MMDetection's train.py looks in MMEngine's registry, and its test.py in its own, which falls back.
@RUNNERS.register_module()
class SteadyRunner(Runner):
    """Chosen by `runner_type='SteadyRunner'`, under MMDetection's own tools too.

    - Checkpoints are read without running code, fitted to the model or refused, and written
      atomically, never with weights that are not finite.
    - `--launcher pytorch` and `slurm` use gloo where there is no GPU.
    - On a CPU, `AmpOptimWrapper` means bfloat16 if the CPU has it, and float32 if not.
    - `MixedSourceSampler` takes its loader's batch size.
    - `channels_last=True` in the config stores convolutions in that faster layout.
    """

    _load_from: str | None
    _resume: bool
    _training = False

    def setup_env(self, env_cfg: dict) -> None:
        prefer_cpu_to_mps()
        dist_cfg = {"timeout": RANK_TIMEOUT_SECONDS, **env_cfg.get("dist_cfg", {})}
        if get_device() == "cpu":
            keep_freed_memory()
            if self.distributed and not is_distributed():
                init_on_cpus(self.launcher, dist_cfg)
        super().setup_env({**env_cfg, "dist_cfg": dist_cfg})

    def build_logger(self, *args: Any, **kwargs: Any) -> MMLogger:
        logger = super().build_logger(*args, **kwargs)
        hide_bookkeeping(logger)
        logger.info(f"The config and the full log are in {logger.log_file}")
        return logger

    @master_only
    def dump_config(self) -> None:
        # MMEngine's copy has the config's own name, so it would replace one in the work folder.
        source = self.cfg.filename
        if source is None or Path(source).parent.resolve() != Path(self.work_dir).resolve():
            super().dump_config()

    @staticmethod
    def build_dataloader(dataloader: Any, *args: Any, **kwargs: Any) -> DataLoader:
        loader = Runner.build_dataloader(_sharing_batch_size(dataloader), *args, **kwargs)
        end_workers_quietly(loader)
        return loader

    def build_optim_wrapper(self, optim_wrapper: Any) -> Any:
        return super().build_optim_wrapper(for_this_device(optim_wrapper))

    def build_param_scheduler(self, scheduler: Any) -> Any:
        # MMEngine refuses a stage of the schedule that a shortened run would never reach.
        if isinstance(scheduler, list):
            scheduler = [stage for stage in scheduler if not self._begins_after_the_end(stage)]
        return super().build_param_scheduler(scheduler)

    def _begins_after_the_end(self, stage: Any) -> bool:
        if not isinstance(stage, dict) or "end" in stage:
            return False
        end = self.max_epochs if stage.get("by_epoch", True) else self.max_iters
        return 0 < end <= stage.get("begin", 0)

    def wrap_model(self, model_wrapper_cfg: dict | None, model: nn.Module) -> nn.Module:
        if self.cfg.get("channels_last"):
            model = model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        if not self.distributed:
            return super().wrap_model(model_wrapper_cfg, model)
        with _frozen_as_in_training(model):
            if not any(parameter.requires_grad for parameter in model.parameters()):
                return model.to(get_device())  # DDP refuses a model that has nothing to learn.
            if get_device() == "cpu":
                return self._wrap_on_cpus(model_wrapper_cfg, model)
            return super().wrap_model(model_wrapper_cfg, model)

    def _wrap_on_cpus(self, model_wrapper_cfg: dict | None, model: nn.Module) -> nn.Module:
        default = dict(
            broadcast_buffers=False,
            find_unused_parameters=self.cfg.get("find_unused_parameters", False),
        )
        wrapper = {"type": "MMDistributedDataParallel", **(model_wrapper_cfg or default)}
        return MODEL_WRAPPERS.build(wrapper, default_args={"module": revert_sync_batchnorm(model)})

    def register_default_hooks(self, hooks: dict | None = None) -> None:
        super().register_default_hooks(hooks)
        self.register_hook(PlainCheckpointHook())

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
        starts_training = self._training and not self._resume
        if starts_training:
            _require_earlier_phase(Path(filename))
        checkpoint, model = read_checkpoint(filename), unwrapped(self.model)
        if self._resume and self._training:
            require_resumable(self, checkpoint, filename)
        classes = info_of_config(self.cfg).classes
        checkpoint["state_dict"], report = fit_weights(
            model, checkpoint, filename, classes, starts_training
        )
        self.call_hook("after_load_checkpoint", checkpoint=checkpoint)
        model.load_state_dict(checkpoint["state_dict"])
        self._has_loaded = True
        self.logger.info(report)
        return checkpoint

    @master_only
    def save_checkpoint(self, out_dir: str, filename: str, *args: Any, **kwargs: Any) -> None:
        require_finite(floats_of(unwrapped(self.model)), self.iter)
        if "://" in out_dir:  # An object store takes a file whole or not at all.
            super().save_checkpoint(out_dir, filename, *args, **kwargs)
            return
        with replacing(Path(out_dir, filename)) as scratch:
            super().save_checkpoint(str(scratch.parent), scratch.name, *args, **kwargs)
