"""The stack of denoising stages that both heads run."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from mmdet.models.task_modules import DeltaXYWHBBoxCoder
from torch import Tensor, nn

from consistencytrack.stage import DenoisingStage, StepEmbedding
from consistencytrack.structures import StageOutput


class Denoiser(nn.Module):
    """Unshared stages, each refining the boxes of the one before.

    Args:
        chunk_size: at test time, how many proposals are pooled and fused at once. Raising it
            fills a GPU better, and costs 3 MB a proposal at the paper's widths.
        fuse_frames: False keeps each box to its own frame's features, and so switches STF off.
    """

    def __init__(
        self,
        channels: int,
        num_tokens: int,
        num_stages: int = 3,
        dynamic_channels: int = 128,
        feedforward_channels: int = 2048,
        num_heads: int = 8,
        chunk_size: int = 32,
        fuse_frames: bool = True,
    ) -> None:
        super().__init__()
        self.channels, self.chunk_size = channels, chunk_size
        self.step_embedding = StepEmbedding(channels)
        sizes = channels, dynamic_channels, feedforward_channels, num_heads, num_tokens
        self.stages = nn.ModuleList(DenoisingStage(*sizes, fuse_frames) for _ in range(num_stages))
        self.coder = DeltaXYWHBBoxCoder(target_stds=(0.5, 0.5, 1.0, 1.0), clip_border=False)

    def forward(
        self,
        pool: Callable[[Tensor], Tensor],
        boxes: Tensor,
        steps: Tensor,
    ) -> list[StageOutput]:
        """Denoise paired boxes (B, 2, N, 4), in pixels, that stand at noise `steps` (B, 2).

        `pool` turns boxes (B, 2, n, 4) into tokens (B, 2, n, R, C).
        """
        step_embedding = self.step_embedding(steps)
        outputs: list[StageOutput] = []
        queries = None
        for stage in self.stages:
            chunks = [boxes] if self.training else boxes.split(self.chunk_size, dim=2)
            tokens: Iterable[Tensor] = map(pool, chunks) if len(chunks) > 1 else [pool(boxes)]
            if queries is None:
                # Chunks are pooled twice rather than kept: together they can take gigabytes.
                first_tokens = map(pool, chunks) if len(chunks) > 1 else tokens
                queries, start = boxes.new_empty(*boxes.shape[:3], self.channels), 0
                for chunk in first_tokens:
                    queries[:, :, start : start + chunk.shape[2]] = chunk.mean(-2)
                    start += chunk.shape[2]
            queries, class_logits, deltas, association = stage(queries, tokens, step_embedding)
            refined = self.coder.decode(
                boxes.reshape(-1, 4), deltas.reshape(-1, 4), wh_ratio_clip=1 / 6250
            )
            outputs.append(StageOutput(refined.view_as(boxes), class_logits, association))
            boxes = outputs[-1].boxes.detach()
        return outputs
