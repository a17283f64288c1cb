"""One run of `steadytrack adapt`: label, train, check, and show."""

import itertools
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from mmdet.models import YOLOX
from mmdet.registry import MODELS
from mmengine.registry import DefaultScope

from steadytrack.adaptation import before_after, student
from steadytrack.adaptation.agreement import agreement
from steadytrack.adaptation.examples import Examples
from steadytrack.adaptation.pseudo_labels import LabelledFrame, label_stretch
from steadytrack.adaptation.stretches import Stretch, spread_stretches
from steadytrack.adaptation.teacher import look_closely
from steadytrack.data.frames import Source
from steadytrack.data.sequences import find_sequences
from steadytrack.engine.checkpoints import read_checkpoint
from steadytrack.engine.model_card import ModelCard
from steadytrack.engine.runner import is_finite
from steadytrack.errors import InputError
from steadytrack.files import replacing
from steadytrack.inference.loading import LoadedModel, build_model, describe_model
from steadytrack.inference.networks import Networks
from steadytrack.inference.runtimes import open_model, resolve
from steadytrack.inference.video_tracker import VideoTracker
from steadytrack.models.detect_and_track import DetectAndTrack
from steadytrack.models.tracker import SteadyTracker
from steadytrack.progress import with_progress
from steadytrack.threads import ordered_map, read_ahead

CHECKPOINT, CLIP = "adapted.pth", "before_and_after.mp4"

_LABELLING_SHARE = 0.3  # of the time
_MOST_FRAMES = 1000  # They stay in memory: 1.5 GB at 960×544.
_FEWEST_FRAMES = 12
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.1, 30
_TOLERANCE = 2.0  # points of agreement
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
        loaded = self._load_student(model, checkpoint)
        teacher = open_model(model, checkpoint, None, "auto")
        assert isinstance(teacher, Networks)
        size, began = loaded.card.input_size, time.monotonic()
        labelled = _label(teacher, stretches, size, began + _LABELLING_SHARE * seconds)
        frames, held_out = _hold_out(list(labelled.values()))
        # Checking and drawing take about as long as labelling this many frames did.
        equivalent = len(held_out) + before_after.FRAMES
        pace = (time.monotonic() - began) / sum(map(len, labelled.values()))
        reserve = min(_EXPORT_SECONDS + equivalent * pace, seconds / 3)

        original = {name: value.clone() for name, value in loaded.module.state_dict().items()}
        steps = self._train(loaded, frames, started + seconds - reserve)
        before, after = agreement(teacher, held_out), 0.0
        if is_finite(loaded.module):
            self._save(loaded.module.state_dict(), loaded.card)
            adapted = open_model(None, str(self.out / CHECKPOINT), ("person",), "auto")
            assert isinstance(adapted, Networks)
            after = agreement(adapted, held_out)
        kept = steps > 0 and after > 0 and after >= before - _TOLERANCE
        if not kept:
            self._save(original, loaded.card)

        busiest = max(labelled, key=lambda stretch: _people(labelled[stretch]))
        trackers = {
            "before": VideoTracker(model, checkpoint, size=self.size),
            "after": VideoTracker(None, self.out / CHECKPOINT),
        }
        before_after.write_comparison(self.out / CLIP, busiest, trackers)
        return Outcome(len(frames), _people(frames), steps, before, after, kept)

    def _check_paths(self, inputs: Sequence[str | None]) -> None:
        for target in (self.out / CHECKPOINT, self.out / CLIP):
            if target.exists() and any(target.samefile(path) for path in inputs if path):
                raise InputError(f"{target} is an input and would be overwritten; change --out")
        for folder in self.labelled:
            find_sequences(folder)
        self.out.mkdir(parents=True, exist_ok=True)

    def _load_student(self, model: str | None, checkpoint: str | None) -> LoadedModel:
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
        return build_model(card, saved, str(checkpoint))

    def _train(self, loaded: LoadedModel, frames: list[LabelledFrame], deadline: float) -> int:
        steps = 0
        with DefaultScope.overwrite_default_scope("mmdet"):
            examples = Examples(frames, self.labelled, loaded.card.input_size)
            _log.info("Training for %.0f s; Ctrl-C ends it early", deadline - time.monotonic())
            try:
                for _ in with_progress(
                    student.train(loaded.module.detector, examples, deadline), "Training", None
                ):
                    steps += 1
            except KeyboardInterrupt:
                _log.info("Stopped; checking what was learnt so far")
        return steps

    def _save(self, weights: dict[str, torch.Tensor], card: ModelCard) -> None:
        meta = dict(dataset_meta=dict(classes=card.classes), **card.as_meta())
        on_cpu = {name: value.cpu().contiguous() for name, value in weights.items()}
        with replacing(self.out / CHECKPOINT) as scratch:
            torch.save(dict(state_dict=on_cpu, meta=meta), scratch)


def _is_a(config: dict, kind: type) -> bool:
    return issubclass(MODELS.get(config.get("type", "")) or object, kind)


def _label(
    teacher: Networks, stretches: list[Stretch], size: tuple[int, int], deadline: float
) -> dict[Stretch, list[LabelledFrame]]:
    labelled: dict[Stretch, list[LabelledFrame]] = {}
    person, count = teacher.info.classes.index("person"), 0
    for stretch in with_progress(stretches, "Labelling", len(stretches)):
        views, again = itertools.tee(read_ahead(stretch.views(size), 4))
        looks = ordered_map(partial(look_closely, teacher), again, teacher.workers, teacher.workers)
        frames, found, is_over = [], [], False
        for detections, frame in zip(looks, views, strict=False):
            frames.append(frame)
            found.append(detections)
            count += 1
            is_over = count >= _MOST_FRAMES or time.monotonic() > deadline
            if is_over and len(frames) >= _FEWEST_FRAMES:
                break
        if frames:
            labelled[stretch] = label_stretch(frames, found, person)
        if is_over:
            break
    return labelled


def _hold_out(
    stretches: list[list[LabelledFrame]],
) -> tuple[list[LabelledFrame], list[LabelledFrame]]:
    """Frames to train on, and others to check on: the ends of the parts that have people."""
    frames: list[LabelledFrame] = []
    held_out: list[LabelledFrame] = []
    for stretch in stretches:
        busy = np.flatnonzero([len(frame.people) for frame in stretch])
        last = busy[len(busy) - int(np.ceil(_HELD_OUT_SHARE * len(busy))) :]
        held_out += [stretch[position] for position in last]
        frames += [frame for position, frame in enumerate(stretch) if position not in last]
    if not _people(frames):
        raise InputError(
            "the detector followed nobody in this footage, so there is nothing to learn from; "
            "`steadytrack track --preview` shows what it sees"
        )
    return frames, held_out[:: -(-len(held_out) // _MOST_HELD_OUT)]


def _people(frames: Sequence[LabelledFrame]) -> int:
    return sum(len(frame.people) for frame in frames)
