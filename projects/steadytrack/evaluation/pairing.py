"""Pairs label files with result files, and lines up their frames."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from steadytrack.errors import InputError
from steadytrack.formats.cvat_archive import is_zip
from steadytrack.formats.finding import find_sequences, sequence_paths
from steadytrack.formats.mot_files import read_detections, read_labels, read_results
from steadytrack.formats.sequences import (
    DEFAULT_CLASSES,
    MOTSequence,
    require_distinct_names,
    scene_name,
)
from steadytrack.formats.splits import split_frames
from steadytrack.media.folders import is_sequence, visible_files
from steadytrack.structures.box_table import BoxTable

_TEXT_SUFFIXES = frozenset({".txt", ".csv", ".tsv"})


@dataclass(frozen=True)
class LabelledSequence:
    """Labels under their file's frame numbers, and the folder or archive that they came in."""

    name: str
    path: Path
    labels: BoxTable
    folder: MOTSequence | None = None

    @property
    def has_length(self) -> bool:
        """Without a stated length, the video may go on after its last label."""
        return bool(self.folder and self.folder.stated_length)

    @property
    def span(self) -> range:
        if self.folder:
            return self.folder.frame_numbers
        return range(min(1, self.labels.frames[0]), self.labels.frames[-1] + 1)

    @property
    def first_number(self) -> int:
        """The number that the labels give to the footage's first frame."""
        return self.folder.first_number if self.folder else self.span.start

    def numbers_in(self, split: str) -> range:
        positions = split_frames(len(self.span), split)
        return self.span[positions.start : positions.stop]


@dataclass(frozen=True)
class Pairing:
    """Tables by sequence name, with frames numbered from 1 within the split.

    `notes` say what was assumed or left out, for the user to read.
    """

    sequences: list[LabelledSequence]
    labels: dict[str, BoxTable] = field(default_factory=dict)
    results: dict[str, BoxTable] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def pair_up(
    truth: Path,
    results: Path,
    split: str = "all",
    as_detections: bool = False,
    class_names: Sequence[str] = DEFAULT_CLASSES,
) -> Pairing:
    """Read labels and results, each a file or a folder.

    A results file is matched by its name. A folder's sequences that have none are scored as empty,
    but one results file is scored against its own sequence alone.
    """
    sequences = _read_truth(truth, class_names)
    files = _result_files(results)
    if results.is_file() and len(sequences) == 1:
        files = {sequences[0].name: results}
    sequences, chosen = _match_names(sequences, files)
    if not chosen:
        names = ", ".join(sequence.name for sequence in sequences[:3])
        raise InputError(f"{results}: no results are named after a labelled sequence ({names})")
    if results.is_file():
        sequences = [sequence for sequence in sequences if sequence.name in chosen]

    read = read_detections if as_detections else read_results
    pairing = Pairing(sequences)
    if missing := [sequence.name for sequence in sequences if sequence.name not in chosen]:
        pairing.notes.append(f"{results} has nothing for {', '.join(missing)}: counted as misses")
    for sequence in sequences:
        path = chosen.get(sequence.name)
        found = read(path) if path else BoxTable.of()
        if unnamed := np.count_nonzero(found.classes > len(class_names)):
            pairing.notes.append(
                f"{path}: {unnamed} boxes of classes above {len(class_names)} are not scored; "
                "--classes names more"
            )
        pairing.labels[sequence.name] = sequence.labels.renumbered(sequence.numbers_in(split))
        pairing.results[sequence.name] = _align(sequence, found, path, split, pairing.notes)
    return pairing


def _read_truth(path: Path, class_names: Sequence[str]) -> list[LabelledSequence]:
    files = []
    if path.absolute() == MOTSequence(path.absolute().parent.parent).labels_path and path.is_file():
        path = path.absolute().parent.parent
    elif not path.is_dir() and not is_zip(path):
        files = [path]
    elif path.is_dir() and not is_sequence(path) and not sequence_paths(path):
        files = visible_files(path, _TEXT_SUFFIXES)
    sequences = [LabelledSequence(file.stem, file, read_labels(file)) for file in files] or [
        LabelledSequence(folder.name, folder.labels_path, folder.labels, folder)
        for folder in find_sequences(path, every_copy=True, class_names=class_names)
        if folder.has_labels
    ]
    if not sequences:
        raise InputError(f"{path}: no gt/gt.txt in any sequence here")
    require_distinct_names(sequence.name for sequence in sequences)
    for sequence in sequences:
        if not len(sequence.labels):
            raise InputError(f"{sequence.path}: there are no labels in this file")
    return sequences


