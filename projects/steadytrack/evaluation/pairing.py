"""Pairs label files with result files, and lines up their frames."""

from dataclasses import dataclass
from pathlib import Path

from steadytrack.data.box_table import BoxTable
from steadytrack.data.mot_files import read_detections, read_labels, read_results
from steadytrack.data.sequences import (
    MOTSequence,
    find_sequences,
    is_sequence,
    scene_name,
    visible_files,
)
from steadytrack.data.splits import split_frames
from steadytrack.errors import InputError

_TEXT_SUFFIXES = frozenset({".txt", ".csv", ".tsv"})


@dataclass(frozen=True)
class LabelledSequence:
    """Labels under their file's frame numbers. `frames` is None if nothing gives the length."""

    name: str
    path: Path
    labels: BoxTable
    frames: range | None

    @property
    def span(self) -> range:
        return self.frames or range(min(1, self.labels.frames[0]), self.labels.frames[-1] + 1)


@dataclass(frozen=True)
class Pairing:
    """Tables by sequence name, with frames numbered from 1 within the split."""

    labels: dict[str, BoxTable]
    results: dict[str, BoxTable]
    without_results: list[str]


def pair_up(truth: Path, results: Path, split: str = "all", as_detections: bool = False) -> Pairing:
    """Read labels and results, each a file or a folder.

    A results file is matched by its name. A folder's sequences that have none are scored as empty,
    but one results file is scored against its own sequence alone.
    """
    sequences = _read_truth(truth)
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
    pairing = Pairing({}, {}, [s.name for s in sequences if s.name not in chosen])
    for sequence in sequences:
        path = chosen.get(sequence.name)
        found = read(path) if path else BoxTable.of()
        aligned = _align(sequence, found, path, split)
        pairing.labels[sequence.name], pairing.results[sequence.name] = aligned
    return pairing


def _read_truth(path: Path) -> list[LabelledSequence]:
    if path.is_dir() and not is_sequence(path) and not any(map(is_sequence, path.iterdir())):
        files = visible_files(path, _TEXT_SUFFIXES)
    else:
        files = [] if path.is_dir() else [path]
    if not files:
        folders = [s for s in find_sequences(path, every_copy=True) if s.labels_path.is_file()]
        files = [sequence.labels_path for sequence in folders]
    if not files:
        raise InputError(f"{path}: no gt/gt.txt in any sequence here")
    sequences = [_read_one(file) for file in files]
    for sequence in sequences:
        if not len(sequence.labels):
            raise InputError(f"{sequence.path}: there are no labels in this file")
    return sequences


def _read_one(path: Path) -> LabelledSequence:
    folder = MOTSequence(path.absolute().parents[1]) if len(path.absolute().parents) > 1 else None
    if folder is None or folder.labels_path != path.absolute():
        return LabelledSequence(path.stem, path, read_labels(path), None)
    frames = folder.frame_numbers if folder.stated_length else None
    return LabelledSequence(folder.name, path, folder.labels, frames)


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
    sequence: LabelledSequence, results: BoxTable, path: Path | None, split: str
) -> tuple[BoxTable, BoxTable]:
    span = sequence.span
    positions = split_frames(len(span), split)
    wanted = span[positions.start : positions.stop]
    labels = sequence.labels.renumbered(wanted)
    if not len(results):
        return labels, results
    first, last = int(results.frames[0]), int(results.frames[-1])
    labelled = f"{sequence.path} has frames {sequence.labels.frames[0]} to {span[-1]}"
    if split != "all" and first >= 1 and last <= len(wanted):
        # Results for a split alone count its frames from 1.
        return labels, results
    if span.start > 1 and first >= 1 and last <= len(span) and first < span.start:
        # Results count from 1 although the labels follow the images' names.
        return labels, results.renumbered(range(positions.start + 1, positions.stop + 1))
    if first < span.start or last < sequence.labels.frames[0] or first > span[-1]:
        raise InputError(f"{path} has frames {first} to {last}, but {labelled}; renumber one")
    if sequence.frames is not None and last > span[-1]:
        raise InputError(f"{path} goes on to frame {last}, but {labelled}")
    if split == "all":
        _refuse_half_results(sequence, results, path)
        # Without a stated length, the video may go on after its last label.
        wanted = range(span.start, max(span.stop, last + 1))
    return labels, results.renumbered(wanted)


def _refuse_half_results(sequence: LabelledSequence, results: BoxTable, path: Path | None) -> None:
    half = len(split_frames(len(sequence.span), "val-half"))
    if half > 50 and results.frames[-1] == half:
        raise InputError(
            f"{path} ends at frame {half}, the length of the second half of {sequence.name}; "
            "if it tracks that half, pass --split val-half"
        )
