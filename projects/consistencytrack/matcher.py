"""Dynamic-k matching of paired predictions to paired objects, and the loss of equation 12."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from consistencytrack.paired_boxes import giou_3d, overlap_areas

OUTSIDE_OBJECT_COST = 100.0
FAR_FROM_ALL_COST = 1e4


@dataclass(frozen=True)
class PairedCriterion:
    """The matcher and the loss, which share their three terms and weights."""

    class_weight: float = 2.0
    l1_weight: float = 5.0
    giou_weight: float = 2.0
    alpha: float = 0.25
    gamma: float = 2.0
    centre_radius: float = 2.5
    candidates: int = 5

    def focal_terms(self, probabilities: Tensor) -> tuple[Tensor, Tensor]:
        """The focal loss of each probability as a positive, and as a negative."""
        hit = probabilities.clamp(1e-6, 1 - 1e-6)
        return (
            -self.alpha * (1 - hit) ** self.gamma * hit.log(),
            -(1 - self.alpha) * hit**self.gamma * (1 - hit).log(),
        )

    def costs(
        self, boxes: Tensor, probabilities: Tensor, objects: Tensor, extent: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Matching costs and frame-averaged IoUs, both (S, N, G). Arguments as in `losses`."""
        predicted, truth = boxes[:, :, :, None], objects[:, None]
        areas = overlap_areas(predicted, truth)
        as_positive, as_negative = self.focal_terms(probabilities)
        cost = (
            self.class_weight * (as_positive - as_negative).mean(1)[..., None]
            + self.l1_weight * ((predicted - truth) / extent).abs().sum(-1).mean(1)
            - self.giou_weight * giou_3d(areas, frame_axis=1)
        )
        offset = (predicted[..., :2] + predicted[..., 2:] - truth[..., :2] - truth[..., 2:]) / 2
        distance = (offset.abs() / (truth[..., 2:] - truth[..., :2]).clamp(min=1e-3)).amax(-1)
        inside = (distance < 0.5).all(1)
        near_any = (distance < self.centre_radius).any(-1, keepdim=True).all(1)
        cost = cost + OUTSIDE_OBJECT_COST * ~inside + FAR_FROM_ALL_COST * ~near_any
        return cost.nan_to_num(1e6, 1e6, 1e6), (areas[0] / areas[1]).mean(1).nan_to_num()

    @torch.no_grad()
    def match(
        self, boxes: Tensor, probabilities: Tensor, objects: Tensor, extent: Tensor
    ) -> Tensor:
        """The object (S, N) that each prediction must learn, or −1. Arguments as in `losses`."""
        if objects.shape[1] == 0:
            return torch.full_like(probabilities[:, 0], -1, dtype=torch.long)
        cost, iou = self.costs(boxes, probabilities, objects, extent)
        count = min(self.candidates, cost.shape[1])
        wanted = iou.topk(count, dim=1).values.sum(1, keepdim=True).floor().clamp(min=1)
        ranks = torch.arange(count, device=cost.device)[:, None]
        cheapest = cost.topk(count, dim=1, largest=False).indices
        chosen = torch.zeros_like(cost, dtype=torch.bool).scatter_(1, cheapest, ranks < wanted)
        owners = cost.masked_fill(~chosen, torch.inf).argmin(-1).masked_fill(~chosen.any(-1), -1)
        return _serve_empty_objects(owners.cpu(), cost.cpu()).to(cost.device)

    def losses(
        self, boxes: Tensor, probabilities: Tensor, objects: Tensor, extent: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Equation 12 for S sets of predictions on one pair of frames, each matched on its own.

        Args:
            boxes: (S, 2, N, 4) in pixels.
            probabilities: (S, 2, N).
            objects: (2, G, 4) in pixels. G may be 0.
            extent: the image's (width, height, width, height).

        Returns:
            The weighted sums (3, S) of the focal, L1 and GIoU terms, and the number (S,) of
            matched boxes in both frames, by which they are to be divided.
        """
        owners = self.match(boxes, probabilities, objects, extent)
        matched = owners >= 0
        focal = torch.where(matched[:, None], *self.focal_terms(probabilities)).sum((1, 2))
        sets, proposals = matched.nonzero(as_tuple=True)
        predicted = boxes[sets, :, proposals]
        truth = objects[:, owners[sets, proposals]].transpose(0, 1)
        l1 = ((predicted - truth) / extent).abs().sum((1, 2))
        giou = 1 - giou_3d(overlap_areas(predicted, truth), frame_axis=1)
        nothing = torch.zeros_like(focal)
        sums = [
            self.class_weight * focal,
            self.l1_weight * nothing.index_add(0, sets, l1),
            self.giou_weight * nothing.index_add(0, sets, giou),
        ]
        return torch.stack(sums), 2 * matched.sum(1)


def _serve_empty_objects(owners: Tensor, cost: Tensor) -> Tensor:
    """Give each object that lost all its predictions a free one, at the least total cost."""
    objects = torch.arange(cost.shape[2])
    unserved = ~(owners[..., None] == objects).any(1)
    for index in unserved.any(1).nonzero().flatten():
        free, empty = (owners[index] < 0).nonzero().flatten(), objects[unserved[index]]
        rows, columns = linear_sum_assignment(cost[index][free][:, empty].numpy())
        owners[index, free[rows]] = empty[columns]
    return owners
