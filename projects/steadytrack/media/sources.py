"""Turns what a user names into sources of frames. Nothing is opened until it is read."""

import os
import re
from pathlib import Path

from steadytrack.errors import InputError
from steadytrack.media.addresses import is_url
from steadytrack.media.camera import Camera
from steadytrack.media.folders import IMAGE_SUFFIXES, is_sequence, natural_order, visible_files
from steadytrack.media.frames import FrameFolder, Source, printable
from steadytrack.media.network import NetworkStream
from steadytrack.media.video import Video

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".3gp", ".3g2", ".f4v", ".mkv", ".webm", ".avi", ".flv", ".ogv"}
    | {".mpg", ".mpeg", ".vob", ".ts", ".mts", ".m2ts", ".m2t", ".wmv", ".asf", ".mxf", ".dav"}
    | {".264", ".h264", ".265", ".h265", ".hevc", ".m2v", ".mjpeg", ".mjpg", ".y4m", ".dv"}
)
_URL_WITHOUT_SCHEME = re.compile(r":.*@|(pass[a-z]*|pwd)=", re.IGNORECASE)


def open_source(name: str | int | Path, frame_rate: float | None = None) -> Source:
    """One video, frame folder, MOTChallenge sequence, stream URL or camera number.

    `frame_rate` times the frames of a source that has no clock of its own.
    """
    text = str(name)
    exists = os.path.exists(text)  # noqa: PTH110 - Path.exists raises on a long URL.
    if isinstance(name, int) or (isinstance(name, str) and text.isdecimal() and not exists):
        return Camera(int(text), frame_rate)
    if is_url(text) and not exists:
        # Two slashes may have become one on their way through a `Path`.
        return NetworkStream(re.sub(r"^([^:]+):/(?!/)", r"\1://", text), frame_rate)
    if not exists and _URL_WITHOUT_SCHEME.search(text):
        raise InputError("a source is no file or folder; a URL begins with rtsp:// or http://")
    if not exists:
        raise InputError(f"{printable(text)}: no such file or folder")
    return FrameFolder(text, frame_rate) if Path(text).is_dir() else Video(text, frame_rate)


def find_sources(name: str | Path, frame_rate: float | None = None) -> list[Source]:
    """The one source named or, for a folder, every video, frame folder and sequence under it."""
    if not os.path.isdir(name):  # noqa: PTH112 - Path.is_dir raises on a long URL.
        return [open_source(name, frame_rate)]
    sources = _sources_under(Path(name), frame_rate, set())
    if not sources:
        raise InputError(f"{name}: no videos or images in this folder")
    return sources


def _sources_under(folder: Path, frame_rate: float | None, above: set[Path]) -> list[Source]:
    if folder.resolve() in above:  # A link leads back up.
        return []
    try:
        if is_sequence(folder):
            return [FrameFolder(folder, frame_rate)]
        children = natural_order(path for path in folder.iterdir() if path.is_dir())
        videos = [path for path in visible_files(folder, VIDEO_SUFFIXES) if not path.is_dir()]
    except OSError:
        return [FrameFolder(folder, frame_rate)]  # Reading it will say what is wrong.
    sources: list[Source] = [Video(path, frame_rate) for path in videos]
    if visible_files(folder, IMAGE_SUFFIXES):
        sources.append(FrameFolder(folder, frame_rate))
    for child in children:
        if not child.name.startswith("."):
            sources += _sources_under(child, frame_rate, above | {folder.resolve()})
    return sources
