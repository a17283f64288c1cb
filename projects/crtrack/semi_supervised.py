"""The teacher and the student (section 4.1, equations 1 to 3)."""

from typing import Any

import torch
from mmdet.models import MultiBranchDataPreprocessor, SemiBaseDetector
from mmdet.models.utils import unpack_gt_instances
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmengine.dist import all_reduce
from mmengine.structures import InstanceData
from torch import Tensor

from steadytrack.errors import InputError

LABELLED, STUDENT_VIEW, TEACHER_VIEW = BRANCHES = ("sup", "unsup_student", "unsup_teacher")


@MODELS.register_module()
class JointBranchPreprocessor(MultiBranchDataPreprocessor):
    """Pads and resizes all branches as one batch, so that both views keep the same geometry."""

    def forward(self, data: dict, training: bool = False) -> dict:
        if not training:
            return self.data_preprocessor(data, training)
        present = {
            key: [[one for one in data[key][branch] if one is not None] for branch in BRANCHES]
            for key in ("inputs", "data_samples")
        }
        flat = {key: [one for part in parts for one in part] for key, parts in present.items()}
        batch = self.data_preprocessor(flat, training)
        branches: dict[str, dict] = {key: {} for key in present}
        start = 0
        for branch, images in zip(BRANCHES, present["inputs"], strict=True):
            for key in present:
                branches[key][branch] = batch[key][start : start + len(images)]
            start += len(images)
        return branches


@MODELS.register_module()
class SemiSupervisedYOLOX(SemiBaseDetector):
    """A student that learns from labels and from its teacher's confident boxes.

    Batches come from MMDetection's `MultiBranch`: labelled images in `sup`, and each unlabelled one
    as it is in `unsup_teacher` and augmented, with the same geometry, in `unsup_student`. Despite
    the name, any single-stage detector will do. `AdaptiveTeacherHook` updates the teacher.

    Args:
        pseudo_score: the teacher's boxes from this score up become labels.
        ignore_score: its boxes from this score up to `pseudo_score` become ignore regions. By
            default they are background, as in the paper.
        unlabelled_weight: λ_U. By default, the batch's ratio of unlabelled to labelled images.
        one_loss: divide the whole batch's loss by all of its positives, in place of equations 1 to
            3. Divided by its own few, the unlabelled part of sparse footage outweighs the rest.
        max_empty_steps: stop after this many steps in a row without a pseudo-box on any rank.
    """

    preprocessor_type = "JointBranchPreprocessor"

    def __init__(
        self,
        detector: dict,
        pseudo_score: float = 0.7,
        ignore_score: float | None = None,
        unlabelled_weight: float | None = None,
        max_empty_steps: int = 200,
        init_cfg: Any = None,
        one_loss: bool = False,
    ) -> None:
        if one_loss and unlabelled_weight is not None:
            raise InputError("unlabelled_weight weighs one of two losses, so set one_loss=False")
        preprocessor = dict(
            type=self.preprocessor_type, data_preprocessor=detector["data_preprocessor"]
        )
        super().__init__(detector, {}, {"predict_on": "teacher"}, preprocessor, init_cfg)
        self.pseudo_score = pseudo_score
        self.ignore_score = pseudo_score if ignore_score is None else ignore_score
        self.unlabelled_weight, self.max_empty_steps = unlabelled_weight, max_empty_steps
        self.one_loss = one_loss
        self.last_pseudo_labelled: tuple[Tensor, InstanceData] | None = None
        self._empty_steps = 0

    def train(self, mode: bool = True) -> "SemiSupervisedYOLOX":
        super().train(mode)
        # The teacher's statistics must follow the student's, not the batches that it labels.
        self.teacher.eval()
        return self

    def loss(self, inputs: dict[str, Tensor], samples: dict[str, list[DetDataSample]]) -> dict:
        labelled, unlabelled = samples[LABELLED], samples[STUDENT_VIEW]
        if not labelled or not unlabelled:
            raise InputError(
                "each batch needs labelled and unlabelled images; use MixedSourceSampler"
            )
        self._label(unlabelled, inputs[TEACHER_VIEW], samples[TEACHER_VIEW])
        pseudo_boxes = self._mean_pseudo_boxes(unlabelled, inputs[LABELLED].device)
        self._stop_if_long_empty(pseudo_boxes)

        # One pass, so that BatchNorm sees the whole batch and not one unlabelled image alone.
        outputs = self.student(torch.cat([inputs[LABELLED], inputs[STUDENT_VIEW]]), mode="tensor")
        if self.one_loss:
            losses = self._head_losses(outputs, slice(None), labelled + unlabelled)
            return {**losses, "pseudo_boxes": pseudo_boxes}

        weight = self.unlabelled_weight
        if weight is None:
            weight = len(unlabelled) / len(labelled)
        supervised = self._head_losses(outputs, slice(len(labelled)), labelled)
        unsupervised = self._head_losses(outputs, slice(len(labelled), None), unlabelled)
        return {
            **{f"sup_{name}": value for name, value in supervised.items()},
            **{f"unsup_{name}": weight * value for name, value in unsupervised.items()},
            "pseudo_boxes": pseudo_boxes,
        }

    @torch.no_grad()
    def _label(
        self, targets: list[DetDataSample], images: Tensor, views: list[DetDataSample]
    ) -> None:
        predictions = self.teacher.predict(images, views, rescale=False)
        for target, prediction in zip(targets, predictions, strict=True):
            found = prediction.pred_instances
            found.bboxes = found.bboxes.float()
            sure = found.scores >= self.pseudo_score
            target.gt_instances = found[sure]
            target.ignored_instances = found[~sure & (found.scores >= self.ignore_score)]
        self.last_pseudo_labelled = images[0], targets[0].gt_instances

    def _head_losses(
        self, outputs: tuple[list[Tensor], ...], images: slice, samples: list[DetDataSample]
    ) -> dict[str, Tensor]:
        truth, ignored, metas = unpack_gt_instances(samples)
        part = ([level[images] for level in output] for output in outputs)
        losses = self.student.bbox_head.loss_by_feat(*part, truth, metas, ignored)
        return {
            name: torch.stack(v).sum() if isinstance(v, list) else v for name, v in losses.items()
        }

    def _mean_pseudo_boxes(self, samples: list[DetDataSample], device: torch.device) -> Tensor:
        """For each image, over all ranks, so that they all act on it together."""
        count = torch.tensor(
            sum(len(s.gt_instances) for s in samples) / len(samples), device=device
        )
        all_reduce(count, "mean")
        return count

    def _stop_if_long_empty(self, count: Tensor) -> None:
        self._empty_steps = 0 if count > 0 else self._empty_steps + 1
        if self._empty_steps >= self.max_empty_steps:
            raise InputError(
                f"the teacher scored nothing above pseudo_score={self.pseudo_score} for "
                f"{self._empty_steps} steps, so the student is learning that nobody is there; "
                "start from a trained detector, lower pseudo_score, or check the unlabelled data"
            )
