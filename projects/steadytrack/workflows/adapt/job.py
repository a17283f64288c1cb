"""One run of `steadytrack adapt`: label, train, check, and show."""

import copy
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from mmdet.models import YOLOX
from mmdet.registry import MODELS

from steadytrack.errors import InputError
from steadytrack.formats.labelled.classes import label_indices
from steadytrack.formats.labelled.reading import read_labelled
from steadytrack.media.frames import Source
from steadytrack.mm.engine.checkpoints import read_checkpoint
from steadytrack.mm.engine.model_files import as_checkpoint, write_checkpoint
from steadytrack.mm.engine.runner import floats_of, is_finite
from steadytrack.mm.inference.loading import build_model, describe_model
from steadytrack.mm.inference.torch_runtime import in_torch, torch_device
from steadytrack.mm.models.detect_and_track import DetectAndTrack
from steadytrack.mm.models.tracker import SteadyTracker
from steadytrack.pipeline.video_tracker import VideoTracker
from steadytrack.runtimes.classes import ClassChoice, tracked_classes
from steadytrack.runtimes.loading import resolve
from steadytrack.structures.detector import Detector
from steadytrack.structures.model_info import ModelInfo
from steadytrack.system.claims import Claim
from steadytrack.workflows.adapt import before_after, student
from steadytrack.workflows.adapt.agreement import agreement
from steadytrack.workflows.adapt.labelling import (
    count_boxes,
    hold_out,
    label_footage,
    open_teacher,
)
from steadytrack.workflows.adapt.stretches import Stretch, spread_stretches

CHECKPOINT, CLIP = "adapted.pth", "before_and_after.mp4"

_LABELLING_SHARE = 0.3  # of the time
_TOLERANCE = 2.0  # points of agreement
_NMS_IOU = 0.45
_EXPORT_SECONDS = 10.0


class Outcome(NamedTuple):
    """Agreement is as `agreement` gives it.

    Unless `kept`, the checkpoint has the old weights or, if `is_earlier`, those of an earlier run.
    """

    frames: int
    boxes: int
    steps: int
    agreement_before: float
    agreement_after: float
    kept: bool
    is_earlier: bool = False


@dataclass(frozen=True)
class Adaptation:
    """Where to write, what to start from, and for how long.

    Attributes:
        labelled: labelled data sets to learn from as well.
        classes: those that tracking labels, as `track` takes them. The model keeps all that it has.
        size: the (width, height) that frames are fitted to; by default the model's own.
    """

    out: Path
    model: str | None = None
    checkpoint: str | None = None
    minutes: float = 10.0
    labelled: Sequence[Path] = ()
    size: tuple[int, int] | None = None
    device: str | None = None
    classes: ClassChoice = None

    def run(self, sources: Sequence[Source], started: float) -> Outcome:
        """`started` is the `time.monotonic()` that the minutes count from."""
        stretches = spread_stretches(sources)
        model, checkpoint = resolve(self.model, self.checkpoint)
        footage = sorted(str(Path(source.location).resolve()) for source in sources)
        with Claim(self.out, "adapt", [CHECKPOINT, CLIP], footage, [checkpoint, *footage]) as claim:
            outcome, weights, busiest = self._learn(model, checkpoint, stretches, started)
            if not outcome.kept and (self.out / CHECKPOINT).exists():
                return outcome._replace(is_earlier=True)
            claim.begin(keep_earlier=True)
            write_checkpoint(self.out / CHECKPOINT, weights)
            tracker = partial(VideoTracker, classes=self.classes, device=self.device)
            trackers = {
                "before": tracker(model, checkpoint, size=self.size),
                "after": tracker(None, self.out / CHECKPOINT),
            }
            before_after.write_comparison(self.out / CLIP, busiest, trackers)
        return outcome

    def _learn(
        self, model: str | None, checkpoint: str | None, stretches: list[Stretch], started: float
    ) -> tuple[Outcome, dict, Stretch]:
        """How it went, the checkpoint to keep, and the stretch with the most boxes."""
        module, info = self._load_student(model, checkpoint)
        tracked = [info.classes.index(name) for name in tracked_classes(info, self.classes)]
        for path in self.labelled:  # Bad labels are refused now, not minutes from now.
            label_indices(read_labelled(path), info.classes)
        teacher, seconds = open_teacher(model, checkpoint, self.device), 60 * self.minutes
        size, began = info.input_size, time.monotonic()
        deadline = began + _LABELLING_SHARE * seconds
        labelled = label_footage(teacher, tracked, stretches, size, deadline)
        frames, held_out = hold_out(list(labelled.values()))
        # Checking and drawing take about as long as labelling this many frames did.
        equivalent = len(held_out) + before_after.FRAMES
        pace = (time.monotonic() - began) / sum(map(len, labelled.values()))
        reserve = min(_EXPORT_SECONDS + equivalent * pace, seconds / 3)

        original = copy.deepcopy(module.detector)
        steps = student.train(
            module.detector,
            replace(info, config=info.config["detector"]),
            student.Lessons(frames, tracked, self.labelled),
            started + seconds - reserve,
            str(torch_device(self.device)),
        )
        before, after = agreement(teacher, held_out), 0.0
        strict = _with_stricter_nms(info)
        weights = as_checkpoint(module.state_dict(), strict)
        if is_finite(floats_of(module)):
            adapted = in_torch(*build_model(strict, weights, CHECKPOINT), self.device)
            assert isinstance(adapted, Detector)
            after = agreement(adapted, held_out)
        kept = steps > 0 and after > 0 and after >= before - _TOLERANCE
        if not kept:
            module.detector = original
            weights = as_checkpoint(module.state_dict(), info)
        busiest = max(labelled, key=lambda stretch: count_boxes(labelled[stretch]))
        return (
            Outcome(len(frames), count_boxes(frames), steps, before, after, kept),
            weights,
            busiest,
        )

    def _load_student(self, model: str | None, checkpoint: str | None) -> tuple[Any, ModelInfo]:
        saved = read_checkpoint(checkpoint) if checkpoint else None
        info = describe_model(model, saved, str(checkpoint))
        detector, tracker = info.config.get("detector", {}), info.config.get("tracker", {})
        wanted = (info.config, DetectAndTrack), (detector, YOLOX), (tracker, SteadyTracker)
        if not all(_is_a(*part) for part in wanted):
            raise InputError("only a YOLOX detector under one of our trackers can be adapted")
        detector["data_preprocessor"].pop("batch_augments", None)
        info = replace(info, input_size=self.size or info.input_size)
        return build_model(info, saved, str(checkpoint))[0], info


def _with_stricter_nms(info: ModelInfo) -> ModelInfo:
    """Nothing in an undecided region is taught as background, so the student doubles its boxes."""
    model = copy.deepcopy(info.config)
    nms = model["detector"]["test_cfg"]["nms"]
    nms["iou_threshold"] = min(nms["iou_threshold"], _NMS_IOU)
    return replace(info, config=model)


def _is_a(config: dict, kind: type) -> bool:
    return issubclass(MODELS.get(config.get("type", "")) or object, kind)
