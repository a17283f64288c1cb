"""The association score of the seeded head, which has a target of its own: identity."""

from __future__ import annotations

from torch import Tensor, nn
from torch.nn import functional

STRIPES = 4
GRID = (3 * STRIPES, 4)  # rows and columns of the points that are read in a box
TEMPERATURE = 0.1


class AssociationTower(nn.Module):
    """Gives each box a unit vector; a pair's association score is the product of its two.

    So all pairs of two frames cost one matrix product, and a lost track needs no old frame.
    """

    def __init__(self, detail_channels: int, channels: int) -> None:
        super().__init__()
        self.points = nn.Sequential(
            nn.Linear(detail_channels, channels), nn.LayerNorm(channels), nn.ReLU(True)
        )
        self.foreground = nn.Linear(channels, 1, bias=False)
        self.output = nn.Sequential(
            nn.LayerNorm(STRIPES * channels), nn.Linear(STRIPES * channels, channels)
        )

    def forward(self, tokens: Tensor) -> Tensor:
        """Tokens (N, points of `GRID`, detail channels) to float32 unit vectors (N, channels)."""
        points = self.points(tokens).unflatten(1, (STRIPES, -1))
        stripes = (points * self.foreground(points).softmax(dim=2)).sum(2)
        return functional.normalize(self.output(stripes.flatten(1)).float(), dim=1)


def association_loss(scores: Tensor, same: Tensor) -> Tensor:
    """Cross-entropy of choosing a box of the same identity in the other frame, both ways.

    `scores` and the boolean `same` are (previous boxes, current boxes). Boxes whose identity is
    missing from the other frame only serve as wrong choices.
    """
    total, count = scores.new_zeros(()), same.any(0).sum() + same.any(1).sum()
    for logits, right in ((scores / TEMPERATURE, same), (scores.T / TEMPERATURE, same.T)):
        logits, right = logits[right.any(1)], right[right.any(1)]
        chosen = logits.masked_fill(~right, -1e4)
        total = total + (logits.logsumexp(1) - chosen.logsumexp(1)).sum()
    return total / count.clamp(min=1)
