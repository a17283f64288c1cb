"""Geometry of paired boxes: 3D GIoU (equation 14) and the suppression built on it.

Paired boxes are (..., 2, N, 4): previous then current frame, as x1, y1, x2, y2.
"""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

TINY_AREA = 1e-7


def overlap_areas(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Areas of the intersection, union and enclosing box of boxes (..., 4) that broadcast."""
    ax1, ay1, ax2, ay2 = first.unbind(-1)
    bx1, by1, bx2, by2 = second.unbind(-1)
    width = torch.minimum(ax2, bx2) - torch.maximum(ax1, bx1)
    height = torch.minimum(ay2, by2) - torch.maximum(ay1, by1)
    intersection = width.clamp(min=0) * height.clamp(min=0)
    union = (ax2 - ax1) * (ay2 - ay1) + (bx2 - bx1) * (by2 - by1) - intersection
    hull = ((ax2 - ax1) + (bx2 - bx1) - width) * ((ay2 - ay1) + (by2 - by1) - height)
    return intersection, union.clamp(min=TINY_AREA), hull.clamp(min=TINY_AREA)


def giou_3d(areas: tuple[Tensor, Tensor, Tensor], frame_axis: int) -> Tensor:
    """Equation 14, from the `overlap_areas` of both frames."""
    intersection, union, hull = (area.sum(frame_axis) for area in areas)
    return intersection / union - (hull - union) / hull


def paired_nms(pairs: Tensor, scores: Tensor, threshold: float) -> Tensor:
    """Indices of the pairs (2, N, 4), best first, that no kept pair overlaps above `threshold`."""
    order = scores.argsort(descending=True, stable=True)
    ranked = pairs[:, order]
    overlap = giou_3d(overlap_areas(ranked[:, :, None], ranked[:, None]), frame_axis=0)
    rivals = (overlap > threshold).triu(1).cpu().numpy()
    dropped = np.zeros(len(order), bool)
    for index in np.flatnonzero(rivals.any(axis=1)):
        if not dropped[index]:
            dropped |= rivals[index]
    return order[torch.from_numpy(~dropped).to(order.device)]
