"""The benchmarks' footage at each level of light."""

import os
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from steadytrack.formats.finding import find_sequences
from steadytrack.formats.sequences import MOTSequence
from steadytrack.media.images import read_image, write_image
from steadytrack.media.video_writer import VideoWriter
from steadytrack.structures.box_table import BoxTable
from steadytrack.system.files import replacing
from steadytrack.workflows.darken import LEVELS, frame_rng

DATA = Path(os.environ.get("STEADYTRACK_DATA", "data"))
_AMBER = (0.5, 1.0, 1.05)  # on blue, green and red: the cast of the real night stills


class Clip(NamedTuple):
    """A video or a sequence folder, and its labels numbered from 1."""

    name: str
    path: Path
    labels: BoxTable


def clip(sequence: MOTSequence, split: str, light: str, seed: int = 0) -> Clip:
    """Part of a sequence by `day`, at `night`, under `amber` lamps or in `deep` night; kept."""
    positions = sequence.split(split)
    path = DATA / "clips" / f"{light}-{seed}" / split / sequence.name
    if light == "deep":
        published = DATA / "deep-night" / f"{sequence.name}.mp4"
        is_published = split == "val-half" and seed == 0 and published.exists()
        path = published if is_published else path.with_suffix(".mp4")
        if not path.exists():
            _write_deep_video(sequence, positions, seed, path)
    elif not (path / "seqinfo.ini").exists():
        _write_frames(sequence, positions, light, seed, path)
    return Clip(sequence.name, path, sequence.labels_at(positions))


def benchmark(light: str, seed: int = 0) -> list[Clip]:
    return [clip(scene, "val-half", light, seed) for scene in find_sequences(DATA / "MOT17")]


def darkened(sequence: MOTSequence, position: int, light: str, seed: int) -> np.ndarray:
    rng = frame_rng(seed, sequence.name, position)
    day = read_image(sequence.images[position])
    if light == "amber":
        return cv2.transform(LEVELS["night"](day, rng), np.diag(_AMBER))
    return LEVELS[light](day, rng)


def _write_deep_video(sequence: MOTSequence, positions: range, seed: int, path: Path) -> None:
    with replacing(path) as scratch, VideoWriter(scratch, sequence.frame_rate) as writer:
        for index, position in enumerate(positions):
            writer.write(darkened(sequence, position, "deep", seed), index / sequence.frame_rate)


def _write_frames(
    sequence: MOTSequence, positions: range, light: str, seed: int, path: Path
) -> None:
    (path / "img1").mkdir(parents=True, exist_ok=True)
    for position in positions:
        day = sequence.images[position]
        target = path / "img1" / day.name
        same = day if light == "day" else DATA / "night" / day.relative_to(DATA)
        if target.exists():
            continue
        if same.exists() and (light == "day" or (light, seed) == ("night", 0)):
            target.symlink_to(same.absolute())
        else:
            write_image(target, darkened(sequence, position, light, seed))
    (path / "seqinfo.ini").write_text(f"[Sequence]\nframeRate={sequence.frame_rate:g}\n")
