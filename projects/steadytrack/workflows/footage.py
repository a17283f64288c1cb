"""The footage that a command was given, less what our own runs have written among it."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from steadytrack.errors import InputError
from steadytrack.media.folders import is_sequence
from steadytrack.media.frames import Source
from steadytrack.media.sources import find_sources
from steadytrack.system.claims import written_in


class Placed(NamedTuple):
    """A source, and the part of the output folder that its files go to."""

    source: Source
    subfolder: Path


def gather_footage(names: Sequence[str], frame_rate: float | None = None) -> list[Placed]:
    """Each source once. Those under a folder keep their subfolders."""
    placed: dict[str, Placed] = {}
    for name in names:
        sources, root = find_sources(name, frame_rate=frame_rate), Path(name)
        if sources[0].is_live or not root.is_dir():
            placed.setdefault(sources[0].identity, Placed(sources[0], Path()))
            continue
        sources = _less_our_outputs(sources, root)
        if not sources:
            raise InputError(f"{name}: no videos or images in this folder but steadytrack's own")
        own_folder = Path(root.absolute().name if len(names) > 1 else "")
        for source in sources:
            placed.setdefault(source.identity, Placed(source, _subfolder(source, root, own_folder)))
    return list(placed.values())


def gather_recordings(names: Sequence[str]) -> list[Source]:
    """Footage to learn from, which is read more than once."""
    sources = [placed.source for placed in gather_footage(names)]
    for source in sources:
        if source.is_live:
            raise InputError(f"{source.name} is live; record some of it, and give the recording")
    return sources


def _subfolder(source: Source, root: Path, own_folder: Path) -> Path:
    path, root = Path(source.location).absolute(), root.absolute()
    # `eval` and the benchmarks' servers want a data set's results side by side.
    if path == root or (path.is_dir() and is_sequence(path)):
        return Path()
    return own_folder / path.parent.relative_to(root)


def _less_our_outputs(sources: list[Source], root: Path) -> list[Source]:
    written = cache(written_in)

    def is_ours(source: Source) -> bool:
        path = Path(source.location).absolute()
        parts = [part for part in (path, *path.parents) if root.absolute() in part.parents]
        return any(part.name in written(part.parent) for part in parts)

    return [source for source in sources if not is_ours(source)]
