"""One run of `steadytrack adapt`: label, train, check, and show."""

import copy
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import torch
from mmdet.models import YOLOX
from mmdet.registry import MODELS
from mmengine.registry import DefaultScope

from steadytrack.errors import InputError
from steadytrack.media.frames import Source
from steadytrack.mm.datasets.mot import MOTFrameDataset
from steadytrack.mm.engine.checkpoints import read_checkpoint
from steadytrack.mm.engine.model_card import ModelCard
from steadytrack.mm.engine.runner import is_finite
from steadytrack.mm.inference.loading import build_model, describe_model
from steadytrack.mm.inference.torch_runtime import in_torch
from steadytrack.mm.models.detect_and_track import DetectAndTrack
from steadytrack.mm.models.tracker import SteadyTracker
from steadytrack.pipeline.video_tracker import VideoTracker
from steadytrack.runtimes.loading import resolve
from steadytrack.structures.detector import Detector
from steadytrack.system.files import replacing
from steadytrack.system.progress import with_progress
from steadytrack.workflows.adapt import before_after, student
from steadytrack.workflows.adapt.agreement import agreement
from steadytrack.workflows.adapt.examples import Examples
from steadytrack.workflows.adapt.labelling import (
    count_people,
    hold_out,
    label_footage,
    open_teacher,
)
from steadytrack.workflows.adapt.pseudo_labels import LabelledFrame
from steadytrack.workflows.adapt.stretches import spread_stretches

CHECKPOINT, CLIP = "adapted.pth", "before_and_after.mp4"

_LABELLING_SHARE = 0.3  # of the time
_TOLERANCE = 2.0  # points of agreement
_NMS_IOU = 0.45
_EXPORT_SECONDS = 10.0

_log = logging.getLogger(__name__)


class Outcome(NamedTuple):
    """Agreement is as `agreement` gives it. Unless `kept`, the checkpoint has the old weights."""

    frames: int
    people: int
    steps: int
    agreement_before: float
    agreement_after: float
    kept: bool


@dataclass(frozen=True)
class Adaptation:
    """Where to write, what to start from, and for how long.

    Attributes:
        labelled: folders of labelled sequences to learn from as well.
        size: the (width, height) that frames are fitted to; by default the model's own.
    """

    out: Path
    model: str | None = None
    checkpoint: str | None = None
    minutes: float = 10.0
    labelled: Sequence[Path] = ()
    size: tuple[int, int] | None = None

    def run(self, sources: Sequence[Source], started: float) -> Outcome:
        """`started` is the `time.monotonic()` that the minutes count from."""
        stretches, seconds = spread_stretches(sources), 60 * self.minutes
        model, checkpoint = resolve(self.model, self.checkpoint)
        self._check_paths([checkpoint, *(source.location for source in sources)])
        module, card = self._load_student(model, checkpoint)
        teacher = open_teacher(model, checkpoint)
        size, began = card.input_size, time.monotonic()
        labelled = label_footage(teacher, stretches, size, began + _LABELLING_SHARE * seconds)
        frames, held_out = hold_out(list(labelled.values()))
        # Checking and drawing take about as long as labelling this many frames did.
        equivalent = len(held_out) + before_after.FRAMES
        pace = (time.monotonic() - began) / sum(map(len, labelled.values()))
        reserve = min(_EXPORT_SECONDS + equivalent * pace, seconds / 3)

        original = copy.deepcopy(module.detector)
        steps = self._train(module.detector, size, frames, started + seconds - reserve)
        before, after = agreement(teacher, held_out), 0.0
        student.temper(module.detector, original)
        adapted = _as_checkpoint(module.state_dict(), strict := _with_stricter_nms(card))
        if is_finite(module):
            networks = in_torch(build_model(strict, adapted, CHECKPOINT), fastest=False)
            assert isinstance(networks, Detector)
            after = agreement(networks, held_out)
        kept = steps > 0 and after > 0 and after >= before - _TOLERANCE
        if not kept:
            module.detector = original
        with replacing(self.out / CHECKPOINT) as scratch:
            torch.save(adapted if kept else _as_checkpoint(module.state_dict(), card), scratch)

        busiest = max(labelled, key=lambda stretch: count_people(labelled[stretch]))
        trackers = {
            "before": VideoTracker(model, checkpoint, size=self.size),
            "after": VideoTracker(None, self.out / CHECKPOINT),
        }
        before_after.write_comparison(self.out / CLIP, busiest, trackers)
        return Outcome(len(frames), count_people(frames), steps, before, after, kept)

    def _check_paths(self, inputs: Sequence[str | None]) -> None:
        for target in (self.out / CHECKPOINT, self.out / CLIP):
            if target.exists() and any(target.samefile(path) for path in inputs if path):
                raise InputError(f"{target} is an input and would be overwritten; change --out")
        if self.labelled:  # Bad labels are refused now, not minutes from now.
            MOTFrameDataset([str(folder) for folder in self.labelled])
        self.out.mkdir(parents=True, exist_ok=True)

    def _load_student(self, model: str | None, checkpoint: str | None) -> tuple[Any, ModelCard]:
        saved = read_checkpoint(checkpoint) if checkpoint else None
        card = describe_model(model, saved, str(checkpoint), None)
        detector, tracker = card.model.get("detector", {}), card.model.get("tracker", {})
        if "person" not in card.classes and card.classes:
            raise InputError(f"the model has no class 'person': {', '.join(card.classes)}")
        wanted = (card.model, DetectAndTrack), (detector, YOLOX), (tracker, SteadyTracker)
        if not all(_is_a(*part) for part in wanted):
            raise InputError("only a YOLOX detector under one of our trackers can be adapted")
        detector["bbox_head"].update(type="IgnoringYOLOXHead", num_classes=1)
        detector["data_preprocessor"].pop("batch_augments", None)
        card = replace(card, classes=("person",), input_size=self.size or card.input_size)
        return build_model(card, saved, str(checkpoint)).module, card

    def _train(
        self, detector: Any, size: tuple[int, int], frames: list[LabelledFrame], deadline: float
    ) -> int:
        steps = 0
        with DefaultScope.overwrite_default_scope("mmdet"):
            examples = Examples(frames, self.labelled, size)
            _log.info(
                "Training for up to %.0f s; Ctrl-C ends it early", deadline - time.monotonic()
            )
            training = student.train(detector, examples, deadline)
            try:
                for _ in with_progress(training, "Training", None):
                    steps += 1
            except KeyboardInterrupt:
                _log.info("Stopped; checking what was learnt so far")
        return steps


def _as_checkpoint(weights: dict[str, torch.Tensor], card: ModelCard) -> dict:
    on_cpu = {name: value.cpu().contiguous() for name, value in weights.items()}
    return dict(
        state_dict=on_cpu, meta=dict(dataset_meta={"classes": card.classes}) | card.as_meta()
    )


def _with_stricter_nms(card: ModelCard) -> ModelCard:
    """Nothing in an undecided region is taught as background, so the student doubles its boxes."""
    model = copy.deepcopy(card.model)
    nms = model["detector"]["test_cfg"]["nms"]
    nms["iou_threshold"] = min(nms["iou_threshold"], _NMS_IOU)
    return replace(card, model=model)


def _is_a(config: dict, kind: type) -> bool:
    return issubclass(MODELS.get(config.get("type", "")) or object, kind)
