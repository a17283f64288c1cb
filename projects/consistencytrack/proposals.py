"""The clean boxes that noise is added to: padding, and in training a stand-in for the tracks."""

from __future__ import annotations

import math
from dataclasses import dataclass

import torch
from mmdet.structures.bbox import bbox_cxcywh_to_xyxy, bbox_xyxy_to_cxcywh
from torch import Tensor

from consistencytrack.schedule import gaussian_like, pad_signal


@dataclass(frozen=True)
class Padding:
    """Fills proposals up with the paper's random boxes."""

    def fill(
        self, signal: Tensor, count: int, extent: Tensor, generator: torch.Generator | None = None
    ) -> Tensor:
        """Bring paired signals (2, G, 4) to (2, `count`, 4), in an image of this `extent`."""
        return pad_signal(signal, count, generator)

    def renewed(self, like: Tensor, extent: Tensor, generator: torch.Generator) -> Tensor:
        """Clean signals (..., 2, N, 4) to put in place of boxes that found nothing."""
        return torch.zeros_like(like)


@dataclass(frozen=True)
class UprightPadding(Padding):
    """Random boxes shaped like people, alike in both frames.

    The paper's padding is about half the image each way, and so is never near a small person.

    Attributes:
        heights: the range, in shares of the image's height; drawn evenly on a log scale.
        aspects: the range of width over height.
    """

    heights: tuple[float, float] = (0.05, 0.7)
    aspects: tuple[float, float] = (0.28, 0.5)

    def fill(
        self, signal: Tensor, count: int, extent: Tensor, generator: torch.Generator | None = None
    ) -> Tensor:
        if signal.shape[1] >= count:
            return super().fill(signal, count, extent, generator)
        return torch.cat([signal, self._draw(count - signal.shape[1], extent, generator)], dim=1)

    def renewed(self, like: Tensor, extent: Tensor, generator: torch.Generator) -> Tensor:
        return self._draw(like.shape[-2], extent, generator).expand_as(like)

    def _draw(self, count: int, extent: Tensor, generator: torch.Generator | None) -> Tensor:
        across, size, shape = torch.rand(3, count, generator=generator).to(extent)
        height = self.heights[0] * (size * math.log(self.heights[1] / self.heights[0])).exp()
        aspect = self.aspects[0] + shape * (self.aspects[1] - self.aspects[0])
        width = aspect * height * extent[1] / extent[0]
        down = 0.5 + gaussian_like(across, generator) / 6
        return (2 * torch.stack([across, down, width, height], dim=-1) - 1).expand(2, -1, -1)


@dataclass(frozen=True)
class SimulatedTracks:
    """What the tracker would hand the head, made from the previous frame's labels.

    Trained on each frame's own labels, the head learns to leave a box at low noise where it is.
    At test time that box is a track's last one, which has to be moved, or dropped.

    Attributes:
        repeats: copies of each object, each shaken on its own.
        missed: the chance that an object has no track, so that padding must find it.
        jitter: the range of the deviation of a copy's centre and log size, in its own sides.
    """

    repeats: int = 2
    missed: float = 0.15
    jitter: tuple[float, float] = (0.02, 0.4)

    def draw(self, last_boxes: Tensor) -> Tensor:
        """From boxes (G, 4) to paired boxes (2, T, 4) that are alike in both frames."""
        is_tracked = torch.rand(len(last_boxes), device=last_boxes.device) >= self.missed
        copies = last_boxes[is_tracked].repeat(self.repeats, 1)
        centres, sides = bbox_xyxy_to_cxcywh(copies).split(2, dim=1)
        deviation = torch.empty_like(sides[:, :1]).uniform_(*map(math.log, self.jitter)).exp()
        shifts, growth = (deviation * torch.randn_like(copies)).split(2, dim=1)
        shaken = torch.cat([centres + shifts * sides, sides * growth.exp()], dim=1)
        return bbox_cxcywh_to_xyxy(shaken).expand(2, -1, -1)
