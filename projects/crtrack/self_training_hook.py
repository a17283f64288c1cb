"""When a teacher may teach, and what happens if its labels collapse."""

import copy
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from mmdet.registry import HOOKS
from mmengine.hooks import Hook
from mmengine.runner import Runner

from steadytrack.mm.engine.runner import unwrapped

_STATE_KEY = "self_training"
# For each picture. Under this the counts are too few to compare, as where nobody passes.
_FEW_BOXES = 0.25
# Footage is all but empty under this many boxes a picture, once there are enough pictures to tell.
_HARDLY_ANY_BOXES, _ENOUGH_PICTURES = 0.05, 20
_STEPS_BETWEEN_LOOKS = 10


@dataclass
class _State:
    """`weights` are the student's from before it was taught, and `counts` are by step since."""

    weights: dict[str, Any] | None = None
    counts: list[float] = field(default_factory=list)
    has_collapsed: bool = False


@HOOKS.register_module()
class SelfTrainingHook(Hook):
    """Lets a `WindowedSemiSupervisedYOLOX` teach after a start on labels alone.

    If the pseudo-boxes die out or run away, both networks go back to the weights from before the
    teaching, and learn from labels alone. At the end the teacher, which is the one that predicts,
    becomes the student: list this hook after any that changes either.

    While the footage shows hardly anyone, the teacher looks only in every tenth step. Its pass
    takes time from the labels, and an empty picture gives little back.

    Args:
        burn_in: the share of the run before the teaching.
        window: steps. The mean number of pseudo-boxes in the latest is compared with the first's.
        collapse_ratio: it has collapsed if one is this many times the other.
    """

    def __init__(
        self, burn_in: float = 0.4, window: int = 100, collapse_ratio: float = 5.0
    ) -> None:
        self.burn_in, self.window, self.collapse_ratio = burn_in, window, collapse_ratio
        self._state = _State()

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        model, state = unwrapped(runner.model), self._state
        if state.weights is None and runner.iter >= self.burn_in * runner.max_iters:
            state.weights = copy.deepcopy(model.student.state_dict())
        is_resting = self._is_footage_empty() and runner.iter % _STEPS_BETWEEN_LOOKS > 0
        model.is_teaching = state.weights is not None and not (state.has_collapsed or is_resting)

    def _is_footage_empty(self) -> bool:
        latest = self._state.counts[-self.window :]
        return len(latest) >= _ENOUGH_PICTURES and fmean(latest) < _HARDLY_ANY_BOXES

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        model = unwrapped(runner.model)
        if model.is_teaching:
            self._state.counts.append(float(outputs["pseudo_boxes"]))
            self._undo_a_collapse(runner)
        if self.is_last_train_iter(runner):
            model.teacher.load_state_dict(model.student.state_dict())

    def _undo_a_collapse(self, runner: Runner) -> None:
        model, state = unwrapped(runner.model), self._state
        first, latest = fmean(state.counts[: self.window]), fmean(state.counts[-self.window :])
        has_died_out = first > max(self.collapse_ratio * latest, _FEW_BOXES)
        has_run_away = latest > self.collapse_ratio * max(first, _FEW_BOXES)
        if has_died_out or has_run_away:
            runner.logger.warning(
                f"The pseudo-labels have collapsed, from {first:.2f} boxes a picture to "
                f"{latest:.2f}. Going back to the weights from before them, and on without them."
            )
            state.has_collapsed = True
            for network in (model.student, model.teacher):
                network.load_state_dict(state.weights)

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        checkpoint[_STATE_KEY] = vars(self._state)

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        if runner._resume and _STATE_KEY in checkpoint:
            self._state = _State(**checkpoint[_STATE_KEY])
