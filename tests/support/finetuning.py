"""Runs of `finetune` by a clock of the test's own."""

import re
import shlex
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from steadytrack.cli import finetune
from steadytrack.workflows.finetune import pacing

MANUAL = (Path(__file__).parents[2] / "docs" / "finetuning.md").read_text()


def manual_commands():
    return [shlex.split(line) for line in re.findall(r"^steadytrack (.*)", MANUAL, re.MULTILINE)]


@contextmanager
def slow_steps(seconds, at_step=lambda runner: None):
    """Only training steps take time. Yields the clock, with each step's learning rate."""
    clock = SimpleNamespace(time=0.0, rates=[], monotonic=lambda: clock.time)
    end_at = pacing.end_at

    def step(runner, steps):
        end_at(runner, steps)
        clock.time += seconds(runner.iter) if callable(seconds) else seconds
        clock.rates.append(runner.optim_wrapper.get_lr()["lr"][0])
        at_step(runner)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pacing, "end_at", step)
        patch.setattr(pacing, "time", clock)
        patch.setattr(finetune, "time", clock)
        yield clock


def weights(path):
    return torch.load(path, weights_only=True)["state_dict"]


def are_equal(first, second):
    return all(torch.equal(first[name], second[name]) for name in first)
