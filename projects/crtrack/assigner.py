"""Consistent adaptive sampling assignment (section 4.2, equation 6)."""

from typing import Any

import torch
from mmdet.models.task_modules import AssignResult, BaseAssigner
from mmdet.registry import TASK_UTILS
from mmdet.structures.bbox import bbox_overlaps, bbox_xyxy_to_cxcywh
from mmengine.structures import InstanceData
from torch import Tensor

_EPSILON = 1e-7
# SimOTA's price for a point that is not both inside a box and near its centre.
_OUTSIDE_COST = 1e5
# In strides. Past it the centre term would outweigh that price, and then overflow.
_MAX_DISTANCE = 7.0


@TASK_UTILS.register_module()
class ConsistentSamplingAssigner(BaseAssigner):
    """SimOTA with a centre term, and a rule for which predictions count as negatives.

    The cost of a prediction for a box is

        cls_weight·BCE(p) − iou_weight·log IoU + reg_weight·L1 + centre_weight·10^(d − 3)

    where L1 is YOLOX's, between box encodings, and d is the distance in strides from the grid point
    to the box's centre. Each box takes its K cheapest predictions, K being the sum of its
    `candidate_topk` best IoUs.

    Args:
        negative_cost: other predictions are negatives only if they cost more than this for every
            box; the rest get index −1. `IgnoringYOLOXHead` leaves those out of the loss, and the
            stock head takes them as background. At 1, they all overlap their box by over 0.71, so
            NMS at 0.7 removes them. With 0 here and for `centre_weight`, this is SimOTA.
    """

    def __init__(
        self,
        centre_weight: float = 2.0,
        cls_weight: float = 1.0,
        iou_weight: float = 3.0,
        reg_weight: float = 0.0,
        negative_cost: float = 1.0,
        center_radius: float = 2.5,
        candidate_topk: int = 10,
    ) -> None:
        self.centre_weight, self.cls_weight = centre_weight, cls_weight
        self.iou_weight, self.reg_weight = iou_weight, reg_weight
        self.negative_cost = negative_cost
        self.center_radius, self.candidate_topk = center_radius, candidate_topk

    @torch.no_grad()
    def assign(
        self,
        pred_instances: InstanceData,
        gt_instances: InstanceData,
        gt_instances_ignore: InstanceData | None = None,
        **kwargs: Any,
    ) -> AssignResult:
        """Takes (P, 4) `bboxes`, (P, classes) `scores` and (P, 4) `priors` of x, y and strides."""
        boxes, labels = gt_instances.bboxes.float(), gt_instances.labels
        priors = pred_instances.priors.float()
        indices = torch.zeros(len(priors), dtype=torch.long, device=priors.device)
        result = AssignResult(len(boxes), indices, torch.zeros_like(priors[:, 0]), indices - 1)
        inside, central = self._gates(priors, boxes)
        candidates = (inside | central).any(dim=1).nonzero()[:, 0]
        if not len(candidates):
            return result

        cost, overlaps = self.costs(pred_instances[candidates], gt_instances)
        cost += _OUTSIDE_COST * ~(inside & central)[candidates]
        taken = self._top_k(cost, overlaps)
        lowest_cost, cheapest = cost.min(dim=1)
        claims = taken.sum(dim=1)
        owner = torch.where(claims > 1, cheapest, taken.byte().argmax(dim=1))
        positive = claims > 0
        undecided = (lowest_cost < self.negative_cost).long()
        result.gt_inds[candidates] = torch.where(positive, owner + 1, -undecided)
        result.labels[candidates] = torch.where(positive, labels[owner], -1)
        result.max_overlaps[candidates] = overlaps.gather(1, owner[:, None])[:, 0] * positive
        return result

    def costs(self, predictions: InstanceData, truth: InstanceData) -> tuple[Tensor, Tensor]:
        """Equation 6 and the IoU, each (predictions, boxes), in float32."""
        predicted, boxes = predictions.bboxes.float(), truth.bboxes.float()
        points, strides = predictions.priors.float()[:, None].split(2, dim=2)
        overlaps = bbox_overlaps(predicted, boxes)

        scores = predictions.scores.float().clamp(_EPSILON, 1 - _EPSILON)
        as_absent = -torch.log1p(-scores)
        class_cost = (
            as_absent.sum(dim=1, keepdim=True) - (scores.log() + as_absent)[:, truth.labels]
        )

        centres, sizes = bbox_xyxy_to_cxcywh(boxes).split(2, dim=1)
        distance = ((points - centres) / strides).norm(dim=2).clamp(max=_MAX_DISTANCE)
        cost = (
            self.cls_weight * class_cost
            - self.iou_weight * (overlaps + _EPSILON).log()
            + self.centre_weight * 10 ** (distance - 3)
        )
        if self.reg_weight:
            own_centres, own_sizes = bbox_xyxy_to_cxcywh(predicted)[:, None].split(2, dim=2)
            size_ratio = (own_sizes + _EPSILON) / (sizes + _EPSILON)
            l1 = ((own_centres - centres) / strides).abs() + size_ratio.log().abs()
            cost += self.reg_weight * l1.sum(dim=2)
        return cost, overlaps

    def _gates(self, priors: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor]:
        """Whether each point is inside each box, and whether it is near its centre."""
        centres, sizes = bbox_xyxy_to_cxcywh(boxes).split(2, dim=1)
        across, down = ((priors[:, axis, None] - centres[:, axis]).abs() for axis in (0, 1))
        reach = self.center_radius * priors[:, 2:]
        inside = (across < sizes[:, 0] / 2) & (down < sizes[:, 1] / 2)
        return inside, (across < reach[:, :1]) & (down < reach[:, 1:])

    def _top_k(self, cost: Tensor, overlaps: Tensor) -> Tensor:
        """Marks each box's K cheapest predictions."""
        most = min(self.candidate_topk, len(cost))
        counts = overlaps.topk(most, dim=0).values.sum(dim=0).long().clamp(min=1)
        ranks = torch.arange(most, device=cost.device)[:, None]
        cheapest = cost.topk(most, dim=0, largest=False).indices
        return torch.zeros_like(cost, dtype=torch.bool).scatter_(0, cheapest, ranks < counts)
