"""A YOLOX head for fine-tuning on labels that cover only some of what is in the pictures."""

from collections.abc import Sequence

import torch
from mmdet.registry import MODELS
from mmdet.utils import reduce_mean
from mmengine.structures import InstanceData
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

from steadytrack.mm.models.yolox_head import IgnoringYOLOXHead


@MODELS.register_module()
class FineTuningYOLOXHead(IgnoringYOLOXHead):
    """YOLOX's head, with the same weights, where background means "none of the labelled classes".

    YOLOX teaches background to its objectness, which all classes share. Labels of people alone then
    make it unlearn every other object, while its class branch, which sees only positives, learns to
    call anything a person. Here the objectness loss is on the score, objectness × class, of each
    class in the sample's `labelled_classes` (label indices; absent means all), and of no other.
    Its target is the IoU at positives, so a trained YOLOX already meets it.
    """

    def loss_by_feat(
        self,
        cls_scores: Sequence[Tensor],
        bbox_preds: Sequence[Tensor],
        objectnesses: Sequence[Tensor],
        batch_gt_instances: Sequence[InstanceData],
        batch_img_metas: Sequence[dict],
        batch_gt_instances_ignore: Sequence[InstanceData] | None = None,
    ) -> dict[str, Tensor]:
        with torch.autocast(cls_scores[0].device.type, enabled=False):
            sizes = [level.shape[2:] for level in cls_scores]
            priors = torch.cat(
                self.prior_generator.grid_priors(
                    sizes, device=cls_scores[0].device, with_stride=True
                )
            )
            classes, objectness = _flattened(cls_scores), _flattened(objectnesses)
            boxes = self._bbox_decode(priors, _flattened(bbox_preds))

            regions = batch_gt_instances_ignore or [None] * len(boxes)
            images = classes, boxes, objectness[..., 0], batch_gt_instances, batch_img_metas
            targets = [
                self._get_targets_single(priors, *image)[:4]
                for image in zip(*images, regions, strict=True)
            ]
            positive, class_target, objectness_target, box_target = map(
                torch.cat, zip(*targets, strict=True)
            )
            count = reduce_mean(positive.sum().float()).clamp(min=1)

            is_decided = objectness_target.view_as(objectness) >= 0
            is_taught = is_decided & self._labelled(batch_img_metas, classes.device)
            positive = positive.view(classes.shape[:2])
            score_target = torch.zeros_like(classes).index_put_((positive,), class_target)
            score_losses = binary_cross_entropy_with_logits(
                _logit_of_product(objectness, classes), score_target, reduction="none"
            )
            # Without positives the box loss leaves the graph, and DDP would wait for its gradient.
            box_loss = self.loss_bbox(boxes[positive], box_target) + 0 * boxes[positive].sum()
            return dict(
                loss_cls=self.loss_cls(classes[positive], class_target) / count,
                loss_bbox=box_loss / count,
                loss_obj=(score_losses * is_taught).sum() / count,
            )

    def _labelled(self, metas: Sequence[dict], device: torch.device) -> Tensor:
        """(images, 1, classes): whether each image's labels cover each class."""
        labelled = torch.zeros(len(metas), 1, self.num_classes, dtype=torch.bool)
        for row, meta in zip(labelled, metas, strict=True):
            row[0, list(meta.get("labelled_classes", range(self.num_classes)))] = True
        return labelled.to(device)


def _flattened(levels: Sequence[Tensor]) -> Tensor:
    """From (N, C, H, W) for each level to (N, priors, C)."""
    return torch.cat([level.permute(0, 2, 3, 1).flatten(1, 2) for level in levels], dim=1)


def _logit_of_product(first: Tensor, second: Tensor) -> Tensor:
    """The logit of σ(first)·σ(second), in a form that stays finite for any logits."""
    return first + second - torch.logaddexp(softplus(first), second)
