"""Night copies of footage on disk."""

import itertools
import os
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from steadytrack.errors import InputError
from steadytrack.formats.sequences import require_distinct_names, scene_name
from steadytrack.lowlight.night import NightModel
from steadytrack.lowlight.sensor import DarkSensor
from steadytrack.media.folders import IMAGE_SUFFIXES, is_sequence, visible_files
from steadytrack.media.images import read_image, write_image
from steadytrack.media.sources import VIDEO_SUFFIXES, open_source
from steadytrack.media.video_writer import VideoWriter
from steadytrack.structures.frames import Frame
from steadytrack.system.claims import RECORDS, Claim
from steadytrack.system.files import replacing
from steadytrack.system.progress import with_progress
from steadytrack.system.threads import ordered_map, usable_cores

Darkening = Callable[[np.ndarray, np.random.Generator], np.ndarray]
LEVELS: dict[str, Darkening] = {"night": NightModel(), "deep": DarkSensor()}


def darken(source: Path, target: Path, level: str = "night", seed: int = 0) -> int:
    """Darken a video, or every image and video under a folder, and return the number of frames.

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
    return _darken_video(source, target, level, seed)


def frame_rng(seed: int, name: str, position: int) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(os.fsencode(scene_name(name))), position])


class _Image(NamedTuple):
    path: Path
    scene: str
    position: int


def _darken_video(source: Path, target: Path, level: str, seed: int) -> int:
    video, count = open_source(source), 0

    def darken_frame(frame: Frame) -> tuple[np.ndarray, float]:
        rng = frame_rng(seed, video.name, frame.index)
        return LEVELS[level](frame.image, rng), frame.timestamp

    darkened = ordered_map(darken_frame, video.frames(), usable_cores(), 2 * usable_cores())
    with replacing(target) as scratch, VideoWriter(scratch, video.frame_rate) as writer:
        for image, timestamp in with_progress(darkened, f"Darkening {video.name}", video.length):
            writer.write(image, timestamp)
            count += 1
    return count


def _darken_folder(source: Path, target: Path, level: str, seed: int) -> int:
    if target.resolve().is_relative_to(source.resolve()):
        raise InputError(f"{target} is inside {source}; choose a folder elsewhere")
    images, videos, other_files = _sort_files(source)
    if not images and not videos:
        raise InputError(f"{source}: no images or videos under this folder")

    def copy_of(path: Path) -> Path:
        copy = target / path.relative_to(source)
        return copy.with_suffix(".mp4") if path.suffix.lower() in VIDEO_SUFFIXES else copy

    def is_done(path: Path) -> bool:
        return copy_of(path).exists() and copy_of(path).stat().st_mtime >= path.stat().st_ctime

    def darken_image(image: _Image) -> None:
        if not is_done(image.path):
            rng = frame_rng(seed, image.scene, image.position)
            write_image(copy_of(image.path), LEVELS[level](read_image(image.path), rng))

    require_distinct_names(str(copy_of(video)) for video in videos)
    with _claim(target, [source, level, seed]):
        for path in itertools.filterfalse(is_done, other_files):
            with replacing(copy_of(path)) as scratch:
                shutil.copyfile(path, scratch)
        darkened = ordered_map(darken_image, images, usable_cores(), 2 * usable_cores())
        count = sum(1 for _ in with_progress(darkened, "Darkening", len(images))) if images else 0
        for video in itertools.filterfalse(is_done, videos):
            count += _darken_video(video, copy_of(video), level, seed)
    return count


def _sort_files(source: Path) -> tuple[list[_Image], list[Path], list[Path]]:
    """The images, the videos and the other files under a folder."""
    images: list[_Image] = []
    videos: list[Path] = []
    other_files: list[Path] = []
    for parent, _, names in os.walk(source, followlinks=True):
        folder = Path(parent)
        if RECORDS in folder.relative_to(source).parts:
            continue
        scene = (folder.parent if is_sequence(folder.parent) else folder).absolute().name
        pictures, films = (visible_files(folder, kind) for kind in (IMAGE_SUFFIXES, VIDEO_SUFFIXES))
        images += [_Image(path, scene, position) for position, path in enumerate(pictures)]
        videos += films
        other_files += {folder / name for name in names}.difference(pictures, films)
    return images, videos, other_files


@contextmanager
def _claim(target: Path, made_from: object) -> Iterator[None]:
    """Refuse a folder that holds anything but an earlier run on this source with these settings."""
    with Claim(target, "darken", [], made_from) as claim:
        if not claim.is_rerun and any(path.name != RECORDS for path in target.iterdir()):
            raise InputError(f"{target} holds other files; choose a new or empty folder")
        claim.begin()
        yield
