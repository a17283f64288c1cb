"""A YOLOX head that can leave predictions out of the loss."""

from collections.abc import Sequence
from typing import Any

import torch
from mmdet.models import YOLOXHead
from mmdet.registry import MODELS
from mmdet.structures.bbox import bbox_overlaps
from mmengine.structures import InstanceData
from torch import Tensor
from torch.nn.functional import one_hot

# MMDetection's binary cross-entropy passes over negative targets.
_NO_TARGET = -1.0
_SHARE_INSIDE_REGION = 0.5


@MODELS.register_module()
class IgnoringYOLOXHead(YOLOXHead):
    """YOLOX's head, with the same weights, where the stock one calls every non-positive background.

    A prediction has no objectness target if the assigner gives it index −1, or if it is not
    positive and over half of its box lies in an ignore region. Losses and decoding run in float32.
    """

    def forward(self, features: Sequence[Tensor]) -> tuple[list[Tensor], ...]:
        return tuple([level.float() for level in part] for part in super().forward(features))

    def loss_by_feat(self, cls_scores: Sequence[Tensor], *args: Any, **kwargs: Any) -> dict:
        with torch.autocast(cls_scores[0].device.type, enabled=False):
            return super().loss_by_feat(cls_scores, *args, **kwargs)

    @torch.no_grad()
    def _get_targets_single(
        self,
        priors: Tensor,
        cls_preds: Tensor,
        decoded_bboxes: Tensor,
        objectness: Tensor,
        gt_instances: InstanceData,
        img_meta: dict,
        gt_instances_ignore: InstanceData | None = None,
    ) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor, int]:
        predictions = InstanceData(
            bboxes=decoded_bboxes,
            scores=(cls_preds.sigmoid() * objectness.sigmoid()[:, None]).sqrt(),
            priors=torch.cat([priors[:, :2] + priors[:, 2:] / 2, priors[:, 2:]], dim=1),
        )
        assigned = self.assigner.assign(predictions, gt_instances)
        positive, ignored = assigned.gt_inds > 0, assigned.gt_inds < 0
        if gt_instances_ignore is not None and len(gt_instances_ignore):
            inside = bbox_overlaps(decoded_bboxes, gt_instances_ignore.bboxes, mode="iof")
            ignored |= ~positive & (inside.amax(dim=1) > _SHARE_INSIDE_REGION)

        objects = assigned.gt_inds[positive] - 1
        boxes = gt_instances.bboxes[objects]
        classes = one_hot(gt_instances.labels[objects], self.num_classes)
        class_target = classes * assigned.max_overlaps[positive, None]
        objectness_target = positive.float().masked_fill(ignored, _NO_TARGET)[:, None]
        l1_target = torch.zeros_like(boxes)
        if self.use_l1:
            l1_target = self._get_l1_target(l1_target, boxes, priors[positive])
        return positive, class_target, objectness_target, boxes, l1_target, len(objects)
