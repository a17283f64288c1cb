"""Finds the labelled sequences under a path."""

from collections.abc import Sequence
from pathlib import Path

from steadytrack.errors import InputError
from steadytrack.formats.cvat_archive import is_archive, is_zip
from steadytrack.formats.sequences import (
    DEFAULT_CLASSES,
    MOTSequence,
    require_distinct_names,
    scene_name,
)
from steadytrack.media.folders import is_sequence, natural_order, visible_files


def open_sequence(path: Path, class_names: Sequence[str] = DEFAULT_CLASSES) -> MOTSequence:
    """A sequence folder, or an archive from CVAT with its classes numbered as `class_names`."""
    if is_zip(path) or is_archive(path):
        from steadytrack.formats.cvat_sequence import CVATSequence  # FFmpeg is slow to import.

        return CVATSequence(path, tuple(class_names))
    return MOTSequence(path)


def sequence_paths(folder: Path) -> list[Path]:
    """The sequence folders and archives directly in `folder`."""
    archives = [path for path in visible_files(folder, frozenset({".zip"})) if is_archive(path)]
    # An unlabelled folder under an archive's name is that archive's footage.
    footage = {path.with_suffix("") for path in archives}
    folders = filter(is_sequence, folder.iterdir())
    own = [path for path in folders if path not in footage or MOTSequence(path).has_labels]
    return natural_order([*archives, *own])


def find_sequences(
    root: str | Path, every_copy: bool = False, class_names: Sequence[str] = DEFAULT_CLASSES
) -> list[MOTSequence]:
    """The sequences in `root`: one sequence or archive, a folder of them, or one with `train/`.

    Unless `every_copy` is set, a MOT17 scene appears once, as its FRCNN copy if there is one.
    """
    root = Path(root)
    if is_zip(root) or is_sequence(root):
        return [open_sequence(root, class_names)]
    if not root.is_dir():
        raise InputError(f"{root}: no such folder or zip archive")
    sequences = [open_sequence(path, class_names) for path in sequence_paths(root)]
    if not sequences and (root / "train").is_dir():
        return find_sequences(root / "train", every_copy, class_names)
    if not sequences:
        raise InputError(f"{root}: no sequence here; one is a folder with img1/ or gt/gt.txt")
    require_distinct_names(sequence.name for sequence in sequences)
    preferred_last = sorted(sequences, key=lambda sequence: sequence.name.endswith("-FRCNN"))
    one_of_each = {scene_name(sequence.name): sequence for sequence in preferred_last}
    return [s for s in sequences if every_copy or one_of_each[scene_name(s.name)] is s]
