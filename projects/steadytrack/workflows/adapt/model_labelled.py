"""Writes footage with its model-made labels as MOTChallenge sequences, to train on."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from steadytrack.errors import InputError
from steadytrack.formats.mot_files import format_labels
from steadytrack.media.frames import Source
from steadytrack.media.images import TRAINING_JPEG_QUALITY, write_image
from steadytrack.structures.box_table import BoxTable
from steadytrack.structures.detector import Detector
from steadytrack.system.progress import with_progress
from steadytrack.workflows.adapt.labelling import count_boxes, label_one, person_label
from steadytrack.workflows.adapt.pseudo_labels import LabelledFrame
from steadytrack.workflows.adapt.stretches import spread_stretches

_SEQINFO = """\
[Sequence]
frameRate={rate:f}
seqLength={length}
labels=model-labelled by steadytrack, version 1
"""


def write_sequences(
    teacher: Detector, sources: Sequence[Source], size: tuple[int, int], out: Path, most_frames: int
) -> Iterator[list[LabelledFrame]]:
    """Write and yield each stretch that has people, until there are `most_frames`."""
    if (person := person_label(teacher)) is None:
        raise InputError(f"the model has no class 'person': {', '.join(teacher.info.classes)}")
    stretches = spread_stretches(sources)
    for stretch in with_progress(stretches, "Labelling", len(stretches)):
        frames = label_one(teacher, [person], stretch, size)
        if count_boxes(frames):
            rate = stretch.source.frame_rate / stretch.frame_step
            _write(frames, rate, out / f"{stretch.source.name}-{stretch.start:05.0f}s")
            yield frames
            most_frames -= len(frames)
        if most_frames <= 0:
            return


def _write(frames: list[LabelledFrame], frame_rate: float, folder: Path) -> None:
    # Nothing takes the folder for a sequence until it is whole.
    scratch = folder / "unfinished"
    for number, frame in enumerate(frames, start=1):
        write_image(scratch / "img1" / f"{number:06}.jpg", frame.image, TRAINING_JPEG_QUALITY)
    (scratch / "gt").mkdir()
    (scratch / "gt" / "gt.txt").write_text(format_labels(_as_table(frames)))
    (scratch / "seqinfo.ini").write_text(_SEQINFO.format(rate=frame_rate, length=len(frames)))
    for name in ("gt", "img1", "seqinfo.ini"):
        (scratch / name).rename(folder / name)
    scratch.rmdir()


def _as_table(frames: list[LabelledFrame]) -> BoxTable:
    """Undecided regions are boxes that are not scored, which training ignores."""
    spare_id = 1 + max(frame.ids.max(initial=0) for frame in frames)
    rows = []
    for number, (_, people, _, ids, undecided) in enumerate(frames, start=1):
        rows.append(BoxTable.of(number, ids, people))
        rows.append(BoxTable.of(number, spare_id + np.arange(len(undecided)), undecided, scores=0))
    return BoxTable.concatenate(rows)
