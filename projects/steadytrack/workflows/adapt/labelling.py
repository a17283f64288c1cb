"""Labels as much of the footage as there is time for."""

import itertools
import math
import time
from collections.abc import Sequence
from functools import partial

import numpy as np

from steadytrack.errors import InputError
from steadytrack.formats.labelled.classes import PERSON, plain_name
from steadytrack.runtimes.loading import open_model
from steadytrack.structures.detector import Detector
from steadytrack.system.progress import with_progress
from steadytrack.system.threads import ordered_map, read_ahead
from steadytrack.workflows.adapt.pseudo_labels import LabelledFrame, label_stretch
from steadytrack.workflows.adapt.stretches import Stretch
from steadytrack.workflows.adapt.teacher import detect_augmented

NOBODY = (
    "the detector followed nobody in this footage, so there is nothing to learn from; "
    "`steadytrack track --preview` shows what it sees"
)

_MOST_BYTES = 1.5 * 2**30  # of frames, which stay in memory: about 1,000 at 960×544
_FEWEST_FRAMES = 12
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.1, 30


def label_footage(
    teacher: Detector,
    tracked: Sequence[int],
    stretches: list[Stretch],
    size: tuple[int, int],
    deadline: float,
) -> dict[Stretch, list[LabelledFrame]]:
    """Stretch after stretch, until the `time.monotonic()` of `deadline` or the memory's limit."""
    labelled: dict[Stretch, list[LabelledFrame]] = {}
    room = _MOST_BYTES
    for stretch in with_progress(stretches, "Labelling", len(stretches)):
        if frames := label_one(teacher, tracked, stretch, size, deadline, room):
            labelled[stretch] = frames
        room -= sum(frame.image.nbytes for frame in frames)
        if room <= 0 or time.monotonic() > deadline:
            break
    return labelled


def label_one(
    teacher: Detector,
    tracked: Sequence[int],
    stretch: Stretch,
    size: tuple[int, int],
    deadline: float = math.inf,
    room: float = _MOST_BYTES,
) -> list[LabelledFrame]:
    """The stretch's views, or as many as there are time and `room` bytes for."""
    views, again = itertools.tee(read_ahead(stretch.views(size), 4))
    detected = ordered_map(
        partial(detect_augmented, teacher), again, teacher.workers, teacher.workers
    )
    frames, found = [], []
    for detections, frame in zip(detected, views, strict=False):
        frames.append(frame)
        found.append(detections)
        room -= frame.image.nbytes
        if (room <= 0 or time.monotonic() > deadline) and len(frames) >= _FEWEST_FRAMES:
            break
    return label_stretch(frames, found, tracked, person_label(teacher)) if frames else []


def open_teacher(model: str | None, checkpoint: str | None, device: str | None) -> Detector:
    """With all of its classes, so that it can tell a dog from a person."""
    teacher = open_model(model, checkpoint, "all", device=device)
    if not isinstance(teacher, Detector):
        raise InputError("only a detector under one of our trackers can label footage")
    return teacher


def person_label(teacher: Detector) -> int | None:
    names = [plain_name(name) for name in teacher.info.classes]
    return names.index(PERSON) if PERSON in names else None


def hold_out(
    stretches: list[list[LabelledFrame]],
) -> tuple[list[LabelledFrame], list[LabelledFrame]]:
    """Frames to train on, and others to check on: the ends of the parts that have boxes."""
    frames: list[LabelledFrame] = []
    held_out: list[LabelledFrame] = []
    for stretch in stretches:
        busy = np.flatnonzero([len(frame.boxes) for frame in stretch])
        last = busy[len(busy) - int(np.ceil(_HELD_OUT_SHARE * len(busy))) :]
        held_out += [stretch[position] for position in last]
        frames += [frame for position, frame in enumerate(stretch) if position not in last]
    if not count_boxes(frames):
        raise InputError(NOBODY)
    return frames, held_out[:: -(-len(held_out) // _MOST_HELD_OUT)]


def count_boxes(frames: Sequence[LabelledFrame]) -> int:
    return sum(len(frame.boxes) for frame in frames)
