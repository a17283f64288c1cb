"""Dynamic-k matching of paired predictions to paired objects, and the loss of equation 12."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from consistencytrack.paired_boxes import giou_3d, overlap_areas
from consistencytrack.structures import StageOutput

OUTSIDE_OBJECT_COST = 100.0
FAR_FROM_ALL_COST = 1e4
LOSS_NAMES = "loss_cls", "loss_l1", "loss_giou", "loss_association"

_ON_OBJECT_IOU = 0.5


@dataclass(frozen=True)
class PairedCriterion:
    """The matcher and the loss, which share the paper's three terms and their weights.

    Attributes:
        association_weight: of a loss that teaches the association score whether a pair lies on one
            object in both frames. In the paper it has none, and stays far below its threshold.
        min_iou: a match that overlaps its object by less learns its box, but not that it is one.
            Every object gets a match, even if no box came near it.
    """

    class_weight: float = 2.0
    l1_weight: float = 5.0
    giou_weight: float = 2.0
    alpha: float = 0.25
    gamma: float = 2.0
    centre_radius: float = 2.5
    candidates: int = 5
    association_weight: float = 0.0
    min_iou: float = 0.0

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
        """Matching costs and frame-averaged IoUs, both (S, N, G).

        Takes boxes (S, 2, N, 4) and probabilities (S, 2, N); the rest is as in `losses`.
        """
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
        """The object (S, N) that each prediction must learn, or −1. Arguments as in `costs`."""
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
        self, output: StageOutput, objects: Tensor, extent: Tensor, undecided: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Equation 12 for S sets of predictions on one pair of frames, each matched on its own.

        Args:
            output: boxes (S, 2, N, 4) in pixels, and their logits.
            objects: (2, G, 4) in pixels. G may be 0.
            extent: the image's (width, height, width, height).
            undecided: (I, 4) in the second frame. Boxes on these are not taught as background.

        Returns:
            The weighted sums (4, S) of the terms in `LOSS_NAMES`, and the number (S,) of matched
            boxes in both frames, by which they are to be divided.
        """
        boxes, probabilities = output.boxes, output.probabilities
        owners = self.match(boxes, probabilities, objects, extent)
        matched = owners >= 0
        best_iou = _best_iou(boxes, objects)
        is_on_object = best_iou >= _ON_OBJECT_IOU
        is_positive = matched & (best_iou >= self.min_iou)
        is_undecided = _best_iou(boxes[:, 1:], undecided[None]) >= _ON_OBJECT_IOU
        is_taught = is_positive | is_on_object | ~is_undecided

        focal = torch.where(is_positive[:, None], *self.focal_terms(probabilities)).sum(1)
        association = binary_cross_entropy_with_logits(
            output.association_logits, is_on_object.float(), reduction="none"
        )
        sets, proposals = matched.nonzero(as_tuple=True)
        predicted = boxes[sets, :, proposals]
        truth = objects[:, owners[sets, proposals]].transpose(0, 1)
        l1 = ((predicted - truth) / extent).abs().sum((1, 2))
        giou = 1 - giou_3d(overlap_areas(predicted, truth), frame_axis=1)
        nothing = l1.new_zeros(len(boxes))
        sums = [
            self.class_weight * (focal * is_taught).sum(1),
            self.l1_weight * nothing.index_add(0, sets, l1),
            self.giou_weight * nothing.index_add(0, sets, giou),
            self.association_weight * (association * is_taught).sum(1),
        ]
        return torch.stack(sums), 2 * matched.sum(1)


@torch.no_grad()
def _best_iou(boxes: Tensor, objects: Tensor) -> Tensor:
    """(S, N): how well boxes (S, F, N, 4) fit any object (F, G, 4), in the worse of F frames."""
    if objects.shape[1] == 0:
        return torch.zeros_like(boxes[:, 0, :, 0])
    intersection, union, _ = overlap_areas(boxes[:, :, :, None], objects[:, None])
    return (intersection / union).nan_to_num().amin(1).amax(-1)


def _serve_empty_objects(owners: Tensor, cost: Tensor) -> Tensor:
    """Give each object that lost all its predictions a free one, at the least total cost."""
    objects = torch.arange(cost.shape[2])
    unserved = ~(owners[..., None] == objects).any(1)
    for index in unserved.any(1).nonzero().flatten():
        free, empty = (owners[index] < 0).nonzero().flatten(), objects[unserved[index]]
        rows, columns = linear_sum_assignment(cost[index][free][:, empty].numpy())
        owners[index, free[rows]] = empty[columns]
    return owners
