"""A teacher that labels whole pictures, for a student that learns from small windows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from mmcv.transforms import Compose
from mmdet.registry import MODELS, TRANSFORMS
from mmdet.structures import DetDataSample
from mmdet.structures.bbox import HorizontalBoxes
from mmengine.dataset import pseudo_collate
from torch import Tensor

from crtrack.semi_supervised import LABELLED, TEACHER_VIEW, SemiSupervisedYOLOX


@MODELS.register_module()
class WindowedSemiSupervisedYOLOX(SemiSupervisedYOLOX):
    """Cuts the student's views after the teacher has spoken, so that they can hold its boxes.

    Real footage is mostly empty, and a window drawn blindly seldom shows anyone. One loss covers
    the whole batch: divided by its own few positives, the unlabelled part would outweigh the rest.

    Batches have the branches `sup` and `unsup_teacher`, the second with `img` among its
    `meta_keys`. It learns from the labelled branch alone until `SelfTrainingHook` lets it teach.

    Args:
        student_view: the pipeline from a pseudo-labelled picture to a packed window, of the size of
            the labelled ones.
        windows: the most that are cut from one picture. It gives one, and one more for each box.
    """

    preprocessor_type = "MultiBranchDataPreprocessor"

    def __init__(
        self,
        detector: dict,
        student_view: Sequence[dict],
        pseudo_score: float,
        ignore_score: float,
        windows: int = 7,
        init_cfg: Any = None,
    ) -> None:
        super().__init__(detector, pseudo_score, ignore_score, init_cfg=init_cfg)
        self.student_view = Compose([TRANSFORMS.build(step) for step in student_view])
        self.windows = windows
        self.is_teaching = False

    def loss(self, inputs: dict[str, Tensor], samples: dict[str, list[DetDataSample]]) -> dict:
        if not self.is_teaching:
            return self.student.loss(inputs[LABELLED], samples[LABELLED])
        pictures = samples[TEACHER_VIEW]
        self._label(pictures, inputs[TEACHER_VIEW], pictures)
        windows = [window for picture in pictures for window in self._windows(picture)]
        unlabelled = self.student.data_preprocessor(pseudo_collate(windows), training=True)
        images = torch.cat([inputs[LABELLED], unlabelled["inputs"]])
        losses = self.student.loss(images, samples[LABELLED] + unlabelled["data_samples"])
        return {**losses, "pseudo_boxes": self._mean_pseudo_boxes(pictures, images.device)}

    def _windows(self, picture: DetDataSample) -> list[dict]:
        sure, unsure = picture.gt_instances, picture.ignored_instances
        boxes = torch.cat([sure.bboxes, unsure.bboxes]).cpu()
        labels = torch.cat([sure.labels, unsure.labels]).cpu().numpy()
        return [
            self.student_view(
                dict(
                    img=picture.img,
                    gt_bboxes=HorizontalBoxes(boxes),
                    gt_bboxes_labels=labels,
                    gt_ignore_flags=np.arange(len(boxes)) >= len(sure),
                )
            )
            for _ in range(min(1 + len(sure), self.windows))
        ]
