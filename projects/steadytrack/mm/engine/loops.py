"""Training loops that resume at the very batch where a run stopped."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from mmdet.registry import LOOPS
from mmengine.runner import EpochBasedTrainLoop, IterBasedTrainLoop, Runner, set_random_seed

from steadytrack.errors import InputError
from steadytrack.mm.datasets.mixture import MixedSourceSampler
from steadytrack.system.threads import usable_cores


@LOOPS.register_module()
class ResumableEpochLoop(EpochBasedTrainLoop):
    """Trains by epoch, and resumes from a checkpoint taken in the middle of one too."""

    def run_epoch(self) -> None:
        self.runner.call_hook("before_train_epoch")
        self.runner.model.train()
        epoch_start = self._epoch * len(self.dataloader)
        _seek(self, self._iter, epoch_start + len(self.dataloader))
        for index, batch in enumerate(self.dataloader, start=self._iter - epoch_start):
            _seed_step(self.runner)
            self.run_iter(index, batch)
        self.runner.call_hook("after_train_epoch")
        self._epoch += 1


@LOOPS.register_module()
class ResumableIterLoop(IterBasedTrainLoop):
    """Trains by iteration. MMEngine's loop would read every earlier batch again to resume."""

    def __init__(self, runner: Runner, dataloader: Any, *args: Any, **kwargs: Any) -> None:
        dataloader = runner.build_dataloader(dataloader, seed=runner.seed)
        # The base class starts reading at once, before it is known where to resume.
        _sampler(dataloader).seek(0, 0)
        super().__init__(runner, dataloader, *args, **kwargs)
        del self.dataloader_iterator  # This ends its idle workers.

    def run(self) -> Any:
        runner = self.runner
        runner.call_hook("before_train")
        runner.call_hook("before_train_epoch")
        _seek(self, self._iter, self._max_iters)
        all_threads = torch.get_num_threads()
        # A thread that has to share its core with a data worker holds all the others up.
        free_cores = max(usable_cores() - self.dataloader.num_workers, usable_cores() // 2, 1)
        with _torch_threads(min(all_threads, free_cores)):
            for batch in self.dataloader:
                runner.model.train()
                _seed_step(runner)
                self.run_iter(batch)
                self._decide_current_val_interval()
                if validation_is_due(runner):
                    with _torch_threads(all_threads):
                        runner.val_loop.run()
                if self.stop_training:
                    break
        runner.call_hook("after_train_epoch")
        runner.call_hook("after_train")
        return runner.model


def validation_is_due(runner: Runner) -> bool:
    """Whether the schedule has a validation right after the steps taken so far."""
    loop = runner.train_loop
    if isinstance(loop, EpochBasedTrainLoop):
        if loop.iter != loop.epoch * len(loop.dataloader):
            return False
        done, last = loop.epoch, loop.max_epochs
    else:
        done, last = loop.iter, loop.max_iters
    scheduled = done >= loop.val_begin and (done % loop.val_interval == 0 or done == last)
    return scheduled and runner.val_loop is not None


@contextmanager
def _torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _sampler(dataloader: Any) -> MixedSourceSampler:
    sampler = dataloader.sampler
    if not isinstance(sampler, MixedSourceSampler):
        raise InputError(
            "a resumable loop needs MixedSourceSampler; with another, use EpochBasedTrainLoop"
        )
    if sampler.batch_size != dataloader.batch_size:
        raise InputError(
            f"train_dataloader.batch_size is {dataloader.batch_size}, but its sampler's batch_size "
            f"is {sampler.batch_size}; set both"
        )
    return sampler


def _seek(loop: Any, start: int, stop: int) -> None:
    sampler = _sampler(loop.dataloader)
    # Resuming restores the first run's seed, after the sampler has been built.
    sampler.seed = loop.runner.seed
    sampler.seek(start, stop)


def _seed_step(runner: Runner) -> None:
    """Make the model's own random draws depend on the step, not on the steps before it."""
    entropy = np.random.SeedSequence([runner.seed, runner.rank, runner.iter])
    set_random_seed(int(entropy.generate_state(1)[0]))
