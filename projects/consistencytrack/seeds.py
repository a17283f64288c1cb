"""The dense head's boxes: as a baseline, as proposals, and as evidence about any box."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from mmdet.registry import MODELS
from torch import Tensor, nn
from torchvision.ops import nms

from consistencytrack.paired_boxes import overlap_areas
from consistencytrack.structures import Frame, Observations, Priors

AGREEMENT_IOU = 0.6  # dense boxes that overlap a box by more are taken to show the same object
EVIDENCE_CHANNELS = 12


def strongest(dense: Tensor, count: int) -> Tensor:
    """The `count` rows of dense (N, 5) with the highest scores, best first."""
    return dense[dense[:, 4].argsort(descending=True, stable=True)[:count]]


def distinct(dense: Tensor, threshold: float) -> Tensor:
    """The rows of dense (N, 5) that survive NMS, best first."""
    return dense[nms(dense[:, :4], dense[:, 4], threshold)]


def evidence(boxes: Tensor, dense: Tensor) -> Tensor:
    """What the dense boxes (M, 5) say of each box (N, 4), as (N, 12) values of order one.

    Column 0 is a quarter of the logit of the best score among the dense boxes that agree.
    """
    dense = torch.cat([dense, dense.new_zeros(1, 5)])  # so that each maximum exists
    scores = dense[:, 4]
    intersection, union, _ = overlap_areas(boxes[:, None], dense[:, :4])
    iou = intersection / union
    sides = (boxes[:, 2:] - boxes[:, :2]).clamp(min=1)
    weights = (iou > AGREEMENT_IOU) * scores
    best, mass = weights.amax(1), weights.sum(1)
    shares = weights / mass[:, None].clamp(min=1e-6)
    shift = (shares[..., None] * (dense[:, :4] - boxes[:, None])).sum(1) / sides.repeat(1, 2)
    stronger = scores > best[:, None]
    columns = [
        best.logit(eps=0.005) / 4,
        mass.log1p(),
        4 * (shares * (1 - iou)).sum(1),
        (iou * scores).amax(1),
        (iou * stronger).amax(1),
        (intersection * stronger).amax(1) / sides.prod(1),
        (sides[:, 1] / 100).log(),
        (2.5 * sides[:, 0] / sides[:, 1]).log(),
    ]
    return torch.cat([torch.stack(columns, 1), 10 * shift], 1)


@MODELS.register_module()
class DenseBoxes(nn.Module):
    """No head: the detector's own boxes, each paired with itself. What a head has to beat."""

    needs_seeds = True

    def __init__(self, nms_threshold: float = 0.7) -> None:
        super().__init__()
        self.nms_threshold = nms_threshold

    def encode(self, frames: Sequence[Frame]) -> list[Tensor]:
        return [distinct(frame.dense, self.nms_threshold) for frame in frames]

    def observe(
        self, previous: Tensor, current: Tensor, priors: Priors, generator: torch.Generator
    ) -> Observations:
        boxes, scores = self.detect(current, generator)
        return Observations(boxes.expand(2, -1, -1), scores.expand(2, -1), boxes, scores)

    def detect(self, frame: Tensor, generator: torch.Generator) -> tuple[Tensor, Tensor]:
        return frame[:, :4], frame[:, 4]
