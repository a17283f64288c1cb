"""MOTChallenge sequences, and CVAT's archives in that form, as labelled pictures."""

import re
from pathlib import Path

from steadytrack.errors import InputError
from steadytrack.formats import cvat_archive
from steadytrack.formats.cvat_sequence import CVATSequence
from steadytrack.formats.finding import find_sequences
from steadytrack.formats.labelled.classes import PERSON, plain_name
from steadytrack.formats.labelled.geometry import add_at_true_size
from steadytrack.formats.labelled.sets import Box, ClassKey, LabelledSet, Picture
from steadytrack.formats.mot_files import DISTRACTORS
from steadytrack.formats.sequences import MOTSequence
from steadytrack.structures.box_table import PEDESTRIAN

_LIKE_PEOPLE = DISTRACTORS | {"crowd": 13}
_PUBLIC_SCENE = re.compile(r"MOT\d\d-\d\d")


def read_sequences(root: Path, given: Path) -> LabelledSet:
    """The set of the sequences at `root`, which was found at `given`."""
    found = LabelledSet(given, "MOTChallenge")
    every = [_with_own_classes(sequence) for sequence in find_sequences(root)]
    sequences = [sequence for sequence in every if sequence.has_labels]
    found.remarks["sequences skipped for having no gt/gt.txt"] += len(every) - len(sequences)
    numbered = [one.labels for one in sequences if not isinstance(one, CVATSequence)]
    scored = {n for labels in numbered for n in labels.classes[labels.scores != 0].tolist()}
    for sequence in sequences:
        if isinstance(sequence, CVATSequence):
            found.kind = "CVAT"
            found.class_keys += sequence.class_names
        pictures = _pictures(sequence, _classes(sequence, scored), found)
        add_at_true_size(found, pictures, sequence.labels_path)
    return found


def _with_own_classes(sequence: MOTSequence) -> MOTSequence:
    if not isinstance(sequence, CVATSequence):
        return sequence
    names = tuple(cvat_archive.archive_class_names(sequence.root))
    return CVATSequence(sequence.root, names, with_ids=False)


def _classes(sequence: MOTSequence, scored: set[int]) -> dict[int, tuple[ClassKey, bool]]:
    """For each number in the class column: its class, and whether its boxes are ignored."""
    if isinstance(sequence, CVATSequence):
        has_people = PERSON in map(plain_name, sequence.class_names)
        return {
            number: (PERSON, True)
            if has_people and plain_name(name) in DISTRACTORS
            else (name, False)
            for number, name in enumerate(sequence.class_names, start=1)
        }
    is_public = bool(_PUBLIC_SCENE.match(sequence.name))
    if is_public or scored <= {PEDESTRIAN}:
        only = PERSON if is_public else None
        return {PEDESTRIAN: (only, False)} | dict.fromkeys(_LIKE_PEOPLE.values(), (only, True))
    if 0 in scored:
        return {number: (number, False) for number in scored}
    return {number: (number - 1, False) for number in scored}


def _pictures(
    sequence: MOTSequence, classes: dict[int, tuple[ClassKey, bool]], found: LabelledSet
) -> list[Picture]:
    if not sequence.images:
        raise InputError(f"{sequence.root}: its pictures are missing; they belong in img1")
    labels = sequence.labels_at(sequence.split("all"))
    columns = labels.boxes, labels.classes, labels.scores, labels.visibility
    rows = list(zip(*(column.tolist() for column in columns), strict=True))
    frames = labels.frame_slices(range(1, len(sequence.images) + 1))
    pictures = []
    for path, frame in zip(sequence.images, frames, strict=True):
        boxes = []
        for corners, number, score, visibility in rows[frame]:
            if number in classes:
                class_key, ignored = classes[number]
                boxes.append(Box(tuple(corners), class_key, ignored or score == 0, visibility))
            else:
                found.remarks["boxes skipped as of a class that is never scored"] += 1
        pictures.append(Picture(path.absolute(), (0, 0), boxes, video=sequence.name))
    return pictures
