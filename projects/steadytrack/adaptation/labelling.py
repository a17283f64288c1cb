"""Labels as much of the footage as there is time for."""

import itertools
import time
from collections.abc import Sequence
from functools import partial

import numpy as np

from steadytrack.adaptation.pseudo_labels import LabelledFrame, label_stretch
from steadytrack.adaptation.stretches import Stretch
from steadytrack.adaptation.teacher import look_closely
from steadytrack.errors import InputError
from steadytrack.inference.networks import Networks
from steadytrack.progress import with_progress
from steadytrack.threads import ordered_map, read_ahead

_MOST_BYTES = 1.5 * 2**30  # of frames, which stay in memory: about 1,000 at 960×544
_FEWEST_FRAMES = 12
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.1, 30


def label_footage(
    teacher: Networks, stretches: list[Stretch], size: tuple[int, int], deadline: float
) -> dict[Stretch, list[LabelledFrame]]:
    labelled: dict[Stretch, list[LabelledFrame]] = {}
    person, held = teacher.info.classes.index("person"), 0
    for stretch in with_progress(stretches, "Labelling", len(stretches)):
        views, again = itertools.tee(read_ahead(stretch.views(size), 4))
        looks = ordered_map(partial(look_closely, teacher), again, teacher.workers, teacher.workers)
        frames, found, is_over = [], [], False
        for detections, frame in zip(looks, views, strict=False):
            frames.append(frame)
            found.append(detections)
            held += frame.image.nbytes
            is_over = held >= _MOST_BYTES or time.monotonic() > deadline
            if is_over and len(frames) >= _FEWEST_FRAMES:
                break
        if frames:
            labelled[stretch] = label_stretch(frames, found, person)
        if is_over:
            break
    return labelled


def hold_out(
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
    if not count_people(frames):
        raise InputError(
            "the detector followed nobody in this footage, so there is nothing to learn from; "
            "`steadytrack track --preview` shows what it sees"
        )
    return frames, held_out[:: -(-len(held_out) // _MOST_HELD_OUT)]


def count_people(frames: Sequence[LabelledFrame]) -> int:
    return sum(len(frame.people) for frame in frames)
