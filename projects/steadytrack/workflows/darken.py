"""Night copies of footage on disk."""

import json
import os
import shutil
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from steadytrack.errors import InputError
from steadytrack.formats.sequences import scene_name
from steadytrack.lowlight.night import NightModel
from steadytrack.lowlight.sensor import DarkSensor
from steadytrack.media.folders import IMAGE_SUFFIXES, is_sequence, visible_files
from steadytrack.media.images import read_image, write_image
from steadytrack.media.sources import open_source
from steadytrack.media.video_writer import VideoWriter
from steadytrack.system.files import replacing
from steadytrack.system.progress import with_progress
from steadytrack.system.threads import usable_cores

Darkening = Callable[[np.ndarray, np.random.Generator], np.ndarray]
LEVELS: dict[str, Darkening] = {"night": NightModel(), "deep": DarkSensor()}

_RECEIPT = "darkened.json"


def darken(source: Path, target: Path, level: str = "night", seed: int = 0) -> int:
    """Darken a video, or every image under a folder, and return the number of frames.

    A frame's darkening depends on the seed, its scene and its position alone. A folder keeps its
    layout and its other files, and an interrupted run carries on where it stopped.
    """
    if seed < 0:
        raise InputError(f"the seed is {seed}; it cannot be negative")
    if not source.exists():
        raise InputError(f"{source}: no such file or folder")
    if source.is_dir():
        return _darken_folder(source, target, level, seed)
    if target.exists():
        raise InputError(f"{target} exists already; choose a new name")
    if target.suffix.lower() != ".mp4":
        raise InputError(f"{target}: a darkened video needs a name that ends in .mp4")
    video, count = open_source(source), 0
    with replacing(target) as scratch, VideoWriter(scratch, video.frame_rate) as writer:
        for frame in with_progress(video.frames(), "Darkening", video.length):
            dark = LEVELS[level](frame.image, frame_rng(seed, video.name, frame.index))
            writer.write(dark, frame.timestamp)
            count += 1
    return count


def frame_rng(seed: int, name: str, position: int) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(os.fsencode(scene_name(name))), position])


def _darken_folder(source: Path, target: Path, level: str, seed: int) -> int:
    if target.resolve().is_relative_to(source.resolve()):
        raise InputError(f"{target} is inside {source}; choose a folder elsewhere")
    jobs: list[tuple[Path, str, int]] = []
    other_files: list[Path] = []
    for parent, _, names in os.walk(source, followlinks=True):
        folder = Path(parent)
        scene = (folder.parent if is_sequence(folder.parent) else folder).absolute().name
        images = visible_files(folder, IMAGE_SUFFIXES)
        jobs += [(image, scene, position) for position, image in enumerate(images)]
        other_files += {folder / name for name in names if name != _RECEIPT} - set(images)
    if not jobs:
        raise InputError(f"{source}: no images under this folder")
    _claim(target, {"version": 1, "source": source.resolve().name, "level": level, "seed": seed})

    for path in other_files:
        if not (copy := target / path.relative_to(source)).exists():
            with replacing(copy) as scratch:
                shutil.copyfile(path, scratch)

    def darken_image(job: tuple[Path, str, int]) -> None:
        path, scene, position = job
        if not (copy := target / path.relative_to(source)).exists():
            write_image(copy, LEVELS[level](read_image(path), frame_rng(seed, scene, position)))

    pool = ThreadPoolExecutor(usable_cores())
    try:
        return sum(1 for _ in with_progress(pool.map(darken_image, jobs), "Darkening", len(jobs)))
    finally:
        pool.shutdown(cancel_futures=True)


def _claim(target: Path, settings: dict[str, object]) -> None:
    """Refuse a folder that holds anything but an earlier run with the same settings."""
    receipt, text = target / _RECEIPT, json.dumps(settings)
    target.mkdir(parents=True, exist_ok=True)
    if any(target.iterdir()) and not (receipt.is_file() and receipt.read_text() == text):
        raise InputError(f"{target} holds other files; choose a new or empty folder")
    receipt.write_text(text)
