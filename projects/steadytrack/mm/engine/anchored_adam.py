"""An optimiser for fine-tuning, whose settings mean the same for any starting checkpoint."""

from collections.abc import Iterable
from typing import Any

import torch
from mmdet.registry import OPTIMIZERS
from torch import Tensor

_EPSILON = 1e-8


@OPTIMIZERS.register_module()
class AnchoredAdam(torch.optim.Optimizer):
    """Adam with steps in proportion to each filter's starting size, and decay towards the start.

    Under BatchNorm a filter's size is arbitrary: it differs a hundredfold between layers, and
    between checkpoints of one network. One absolute rate would wreck some and leave others still.

    Args:
        lr: the largest usual step, as a share of the root mean square of a filter's starting
            weights. For biases and the scales of norms it is absolute.
        pull: each step takes back `lr * pull` of a weight's distance from where it started.
    """

    def __init__(
        self,
        params: Iterable[Any],
        lr: float,
        betas: tuple[float, float] = (0.9, 0.99),
        pull: float = 0.0,
    ) -> None:
        super().__init__(params, dict(lr=lr, betas=betas, pull=pull))

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            weights = [weight for weight in group["params"] if weight.grad is not None]
            if weights:
                self._update(weights, group)

    def _update(self, weights: list[Tensor], group: dict[str, Any]) -> None:
        for weight in weights:
            if not self.state[weight]:
                self.state[weight].update(_first_state(weight))
        means, squares, starts, sizes = (
            [self.state[weight][name] for weight in weights]
            for name in ("mean", "square", "start", "size")
        )
        gradients: list[Any] = [weight.grad for weight in weights]
        group["step"] = step = group.get("step", 0) + 1
        # These shares make both averages unbiased from the first step.
        mean_share, square_share = ((1 - beta) / (1 - beta**step) for beta in group["betas"])
        torch._foreach_lerp_(means, gradients, mean_share)
        torch._foreach_lerp_(squares, torch._foreach_mul(gradients, gradients), square_share)

        spreads = torch._foreach_sqrt(squares)
        torch._foreach_add_(spreads, _EPSILON)
        torch._foreach_lerp_(weights, starts, group["lr"] * group["pull"])
        torch._foreach_addcdiv_(weights, torch._foreach_mul(means, sizes), spreads, -group["lr"])


def _first_state(weight: Tensor) -> dict[str, Tensor]:
    size = torch.ones_like(weight)
    if weight.ndim > 1:
        size *= weight.square().mean(dim=tuple(range(1, weight.ndim)), keepdim=True).sqrt()
    zeros = torch.zeros_like(weight)
    return dict(mean=zeros, square=zeros.clone(), start=weight.clone(), size=size)
