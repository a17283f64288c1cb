"""An optimiser for fine-tuning, whose settings mean the same for any starting checkpoint."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from mmdet.registry import OPTIMIZERS
from torch import Tensor

from steadytrack.mm.engine.mixed_precision import has_native_bfloat16

_EPSILON = 1e-8
_SMALLEST_MATRIX = 16  # rows and columns; depthwise filters and output layers have fewer
# The quintic Newton-Schulz iteration of Muon (Jordan and others, 2024).
_QUINTIC = (3.4445, -4.7750, 2.0315)
_ITERATIONS = 5


@OPTIMIZERS.register_module()
class RelativeMuon(torch.optim.Optimizer):
    """Muon for the layers that mix channels and Adam for the rest, in relative steps.

    Under BatchNorm a filter's size is arbitrary: it differs a hundredfold between layers, and
    between checkpoints of one network. One absolute rate would wreck some and leave others still.
    With BatchNorm frozen, a few directions dominate each gradient; Muon evens them out.

    Args:
        lr: the usual step, as a share of the root mean square of a filter's starting weights. For
            biases and the scales of norms it is absolute.
        betas: the decay of the gradients' running mean, and of their running square.
    """

    def __init__(
        self, params: Iterable[Any], lr: float, betas: tuple[float, float] = (0.9, 0.99)
    ) -> None:
        super().__init__(params, dict(lr=lr, betas=betas))

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            group["step"] = group.get("step", 0) + 1
            for shape, weights in self._by_matrix_shape(group["params"]).items():
                directions = (self._muon if shape else self._adam)(weights, group)
                sizes = self._of(weights, "size")
                torch._foreach_addcmul_(weights, directions, sizes, -group["lr"])

    def _by_matrix_shape(self, weights: list[Tensor]) -> dict[torch.Size | None, list[Tensor]]:
        """The weights that have a gradient, each with its state; None holds Adam's."""
        alike = defaultdict(list)
        for weight in weights:
            if weight.grad is not None:
                if not self.state[weight]:
                    self.state[weight].update(_first_state(weight))
                alike[weight.shape if _is_matrix(weight) else None].append(weight)
        return alike

    def _of(self, weights: list[Any], name: str) -> list[Tensor]:
        return [self.state[weight][name] for weight in weights]

    def _adam(self, weights: list[Any], group: dict[str, Any]) -> list[Tensor]:
        gradients = [weight.grad for weight in weights]
        means, squares = self._of(weights, "mean"), self._of(weights, "square")
        # These shares make both averages unbiased from the first step.
        shares = [(1 - beta) / (1 - beta ** group["step"]) for beta in group["betas"]]
        torch._foreach_lerp_(means, gradients, shares[0])
        torch._foreach_lerp_(squares, torch._foreach_mul(gradients, gradients), shares[1])
        spreads = torch._foreach_sqrt(squares)
        torch._foreach_add_(spreads, _EPSILON)
        return list(torch._foreach_div(means, spreads))

    def _muon(self, weights: list[Any], group: dict[str, Any]) -> list[Tensor]:
        """For weights of one shape, which are worked on as one batch."""
        gradients, means = [weight.grad for weight in weights], self._of(weights, "mean")
        share = 1 - group["betas"][0]
        torch._foreach_lerp_(means, gradients, share)
        ahead = torch.stack(torch._foreach_lerp(means, gradients, share))
        relative = ahead * torch.stack(self._of(weights, "size"))
        return list(_orthogonalised(relative.flatten(2)).reshape(ahead.shape))


def _is_matrix(weight: Tensor) -> bool:
    return weight.ndim > 1 and min(len(weight), weight[0].numel()) >= _SMALLEST_MATRIX


def _first_state(weight: Tensor) -> dict[str, Tensor]:
    state = dict(mean=torch.zeros_like(weight), start=weight.clone(), size=weight.new_ones(()))
    if weight.ndim > 1:
        state["size"] = weight.square().mean(tuple(range(1, weight.ndim)), keepdim=True).sqrt()
    if not _is_matrix(weight):
        state["square"] = torch.zeros_like(weight)
    return state


def _orthogonalised(matrices: Tensor) -> Tensor:
    """(N, rows, columns) with all singular values about equal, and entries of about 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    wide = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + _EPSILON)
    if has_native_bfloat16(wide.device):
        wide = wide.bfloat16()
    linear, cubic, quintic = _QUINTIC
    for _ in range(_ITERATIONS):
        gram = wide @ wide.mT
        terms = torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic)
        wide = torch.baddbmm(wide, terms, wide, beta=linear)
    return wide.to(matrices.dtype) * wide.shape[2] ** 0.5
