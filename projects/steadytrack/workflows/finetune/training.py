"""Runs a config on MMEngine's runner for a length of time, and so that it can stop and go on."""

import io
import logging
import sys
import uuid
from collections.abc import Callable
from contextlib import ExitStack, redirect_stdout, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

from mmdet.registry import RUNNERS
from mmengine.config import Config
from mmengine.device import get_device
from mmengine.hooks import Hook
from mmengine.runner import Runner
from torch import nn

from steadytrack.system.progress import progress_bar
from steadytrack.system.stopping import stop_requested, stopping_gently
from steadytrack.workflows.finetune import pacing

CHECKPOINT = "latest.pth"

_SAVE_EVERY_SECONDS = 60.0
_RECORD_KEY = "finetune"

Metrics = dict[str, float]


@dataclass
class Record:
    """What a training has measured.

    Attributes:
        rival: the score of another model on the same pictures.
        pseudo_boxes: for each unlabelled picture, by the number of each step that had one.
    """

    before: Metrics = field(default_factory=dict)
    rival: Metrics = field(default_factory=dict)
    after: Metrics = field(default_factory=dict)
    losses: list[float] = field(default_factory=list)
    pseudo_boxes: dict[int, float] = field(default_factory=dict)
    has_last_step: bool = False


class _Stopped(Exception):
    """Leaves the runner's loops: a signal has asked for it, or no step is left."""


def quiet_runner(config: Config, work_dir: Path) -> Runner:
    """A runner that goes on from the checkpoint in `work_dir`, and shows only its warnings."""
    # The runner prints its config many times over, and laying it out takes most of a second.
    config = Config(config.to_dict(), format_python_code=False)
    # MMEngine keeps one logger and one visualizer for each name, with the folder that it first had.
    name = f"finetune_{uuid.uuid4().hex}"
    config.update(work_dir=str(work_dir), experiment_name=name)
    config.visualizer.name = name
    config.train_cfg.max_iters = pacing.UNPLANNED_STEPS
    config.default_hooks.checkpoint = None
    if (work_dir / CHECKPOINT).is_file():
        config.update(resume=True, load_from=str(work_dir / CHECKPOINT))
    with redirect_stdout(io.StringIO()):
        runner = RUNNERS.build(config)
    for handler in runner.logger.handlers:
        if not isinstance(handler, logging.FileHandler):
            handler.setStream(sys.stderr)
            handler.setLevel(logging.WARNING)
    return runner


def train(runner: Runner, budget: pacing.Budget, rival: nn.Module | None = None) -> Record:
    """Train, and score before and after if there is a validation set.

    A signal saves the work, and then raises as Ctrl-C does.
    """
    with stopping_gently(), suppress(_Stopped), ExitStack() as bars:
        hook = _TimedRunHook(budget, rival, bars)
        runner.register_hook(hook)
        try:
            runner.train()
        except RuntimeError:
            if not stop_requested.is_set():  # Else the signal has ended the data workers too.
                raise
    return hook.record


class _TimedRunHook(Hook):
    priority = "VERY_LOW"  # A checkpoint must come after the scheduler's step.

    def __init__(self, budget: pacing.Budget, rival: nn.Module | None, bars: ExitStack) -> None:
        self.record = Record()
        self._budget, self._rival, self._bars = budget, rival, bars
        self._advance: Callable[[], None] = lambda: None
        self._per_cent = self._reported_step = 0

    def before_train(self, runner: Runner) -> None:
        if not self.record.before and runner.val_loop is not None:
            self._score_starting_models(runner)
        if self.record.has_last_step:
            runner.val_loop.run()
            raise _Stopped
        self._advance = self._bars.enter_context(progress_bar("Training", 100))
        self._stepped_at = self._saved_at = pacing.now()

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        budget = self._budget
        pacing.end_at(runner, min(runner.iter + budget.steps_left(), budget.most_steps))

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        self.record.losses.append(float(outputs["loss"].detach()))
        if "pseudo_boxes" in outputs:
            self.record.pseudo_boxes[len(self.record.losses)] = float(outputs["pseudo_boxes"])
        time = pacing.now()
        self._budget.count_step(time - self._stepped_at)
        self._stepped_at = time
        is_last, is_stopping = self.is_last_train_iter(runner), stop_requested.is_set()
        self.record.has_last_step = is_last
        self._show_progress(is_last)
        if is_last or is_stopping or time - self._saved_at > _SAVE_EVERY_SECONDS:
            runner.save_checkpoint(runner.work_dir, CHECKPOINT, by_epoch=False)
            self._saved_at = time
        if is_stopping:
            raise _Stopped
        runner.train_loop.stop_training = is_last

    def before_val(self, runner: Runner) -> None:
        self._bars.close()
        pictures = len(runner.val_dataloader)
        self._advance = self._bars.enter_context(progress_bar("Scoring", pictures))

    def after_val_iter(self, runner: Runner, *_: Any, **__: Any) -> None:
        self._advance()
        if stop_requested.is_set():
            raise _Stopped

    def after_val_epoch(self, runner: Runner, metrics: Metrics | None = None) -> None:
        self._bars.close()
        if self.record.losses:
            self.record.after = dict(metrics or {})

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        checkpoint[_RECORD_KEY] = dict(record=asdict(self.record), budget=self._budget.state_dict())

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        if saved := checkpoint.get(_RECORD_KEY):
            self.record = Record(**saved["record"])
            self._budget.load_state_dict(saved["budget"])
            print(f"Going on from step {len(self.record.losses):,}", file=sys.stderr)

    def _score_starting_models(self, runner: Runner) -> None:
        began = pacing.now()
        self.record.before = runner.val_loop.run()
        self._budget.scoring = pacing.now() - began
        if self._rival is not None:
            own, runner.model = runner.model, self._rival.to(get_device())
            self.record.rival = runner.val_loop.run()
            runner.model = own

    def _show_progress(self, is_last: bool) -> None:
        trained, left = self._budget.trained, self._budget.training_left()
        share = max(trained / (trained + left), self._budget.steps / self._budget.most_steps)
        reached = 100 if is_last else min(int(100 * share), 99)
        # A bar shows nothing in a log file.
        if reached // 10 > self._per_cent // 10:
            print(f"{reached:3}%  {self._recent_steps()}", file=sys.stderr)
            self._reported_step = len(self.record.losses)
        while self._per_cent < reached:
            self._per_cent += 1
            self._advance()

    def _recent_steps(self) -> str:
        losses, counts = self.record.losses, self.record.pseudo_boxes
        line = f"step {len(losses):,}  loss {fmean(losses[self._reported_step :]):.2f}"
        if recent := [count for step, count in counts.items() if step > self._reported_step]:
            line += f"  pseudo-boxes a picture {fmean(recent):.2f}"
        return line
