"""Fits a training's schedule to a length of time."""

import time
from collections import deque
from dataclasses import dataclass, field
from typing import Any

from mmengine.optim import CosineAnnealingParamScheduler
from mmengine.runner import Runner

UNPLANNED_STEPS = 10_000_000

_RECENT_STEPS = 200
_FINISHING_SECONDS = 5.0  # for the recipe's last step, the plot and the files
_LEAST_TRAINING = 0.5  # of the time, however long reading and scoring take


def now() -> float:
    """The one clock of a run."""
    return time.monotonic()


@dataclass
class Budget:
    """The time that a run has, in seconds, over all its sittings.

    Attributes:
        started: when the run would have begun, by `now`, had it never been stopped.
        most_steps: it ends after these, even with time left.
        scoring: how long the first scoring took; as much is kept for the last.
        steps: those taken in this sitting.
        trained: the time that steps have taken.
        step_times: of the latest steps.
    """

    seconds: float
    started: float
    most_steps: int = UNPLANNED_STEPS
    steps: int = 0
    scoring: float = 0.0
    trained: float = 0.0
    step_times: deque[float] = field(default_factory=lambda: deque(maxlen=_RECENT_STEPS))

    def count_step(self, seconds: float) -> None:
        self.steps += 1
        self.trained += seconds
        self.step_times.append(seconds)

    def state_dict(self) -> dict[str, Any]:
        spent, steps = now() - self.started, list(self.step_times)
        return dict(spent=spent, scoring=self.scoring, trained=self.trained, step_times=steps)

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Count the earlier sittings."""
        self.started -= state["spent"]
        self.scoring, self.trained = state["scoring"], state["trained"]
        self.step_times.extend(state["step_times"])

    def training_left(self) -> float:
        ends = self.started + self.seconds - self.scoring - _FINISHING_SECONDS
        return max(ends - now(), _LEAST_TRAINING * self.seconds - self.trained, 0.0)

    def steps_left(self) -> int:
        """At the recent pace, counting the one that is about to begin."""
        if not (recent := sum(self.step_times)):
            return UNPLANNED_STEPS
        return max(round(self.training_left() * len(self.step_times) / recent), 1)


def end_at(runner: Runner, steps: int) -> None:
    """Make the run this many steps long. The rate goes on from where it is, to its end there."""
    runner.train_loop._max_iters = steps
    runner.message_hub.update_info("max_iters", steps)
    for scheduler in runner.param_schedulers:
        if isinstance(scheduler, CosineAnnealingParamScheduler):
            scheduler.end = steps
            scheduler.T_max = max(steps - scheduler.begin, 1)
