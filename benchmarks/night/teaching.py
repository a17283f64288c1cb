"""The assigner and the teacher's update, each changed alone, on real unlabelled night streets.

Every row starts from the daylight recipe's model and takes the same steps, with the paper's three
labelled pictures to one unlabelled. Its teacher is scored. No night label chooses anything.
"""

import shutil
from pathlib import Path

import real_night
import recipes
import torch
from mmdet.models.task_modules import AssignResult, MaxIoUAssigner
from mmdet.registry import MODELS, RUNNERS, TASK_UTILS
from mmdet.structures.bbox import bbox_overlaps
from mmengine import Config
from mmengine.structures import InstanceData
from results import record
from unlabelled import DAYLIGHT, NIGHT

from crtrack import WindowedSemiSupervisedYOLOX
from steadytrack import VideoTracker
from steadytrack.workflows.finetune.config import limit_scoring, recipe_config
from steadytrack.workflows.finetune.data import Data
from steadytrack.workflows.finetune.detectors import open_detector
from steadytrack.workflows.finetune.unlabelled import with_unlabelled
from steadytrack.workflows.footage import gather_recordings

WORK = Path("work_dirs", "teaching")
START = Path("work_dirs", "recipes", "daylight", "iter_1500.pth")
STEPS, VALIDATIONS, HELD_OUT_PICTURES = 120, 3, 30
MOMENTUM = 0.025  # The teacher lags by a third of the run.
JITTER = 0.1  # each edge's standard deviation, as a share of the box's side


@TASK_UTILS.register_module()
class StaticIoUAssigner(MaxIoUAssigner):
    """By the overlap of a fixed box at each point, shaped like a person: 3 by 6 strides."""

    def __init__(self) -> None:
        super().__init__(pos_iou_thr=0.5, neg_iou_thr=0.4, min_pos_iou=0.1)

    def assign(self, predictions: InstanceData, truth: InstanceData) -> AssignResult:
        points, strides = predictions.priors.split(2, dim=1)
        reach = strides * strides.new_tensor([1.5, 3.0])
        anchors = InstanceData(priors=torch.cat([points - reach, points + reach], dim=1))
        assigned = super().assign(anchors, truth)
        # The head's score targets are the predictions' own overlaps, under any assigner.
        positive = assigned.gt_inds > 0
        own = truth.bboxes[assigned.gt_inds[positive] - 1]
        assigned.max_overlaps[positive] = bbox_overlaps(
            predictions.bboxes[positive], own, is_aligned=True
        )
        return assigned


@MODELS.register_module()
class JitteringTeacher(WindowedSemiSupervisedYOLOX):
    """Teaches from the first step, and moves each edge of its pseudo-boxes at random."""

    def __init__(self, jitter: float = 0.0, **arguments) -> None:
        super().__init__(**arguments)
        self.jitter, self.is_teaching = jitter, True

    def _label(self, targets, images, views) -> None:
        super()._label(targets, images, views)
        for target in targets:
            boxes = target.gt_instances.bboxes
            sides = (boxes[:, 2:] - boxes[:, :2]).repeat(1, 2)
            boxes += self.jitter * sides * torch.randn_like(boxes).clamp(-3, 3)


ASSIGNER = "model.detector.train_cfg.assigner"
ASSIGNERS = {
    "SimOTA": {},
    "cost": {ASSIGNER: dict(_delete_=True, type="ConsistentSamplingAssigner")},
    "static-IoU": {ASSIGNER: dict(_delete_=True, type="StaticIoUAssigner")},
}
TRAININGS = {
    **ASSIGNERS,
    **{f"{name}-jittered": one | {"model.jitter": JITTER} for name, one in ASSIGNERS.items()},
    "adaptive-teacher": {
        "custom_hooks.1.adaptive": True,
        "val_cfg.type": "TeacherStudentValLoop",
        "train_cfg.val_interval": STEPS // VALIDATIONS,
    },
}


def shared_config() -> Config:
    """That of `finetune --unlabelled`, less its burn-in and its blending."""
    if not START.exists():
        recipes.train("daylight")
    data = Data.read(DAYLIGHT, None, ["person"])
    supervised = recipe_config(data, open_detector(None, str(START), ["person"]).info, False)
    config = with_unlabelled(supervised, gather_recordings([str(NIGHT)]))
    config.model.type, config.load_from = "JitteringTeacher", str(START)
    config.custom_hooks = [
        dict(type="FrozenNormHook"),
        dict(type="AdaptiveTeacherHook", momentum=MOMENTUM, adaptive=False),
    ]
    config.train_dataloader.batch_size = 4
    config.train_dataloader.sampler.update(batch_size=4, source_ratio=[2, 1, 1])
    config.train_cfg.max_iters = config.default_hooks.checkpoint.interval = STEPS
    config.param_scheduler[0].end = STEPS // 10
    limit_scoring(config, HELD_OUT_PICTURES)
    return config


def measure(name: str, seed: int) -> None:
    folder, config = WORK / f"{name}-{seed}", shared_config()
    shutil.rmtree(folder, ignore_errors=True)
    config.merge_from_dict(TRAININGS[name] | {"randomness.seed": seed})
    config.update(work_dir=str(folder), experiment_name=folder.name, log_level="WARNING")
    is_adaptive = config.custom_hooks[1].adaptive
    if not is_adaptive:
        config.update(val_cfg=None, val_dataloader=None, val_evaluator=None)
    RUNNERS.build(Config(config.to_dict(), format_python_code=False)).train()

    # Algorithm 1 hands back the best teacher that it has scored.
    checkpoint = folder / ("best.pth" if is_adaptive else f"iter_{STEPS}.pth")
    tracker = VideoTracker(recipes.SHIPPED, checkpoint)
    scores = real_night.picture_scores(tracker, real_night.PICTURES["bdd-night"])
    step = torch.load(checkpoint)["meta"]["iter"]
    record("crtrack_teaching", dict(training=name, seed=seed), dict(step=step) | scores)
