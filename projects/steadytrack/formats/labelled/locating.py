"""Finds the pictures that a label file names, wherever its exporter put them."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from steadytrack.errors import InputError
from steadytrack.media.folders import visible_files
from steadytrack.media.sources import VIDEO_SUFFIXES
from steadytrack.media.unpacked import unpacked_frames
from steadytrack.media.video import Video

_SAMPLE = 50
_CVAT_FRAME = re.compile(r"frame_(\d+)")


def written_path(text: str) -> PurePosixPath:
    """A path as a label file gives it, from any system."""
    return PurePosixPath(text.strip().replace("\\", "/"))


def locate_pictures(
    names: Sequence[str], folders: Sequence[Path], labels: Path, footage: Path
) -> list[Path]:
    """The file for each of `names`.

    One folder and one way of shortening the names serve them all, since picture names repeat from
    folder to folder. Of equally good ones, the first is taken.

    Args:
        footage: a path without a suffix. CVAT exports no pictures unless it is asked to, so they
            may be in this folder, or be the frames of a video of this name.
    """
    written = [written_path(name).parts for name in names]
    sample = written[:: len(written) // _SAMPLE + 1]
    depth = max(map(len, written), default=0)
    ways = [(folder, kept) for kept in range(depth, 0, -1) for folder in (*folders, footage)]

    def hits(way: tuple[Path, int]) -> int:
        return sum(way[0].joinpath(*parts[-way[1] :]).is_file() for parts in sample)

    if not ways:
        return []
    folder, kept = best = max(ways, key=hits)
    if not hits(best) and (frames := _frames_of_video(names, footage)):
        return frames
    paths = [folder.joinpath(*parts[-kept:]) for parts in written]
    if missing := [path for path in paths if not path.is_file()]:
        raise InputError(
            f"{labels}: {len(missing)} of its {len(paths)} pictures are missing, "
            f"such as {missing[0]}"
        )
    return paths


def _frames_of_video(names: Sequence[str], footage: Path) -> list[Path]:
    """Empty unless the names are CVAT's for the frames of a video, and that video is there."""
    matches = [_CVAT_FRAME.fullmatch(written_path(name).stem) for name in names]
    videos = [v for v in visible_files(footage.parent, VIDEO_SUFFIXES) if v.stem == footage.name]
    # Where `track` wrote, the video is resized and has boxes on it.
    if not all(matches) or not videos or videos[0].with_suffix(".jsonl").exists():
        return []
    positions = [int(match[1]) for match in matches if match]
    first, last = min(positions), max(positions)
    frames = unpacked_frames(Video(videos[0]), range(first, last + 1))
    if len(frames) <= last - first:
        raise InputError(f"{videos[0]} ends before frame {last}, which has labels")
    return [frames[position - first] for position in positions]
