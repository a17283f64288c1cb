"""One denoising stage: self-attention, spatial-temporal fusion and the three towers."""

from __future__ import annotations

import math
from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.nn import functional

RARE_LOGIT = -math.log(99)  # a prior of 0.01


def normed_layer(inputs: int, outputs: int, bias: bool = False) -> nn.Sequential:
    """Linear, LayerNorm, ReLU."""
    return nn.Sequential(nn.Linear(inputs, outputs, bias), nn.LayerNorm(outputs), nn.ReLU(True))


class StepEmbedding(nn.Module):
    """Steps (...) to vectors (..., 4 × channels): sinusoids, then two linear layers."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.frequency_count = channels // 2
        self.layers = nn.Sequential(
            nn.Linear(channels, 4 * channels), nn.GELU(), nn.Linear(4 * channels, 4 * channels)
        )

    def forward(self, steps: Tensor) -> Tensor:
        exponents = torch.linspace(0, -1, self.frequency_count, device=steps.device)
        angles = steps[..., None] * 10000**exponents
        return self.layers(torch.cat([angles.sin(), angles.cos()], -1))


class ProposalAttention(nn.Module):
    """Self-attention among the proposals of one frame, on queries (B, 2, N, C).

    `nn.MultiheadAttention` stores every N × N matrix at test time: 2 GB at 4,000 boxes.
    """

    def __init__(self, channels: int, num_heads: int) -> None:
        super().__init__()
        self.num_heads = num_heads
        self.inputs = nn.Linear(channels, 3 * channels)
        self.output = nn.Linear(channels, channels)

    def forward(self, queries: Tensor) -> Tensor:
        parts = self.inputs(queries.flatten(0, 1)).unflatten(-1, (3, self.num_heads, -1))
        mixed = functional.scaled_dot_product_attention(*parts.permute(2, 0, 3, 1, 4))
        return self.output(mixed.transpose(1, 2).reshape(queries.shape))


class SpatialTemporalFusion(nn.Module):
    """Equations 5 to 7: each query filters the RoI tokens of both frames, its own frame's first.

    Without `both_frames` it sees only its own, which is the paper's ablation of this module.
    """

    def __init__(
        self, channels: int, dynamic_channels: int, num_tokens: int, both_frames: bool = True
    ) -> None:
        super().__init__()
        self.both_frames = both_frames
        self.filters = nn.Linear(channels, 2 * channels * dynamic_channels)
        self.inner_norm = nn.LayerNorm(dynamic_channels)
        self.outer_norm = nn.LayerNorm(channels)
        frames = 2 if both_frames else 1
        self.output = normed_layer(frames * num_tokens * channels, channels, bias=True)

    def forward(self, queries: Tensor, tokens: Tensor) -> Tensor:
        """Queries (B, 2, N, C) and tokens (B, 2, N, R, C) to new queries (B, 2, N, C)."""
        channels = queries.shape[-1]
        narrow, widen = self.filters(queries).chunk(2, dim=-1)
        fused = torch.cat([tokens, tokens.flip(1)], dim=3) if self.both_frames else tokens
        fused = self.inner_norm(fused @ narrow.unflatten(-1, (channels, -1))).relu_()
        fused = self.outer_norm(fused @ widen.unflatten(-1, (-1, channels))).relu_()
        return self.output(fused.flatten(3))


class DenoisingStage(nn.Module):
    """Refines the queries of paired proposals, and predicts from them."""

    def __init__(
        self,
        channels: int,
        dynamic_channels: int,
        feedforward_channels: int,
        num_heads: int,
        num_tokens: int,
        fuse_frames: bool,
    ) -> None:
        super().__init__()
        self.attention = ProposalAttention(channels, num_heads)
        self.fusion = SpatialTemporalFusion(channels, dynamic_channels, num_tokens, fuse_frames)
        self.feedforward = nn.Sequential(
            nn.Linear(channels, feedforward_channels),
            nn.ReLU(True),
            nn.Linear(feedforward_channels, channels),
        )
        self.norms = nn.ModuleList(nn.LayerNorm(channels) for _ in range(3))
        self.modulation = nn.Sequential(nn.SiLU(), nn.Linear(4 * channels, 2 * channels))
        self.class_tower = normed_layer(channels, channels)
        self.box_tower = nn.Sequential(*(normed_layer(channels, channels) for _ in range(3)))
        self.association_tower = normed_layer(2 * channels, channels)
        self.class_output = nn.Linear(channels, 1)
        self.box_output = nn.Linear(channels, 4)
        self.association_output = nn.Linear(channels, 1)
        for parameter in self.parameters():
            if parameter.dim() > 1:
                nn.init.xavier_uniform_(parameter)
        # An untrained stage leaves its boxes where they are.
        nn.init.zeros_(self.box_output.weight)
        nn.init.zeros_(self.box_output.bias)
        nn.init.constant_(self.class_output.bias, RARE_LOGIT)
        nn.init.constant_(self.association_output.bias, RARE_LOGIT)

    def forward(
        self, queries: Tensor, token_chunks: Iterable[Tensor], step_embedding: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Run the stage on B pairs of frames with N proposals each.

        Args:
            queries: (B, 2, N, C).
            token_chunks: RoI tokens (B, 2, n, R, C) for consecutive runs of the proposals. Only
                one run's tokens and generated filters need to be in memory at a time.
            step_embedding: (B, 2, 4 × C).

        Returns:
            The next queries, then in float32 the class logits (B, 2, N), box deltas
            (B, 2, N, 4) and association logits (B, N).
        """
        queries = self.norms[0](queries + self.attention(queries))
        # Filled in place: small results kept between large temporaries fragment the heap by GBs.
        fused, start = torch.empty_like(queries), 0
        for tokens in token_chunks:
            run = slice(start, start + tokens.shape[2])
            fused[:, :, run], start = self.fusion(queries[:, :, run], tokens), run.stop
        queries = self.norms[1](queries + fused)
        queries = self.norms[2](queries + self.feedforward(queries))
        scale, shift = self.modulation(step_embedding)[:, :, None].chunk(2, dim=-1)
        timed = queries * (1 + scale) + shift
        both_frames = torch.cat(timed.unbind(1), dim=-1)
        return (
            queries,
            self.class_output(self.class_tower(timed)).squeeze(-1).float(),
            self.box_output(self.box_tower(timed)).float(),
            self.association_output(self.association_tower(both_frames)).squeeze(-1).float(),
        )
