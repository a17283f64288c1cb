"""Ends a fine-tuning part of the way back to the weights that it started from."""

from collections.abc import Sequence
from typing import Any

import torch
from mmdet.models import SemiBaseDetector
from mmdet.registry import HOOKS
from mmengine.dist import all_reduce
from mmengine.hooks import Hook
from mmengine.runner import Runner
from torch import Tensor

from steadytrack.errors import InputError
from steadytrack.mm.datasets.unlabelled import UnlabelledDataset
from steadytrack.mm.engine.runner import unwrapped

_BATCHES = 8


@HOOKS.register_module()
class BlendWithStartHook(Hook):
    """After the last step, keeps only a share of the change in the weights, if that costs little.

    Such a blend (Wortsman and others, 2022) forgets less, and does better on pictures unlike the
    training set. Where the start was no good, as for a new class, it costs much and is not made.
    It needs `RelativeMuon`, which keeps the starting weights, and `MixedSourceSampler`.

    Args:
        shares: those to try, in this order.
        tolerance: how much higher the loss on new batches may be than with all of the change.
        lone_tolerance: the same with one labelled source, as nothing else then holds the model.
    """

    def __init__(
        self,
        shares: Sequence[float] = (0.6, 0.8),
        tolerance: float = 0.04,
        lone_tolerance: float = 0.1,
    ) -> None:
        self.shares, self.tolerance, self.lone_tolerance = shares, tolerance, lone_tolerance

    def after_train_iter(self, runner: Runner, *args: Any, **kwargs: Any) -> None:
        state = runner.optim_wrapper.optimizer.state
        if not all("start" in of_weight for of_weight in state.values()):
            raise InputError("BlendWithStartHook needs RelativeMuon; take it out of custom_hooks")
        if self.is_last_train_iter(runner):
            self._blend(runner, {weight: state[weight]["start"] for weight in state})

    @torch.no_grad()
    def _blend(self, runner: Runner, starts: dict[Tensor, Tensor]) -> None:
        trained = {weight: weight.clone() for weight in starts}
        batches = _next_batches(runner)
        sources = runner.train_dataloader.dataset.sources
        is_lone = sum(not isinstance(source, UnlabelledDataset) for source in sources) == 1
        tolerance = self.lone_tolerance if is_lone else self.tolerance
        whole_loss = _loss(runner, batches)
        for share in self.shares:
            for weight, start in starts.items():
                weight.copy_(start.lerp(trained[weight], share))
            rise = _loss(runner, batches) / whole_loss - 1
            if rise <= tolerance:
                runner.logger.info(f"Keeping {share:.0%} of the change: loss {rise:+.1%}")
                return
        for weight in starts:
            weight.copy_(trained[weight])


def _next_batches(runner: Runner) -> list[dict]:
    """What training would have seen next, read in this process."""
    loader = runner.train_dataloader
    batches = []
    for number in range(runner.max_iters, runner.max_iters + _BATCHES):
        loader.sampler.seek(number, number + 1)
        batches.append(loader.collate_fn([loader.dataset[draw] for draw in loader.sampler]))
    return batches


def _loss(runner: Runner, batches: list[dict]) -> float:
    """Summed over the ranks too, so that they all choose alike."""
    model, losses = unwrapped(runner.model), []
    for batch in batches:
        data = model.data_preprocessor(batch, training=True)
        if isinstance(model, SemiBaseDetector):  # Its own labels would favour the whole change.
            parts = model.student.loss(data["inputs"]["sup"], data["data_samples"]["sup"])
        else:
            parts = model(**data, mode="loss")
        losses.append(model.parse_losses(parts)[0])
    total = torch.stack(losses).sum()
    all_reduce(total)
    return max(float(total), 1e-12)