def _result_files(path: Path) -> dict[str, Path]:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.is_file():
        return {path.stem: path}
    # A .txt wins over a .csv of the same name. TrackEval keeps results under data/.
    files = visible_files(path, _TEXT_SUFFIXES)
    if not files and (path / "data").is_dir():
        return _result_files(path / "data")
    return {file.stem: file for file in sorted(files, key=lambda file: file.suffix == ".txt")}


def _match_names(
    sequences: list[LabelledSequence], files: dict[str, Path]
) -> tuple[list[LabelledSequence], dict[str, Path]]:
    """The sequences to score and their files. A MOT17 copy counts only if it has its own file."""
    chosen = {s.name: files[s.name] for s in sequences if s.name in files}
    scenes = {scene_name(name) for name in chosen}
    spare = {scene_name(name): file for name, file in files.items() if name not in chosen}
    kept = []
    for sequence in sequences:
        scene = scene_name(sequence.name)
        if sequence.name in chosen or scene not in scenes:
            kept.append(sequence)
            if scene not in scenes and scene in spare:
                chosen[sequence.name] = spare[scene]
            scenes.add(scene)
    return kept, chosen


def _align(
    sequence: LabelledSequence, results: BoxTable, path: Path | None, split: str, notes: list[str]
) -> BoxTable:
    """The results of the split, with its frames numbered from 1."""
    if not len(results):
        return results
    span, wanted = sequence.span, sequence.numbers_in(split)
    first, last = int(results.frames[0]), int(results.frames[-1])
    first_label = int(sequence.labels.frames[0])
    found, labelled = f"{path} has frames {first} to {last}", f"{first_label} to {span[-1]}"
    mismatch = InputError(f"{found}, but {sequence.path} has frames {labelled}; renumber one")
    if split != "all" and first >= 1 and last <= len(wanted):
        # Results for a split alone count its frames from 1.
        return results
    if sequence.folder and sequence.folder.is_excerpt:
        counts_within = first < span.start and last == len(span)  # as `test` writes its tracks
        if counts_within or first < 1 or last < span.start or first > span[-1]:
            raise mismatch
        if first < span.start or last > span[-1]:
            notes.append(f"{found}; only the labelled stretch, {labelled}, is scored")
        return results.renumbered(wanted)
    # `track` counts from 1, although the labels may count from 0 or follow the images' names.
    if (span.start == 0 < first and last == len(span)) or (
        1 <= first < span.start and last <= len(span)
    ):
        notes.append(f"{found}; its frame 1 is taken to be frame {span.start} of the labels")
        shift = 1 - span.start
        return results.renumbered(range(wanted.start + shift, wanted.stop + shift))
    if first < span.start or last < first_label or first > span[-1]:
        raise mismatch
    if not sequence.has_length and first < first_label and last == span.stop - first_label:
        raise mismatch  # As many frames as the labels have, but counted from 1.
    if sequence.has_length and last > span[-1]:
        raise InputError(f"{path} goes on to frame {last}, but {sequence.path} ends at {span[-1]}")
    if span.start == 0 < first and last != span[-1]:
        notes.append(f"{found}; they are taken to count from 0, as the labels do")
    if split == "all":
        _refuse_half_results(sequence, results, path)
        wanted = range(span.start, max(span.stop, last + 1))
    return results.renumbered(wanted)


def _refuse_half_results(sequence: LabelledSequence, results: BoxTable, path: Path | None) -> None:
    half = len(split_frames(len(sequence.span), "val-half"))
    if half > 50 and results.frames[-1] == half:
        raise InputError(
            f"{path} ends at frame {half}, the length of the second half of {sequence.name}; "
            "if it tracks that half, pass --split val-half"
        )
