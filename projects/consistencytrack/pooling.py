"""RoIAlign as a weighted table look-up.

The result equals the aligned RoIAlign of torchvision and MMCV. Reading whole channel rows at once
is several times faster on a CPU, and the tokens come out in the order that the head wants.
"""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional


class FeaturePyramid:
    """One frame's feature maps, each (C, H, W), ready to be pooled many times.

    A box reads level 0 until the root of its area reaches 2 × `finest_scale` pixels, and one
    level higher for each doubling, as in MMDetection's `SingleRoIExtractor`.
    """

    def __init__(
        self, maps: Sequence[Tensor], strides: Sequence[int], finest_scale: float = 112
    ) -> None:
        rows = [level.permute(1, 2, 0).flatten(0, 1) for level in maps]
        with torch.autocast(rows[0].device.type, enabled=False):  # bfloat16's refuses float16.
            table = torch.cat(rows) if len(rows) > 1 else rows[0]
        # Cached maps are read in place: converting them would cost more than pooling.
        # Maps that learn are converted, since many small gradients add up in each cell.
        stays_half = table.dtype == torch.float16 and not table.requires_grad
        self.table = table if stays_half else table.float()
        self.finest_scale = finest_scale
        layout, first_row = [], 0
        for level, stride in zip(maps, strides, strict=True):
            layout.append((first_row, stride, *level.shape[1:]))
            first_row += level.shape[1] * level.shape[2]
        self.layout = torch.tensor(layout, dtype=torch.int32, device=self.table.device)

    def pool(self, boxes: Tensor, grid: tuple[int, int], samples: int) -> Tensor:
        """Tokens (N, rows × columns, C) for pixel corners (N, 4), with `samples`² points a bin."""
        boxes = boxes.detach().nan_to_num()
        scale = (boxes[:, 2:] - boxes[:, :2]).prod(dim=1).nan_to_num().clamp(min=0).sqrt()
        level = (scale / self.finest_scale + 1e-6).log2().clamp(0, len(self.layout) - 1).long()
        return self._pool_at(level, boxes, grid, samples)

    def pool_every_level(self, boxes: Tensor, grid: tuple[int, int]) -> Tensor:
        """Tokens (N, rows × columns, levels × C), read at the centre of each bin."""
        count = len(self.layout)
        level = torch.arange(count, device=boxes.device).repeat(len(boxes))
        repeated = boxes.detach().nan_to_num().repeat_interleave(count, dim=0)
        tokens = self._pool_at(level, repeated, grid, samples=1)
        return tokens.unflatten(0, (-1, count)).transpose(1, 2).flatten(2)

    def _pool_at(self, level: Tensor, boxes: Tensor, grid: tuple[int, int], samples: int) -> Tensor:
        x1, y1, x2, y2 = boxes.unbind(-1)
        first_row, stride, height, width = self.layout[level].unbind(-1)
        rows, row_weights = _taps(y1 / stride, y2 / stride, height, grid[0], samples)
        columns, column_weights = _taps(x1 / stride, x2 / stride, width, grid[1], samples)
        rows = rows * width[:, None, None] + first_row[:, None, None]
        taps = (2 * samples) ** 2
        cells = (rows[:, :, None, :, None] + columns[:, None, :, None, :]).view(-1, taps)
        weights = row_weights[:, :, None, :, None] * column_weights[:, None, :, None, :]
        weights = weights.view(-1, taps).to(self.table.dtype)
        tokens = functional.embedding_bag(cells, self.table, per_sample_weights=weights, mode="sum")
        return tokens.view(len(boxes), grid[0] * grid[1], self.table.shape[1]).float()


def _taps(start: Tensor, end: Tensor, cells: Tensor, bins: int, samples: int) -> tuple[Tensor, ...]:
    """Along one axis: the cells (N, bins, 2 × samples) that each bin reads, and their weights."""
    points = bins * samples
    shares = (torch.arange(points, device=start.device) + 0.5) / points
    position = (start[:, None] - 0.5 + shares * (end - start)[:, None]).nan_to_num()
    last = cells[:, None] - 1
    weight = ((position >= -1) & (position <= last + 1)) / samples
    position = position.clamp(min=0).minimum(last)
    low = position.int()
    high_weight = (position - low) * weight
    shape = (len(start), bins, 2 * samples)
    return (
        torch.stack([low, (low + 1).minimum(last)], -1).view(shape),
        torch.stack([weight - high_weight, high_weight], -1).view(shape),
    )
