"""Turns what a user names into sources of frames."""

import re
from pathlib import Path

from steadytrack.errors import InputError
from steadytrack.media.folders import IMAGE_SUFFIXES, is_sequence, natural_order, visible_files
from steadytrack.media.frames import FrameFolder, Source
from steadytrack.media.video import Camera, Video

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".ts", ".mts", ".wmv"}
    | {".flv", ".3gp", ".ogv", ".h264"}
)


def open_source(name: str | int | Path) -> Source:
    """One video, frame folder, MOTChallenge sequence, stream URL or camera number."""
    path = Path(str(name))
    if isinstance(name, int) or (isinstance(name, str) and name.isdecimal() and not path.exists()):
        return Camera(int(name))
    if isinstance(name, str) and re.match(r"\w+://", name):
        return Video(name)
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    return FrameFolder(path) if path.is_dir() else Video(path)


def find_sources(name: str | Path, beside: Path | None = None) -> list[Source]:
    """The one source named or, for a folder, every video, frame folder and sequence under it.

    If there is other footage, that in the output folder `beside` is taken for an earlier run's.
    """
    sources = _sources_under(Path(name)) if Path(name).is_dir() else [open_source(name)]
    if not sources:
        raise InputError(f"{name}: no videos or images in this folder")
    if beside is None or beside.resolve() == Path(name).resolve():
        return sources
    return [
        s for s in sources if beside.resolve() not in Path(s.location).resolve().parents
    ] or sources


def _sources_under(folder: Path) -> list[Source]:
    if is_sequence(folder):
        return [FrameFolder(folder)]
    sources: list[Source] = [Video(path) for path in visible_files(folder, VIDEO_SUFFIXES)]
    if visible_files(folder, IMAGE_SUFFIXES):
        sources.append(FrameFolder(folder))
    for child in natural_order(folder.iterdir()):
        if child.is_dir() and not child.name.startswith("."):
            sources += _sources_under(child)
    return sources
