"""Adaptive network updating (section 4.3, Algorithm 1)."""

import math
from typing import Any

import torch
from mmdet.registry import HOOKS
from mmengine.dist import all_reduce, get_world_size
from mmengine.hooks import Hook
from mmengine.runner import Runner
from torch import Tensor

from steadytrack.errors import InputError
from steadytrack.mm.engine.averaging import move_towards
from steadytrack.mm.engine.loops import validation_is_due
from steadytrack.mm.engine.runner import floats_of, require_finite, unwrapped

_STATE_KEY = "adaptive_teacher"


@HOOKS.register_module()
class AdaptiveTeacherHook(Hook):
    """Keeps `model.teacher` a moving average of `model.student`, buffers included.

    After each validation, which `TeacherStudentValLoop` must run, a student that beats both the
    teacher and every earlier score becomes the teacher. The best network so far is always the
    teacher in `best.pth` in the work folder.

    Args:
        momentum: the student's share of the average at each step.
        metric: the validation score that decides; higher is better.
        adaptive: False leaves the plain moving average.
    """

    def __init__(
        self, momentum: float = 0.0005, metric: str = "det/mAP", adaptive: bool = True
    ) -> None:
        self.momentum, self.metric, self.adaptive = momentum, metric, adaptive
        self.best_score = -math.inf
        self._scored_at: int | None = None
        self._owes_validation = False

    def before_train(self, runner: Runner) -> None:
        model = unwrapped(runner.model)
        # Walking through the modules takes twice as long as the update, so it is done once.
        self._teacher, self._student = floats_of(model.teacher), floats_of(model.student)
        self._statistics = [b for b in model.student.buffers() if b.is_floating_point()]
        if runner.iter == 0:
            model.teacher.load_state_dict(model.student.state_dict())
        if not self.adaptive:
            return
        if runner.val_loop is None:
            raise InputError("AdaptiveTeacherHook needs a validation set, or adaptive=False")
        # A checkpoint is written just before its validation, so a resumed run owes that one.
        is_due = runner.iter == 0 or validation_is_due(runner)
        self._owes_validation = is_due and self._scored_at != runner.iter

    def before_train_epoch(self, runner: Runner) -> None:
        # Any earlier, and hooks that act on scores, such as `CheckpointHook`, are not ready.
        self._validate_if_owed(runner)

    def after_train(self, runner: Runner) -> None:
        self._validate_if_owed(runner)  # A run resumed at its last step starts no epoch.

    def _validate_if_owed(self, runner: Runner) -> None:
        if self._owes_validation:
            self._owes_validation = False
            runner.val_loop.run()

    @torch.no_grad()
    def after_train_iter(self, runner: Runner, *args: Any, **kwargs: Any) -> None:
        _average_over_ranks(self._statistics)
        require_finite(self._student, runner.iter + 1)
        move_towards(self._teacher, self._student, self.momentum)

    def after_val_epoch(self, runner: Runner, metrics: dict[str, float] | None = None) -> None:
        if not self.adaptive:
            return
        keys, metrics = (f"teacher/{self.metric}", f"student/{self.metric}"), metrics or {}
        if not all(key in metrics for key in keys):
            raise InputError(
                f"AdaptiveTeacherHook needs {' and '.join(keys)} from TeacherStudentValLoop, but "
                f"validation gave {', '.join(metrics) or 'nothing'}"
            )
        teacher, student = (float(metrics[key]) for key in keys)
        self._scored_at, winner = runner.iter, None
        if teacher > self.best_score:
            self.best_score, winner = teacher, "teacher"
        if student > self.best_score:
            self.best_score, winner = student, "student"
            model = unwrapped(runner.model)
            model.teacher.load_state_dict(model.student.state_dict())
        if winner:
            runner.logger.info(f"The {winner} is the best so far: {self.best_score:.2f}")
            runner.save_checkpoint(
                runner.work_dir, "best.pth", meta=dict(epoch=runner.epoch, iter=runner.iter)
            )

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        checkpoint[_STATE_KEY] = dict(best_score=self.best_score, scored_at=self._scored_at)

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        if runner._resume and _STATE_KEY in checkpoint:
            state = checkpoint[_STATE_KEY]
            self.best_score, self._scored_at = state["best_score"], state["scored_at"]


def _average_over_ranks(buffers: list[Tensor]) -> None:
    """Each rank's BatchNorm sees other images; without this their teachers would drift apart."""
    if get_world_size() > 1 and buffers:
        flat = torch.cat([buffer.flatten() for buffer in buffers])
        all_reduce(flat, "mean")
        for buffer, mean in zip(buffers, flat.split([b.numel() for b in buffers]), strict=True):
            buffer.copy_(mean.view_as(buffer))
