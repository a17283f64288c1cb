"""Trains a detector on frames that tracking has labelled, under CRTrack's teacher."""

import json
import logging
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.config import Config

from steadytrack.media.images import TRAINING_JPEG_QUALITY, write_image
from steadytrack.mm.compat.device import runners_on
from steadytrack.mm.engine.averaging import move_towards
from steadytrack.mm.engine.configs import read_config
from steadytrack.mm.engine.model_files import write_model
from steadytrack.mm.engine.runner import DivergedError, floats_of
from steadytrack.structures.model_info import ModelInfo
from steadytrack.workflows.adapt.pseudo_labels import LabelledFrame
from steadytrack.workflows.finetune import pacing, training
from steadytrack.workflows.finetune.config import with_detector
from steadytrack.workflows.finetune.unlabelled import under_teacher

ADAPTING = "_base_/adapting.py"

_STEPS_A_FRAME, _FEWEST_STEPS = 5, 400
# Of each weight's change. The first model knows objects that the footage did not show.
_STUDENT_SHARE = 0.6
_OBJECTNESS_SHIFT = 0.55  # in log odds, since weak boxes were learnt as certain objects

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Lessons:
    """What a student learns from.

    Attributes:
        tracked: the labels of the classes that `frames` have boxes of.
        labelled: data sets with true labels, which fill half of each batch.
    """

    frames: Sequence[LabelledFrame]
    tracked: Sequence[int]
    labelled: Sequence[Path] = ()


def train(detector: Any, info: ModelInfo, lessons: Lessons, deadline: float, device: str) -> int:
    """Train the bare YOLOX that `info` describes, in place, and give the number of steps.

    It ends by the `pacing.now()` of `deadline`, once the footage is learnt, or on Ctrl-C.
    """
    if deadline <= pacing.now():
        return 0
    with tempfile.TemporaryDirectory(prefix="steadytrack-") as scratch, runners_on(device):
        folder = Path(scratch)
        config = adapting_config(info, lessons, folder)
        config.load_from = str(folder / "start.pth")
        write_model(folder / "start.pth", detector.state_dict(), info)
        runner = training.quiet_runner(config, folder / "work")
        most_steps = max(_STEPS_A_FRAME * len(lessons.frames), _FEWEST_STEPS)
        budget = pacing.Budget(deadline - pacing.now(), pacing.now(), most_steps)
        _log.info("Training for up to %.0f s; Ctrl-C ends it early", max(budget.seconds, 0))
        try:
            training.train(runner, budget)
        except KeyboardInterrupt:
            _log.info("Stopped; checking what was learnt so far")
        except DivergedError:  # The caller's check refuses such weights.
            _log.info("The training diverged")
    if budget.steps:
        move_towards(floats_of(detector), floats_of(runner.model.student.cpu()), _STUDENT_SHARE)
        for layer in detector.bbox_head.multi_level_conv_obj:
            layer.bias.data -= _OBJECTNESS_SHIFT
    return budget.steps


def adapting_config(info: ModelInfo, lessons: Lessons, folder: Path) -> Config:
    """All but `load_from`. The frames are written into `folder`."""
    recipe = with_detector(read_config(ADAPTING), info)
    metainfo = dict(classes=info.classes)
    footage = dict(
        type="BaseDetDataset", ann_file=str(_write_frames(lessons, folder)), metainfo=metainfo
    )
    sources = [dict(footage, pipeline=recipe["footage_pipeline"])]
    if lessons.labelled:
        sources.append(
            dict(
                type="LabelledDataset",
                data_root=[str(path) for path in lessons.labelled],
                split="all",
                metainfo=metainfo,
                pipeline=recipe["train_pipeline"],
            )
        )
    loader = recipe["train_dataloader"]
    loader["dataset"]["sources"] = sources
    loader["sampler"]["source_ratio"] = [loader["batch_size"] // len(sources)] * len(sources)
    return under_teacher(recipe, recipe.pop("self_training"), footage, info.input_size)


def _write_frames(lessons: Lessons, folder: Path) -> Path:
    """As pictures and the list of them that MMEngine's datasets read, whose path is returned."""
    items = []
    for number, frame in enumerate(lessons.frames):
        write_image(path := folder / f"{number}.jpg", frame.image, TRAINING_JPEG_QUALITY)
        boxes = np.vstack([frame.boxes, frame.undecided]).tolist()
        labels = [*frame.labels.tolist(), *[0] * len(frame.undecided)]
        instances = [
            dict(bbox=box, bbox_label=label, ignore_flag=int(place >= len(frame.boxes)))
            for place, (box, label) in enumerate(zip(boxes, labels, strict=True))
        ]
        item = dict(img_id=number, img_path=str(path), instances=instances)
        items.append(dict(item, labelled_classes=list(lessons.tracked)))
    listing = folder / "frames.json"
    listing.write_text(json.dumps(dict(metainfo={}, data_list=items)))
    return listing
