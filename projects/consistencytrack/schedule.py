"""The noise schedule, and the padding and corruption of boxes (equations 8 to 11).

A *signal* is a box as 2·(cx, cy, w, h)/(image size) − 1. Step 0 is the noisiest.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import torch
from mmdet.structures.bbox import bbox_cxcywh_to_xyxy, bbox_xyxy_to_cxcywh
from torch import Tensor

SMALLEST_SIDE = 1e-4  # as a share of the image


@dataclass(frozen=True)
class NoiseSchedule:
    """Karras noise levels over `num_steps` steps, falling from `sigma_max` to `sigma_min`.

    Attributes:
        low_noise_share: of training's steps, drawn from the last quarter, where tracking starts.
            The others are drawn from all.
    """

    num_steps: int = 40
    sigma_min: float = 0.002
    sigma_max: float = 40.0
    sigma_data: float = 0.5
    rho: float = 7.0
    low_noise_share: float = 0.0

    def training_step(self) -> int:
        is_low_noise = float(torch.rand(())) < self.low_noise_share
        return int(
            torch.randint(3 * self.num_steps // 4 if is_low_noise else 0, self.num_steps, ())
        )

    def sigma(self, step: Tensor) -> Tensor:
        """Equation 8. Step `num_steps` is extrapolated, as the neighbour of the last one."""
        first, last = self.sigma_max ** (1 / self.rho), self.sigma_min ** (1 / self.rho)
        return (first + step / (self.num_steps - 1) * (last - first)) ** self.rho

    def corrupt(self, signal: Tensor, noise: Tensor, step: Tensor) -> Tensor:
        """Equation 9, for signals and noise (..., N, 4) and steps (...)."""
        return signal + noise * self.sigma(step)[..., None, None]

    def restrict(self, signal: Tensor, step: Tensor) -> Tensor:
        """Equations 10 and 11: bring noisy signals (..., N, 4) at steps (...) into [−1, 1]."""
        input_scale = (self.sigma(step) ** 2 + self.sigma_data**2).rsqrt()
        return (signal * input_scale[..., None, None] / 2).clamp(-1, 1)

    def start_step(self, motion: float) -> int:
        """The step to start from when boxes last changed by the share `motion` of their values."""
        last = self.num_steps - 1
        return last - min(max(int(self.num_steps * math.log2(1 + motion)), 1), last)

    def sampling_steps(self, start: int, count: int) -> list[int]:
        """`count` evenly spaced steps from `start` towards `num_steps`, rounded down."""
        return [start + index * (self.num_steps - start) // count for index in range(count)]


def boxes_to_signal(boxes: Tensor, extent: Tensor) -> Tensor:
    """Pixel corners (..., 4) to signals; `extent` is the image's (width, height, width, height)."""
    return 2 * bbox_xyxy_to_cxcywh(boxes / extent) - 1


def signal_to_boxes(signal: Tensor, extent: Tensor) -> Tensor:
    """The inverse of `boxes_to_signal`, with sides kept positive."""
    centre, sides = ((signal + 1) / 2).split(2, dim=-1)
    return bbox_cxcywh_to_xyxy(torch.cat([centre, sides.clamp(min=SMALLEST_SIDE)], -1)) * extent


def gaussian_like(template: Tensor, generator: torch.Generator | None = None) -> Tensor:
    """Standard normal noise, drawn on the host so that one seed serves every device."""
    return torch.randn(template.shape, generator=generator).to(template)


def pad_signal(signal: Tensor, count: int, generator: torch.Generator | None = None) -> Tensor:
    """Bring paired signals (2, G, 4) to (2, `count`, 4).

    Padding is N(0.5, 1/6²) in shares of the image, drawn for each frame on its own. Too many
    pairs are thinned at random, alike in both frames.
    """
    present = signal.shape[1]
    if present > count:
        return signal[:, torch.randperm(present, generator=generator)[:count]]
    padding = gaussian_like(signal.new_empty(2, count - present, 4), generator) / 3
    padding[..., 2:].clamp_(min=2 * SMALLEST_SIDE - 1)
    return torch.cat([signal, padding], dim=1)
