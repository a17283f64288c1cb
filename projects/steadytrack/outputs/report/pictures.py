"""Frames of the footage, small enough to be carried in a page."""

import base64
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2

from steadytrack.errors import InputError
from steadytrack.evaluation.pairing import LabelledSequence
from steadytrack.formats.sequences import scene_name
from steadytrack.media.drawing import brightened
from steadytrack.media.frames import FrameFolder, Source
from steadytrack.media.sources import find_sources, open_source
from steadytrack.structures.frames import Frame

_BOUNDS = (960, 544)


class Picture(NamedTuple):
    """A JPEG as a data URL, and the size of the frame that it was made from."""

    url: str
    width: int
    height: int


def find_footage(sequences: Sequence[LabelledSequence], named: Path | None) -> dict[str, Source]:
    """By sequence name: what `named` holds under that name, or else the sequence's own frames."""
    if named is None:
        own = {one.name: one.folder and one.folder.footage for one in sequences}
        return {name: open_source(path) for name, path in own.items() if path}
    sources = find_sources(named)
    if len(sources) == len(sequences) == 1:
        return {sequences[0].name: sources[0]}
    by_scene = {scene_name(source.name): source for source in sources}
    scenes = {one.name: scene_name(one.name) for one in sequences}
    if not by_scene.keys() & scenes.values():
        raise InputError(f"{named}: no footage is named after a sequence ({sequences[0].name})")
    return {name: by_scene[scene] for name, scene in scenes.items() if scene in by_scene}


def read_pictures(source: Source, positions: Sequence[int]) -> list[Picture]:
    """The frames at these rising positions, from 0, brightened if they are dark."""
    pictures = [_picture(frame) for frame in _frames_at(source, positions)]
    if len(pictures) < len(positions):
        raise InputError(f"{source.location} ends before frame {positions[len(pictures)] + 1}")
    return pictures


def _frames_at(source: Source, positions: Sequence[int]) -> Iterator[Frame]:
    if isinstance(source, FrameFolder):
        for position in positions:
            yield from islice(source.frames(_BOUNDS, start=position / source.frame_rate), 1)
    else:
        # A video's frames need not be evenly spaced, so no time can be worked out to seek to.
        wanted = (frame for frame in source.frames(_BOUNDS) if frame.index in positions)
        yield from islice(wanted, len(positions))


def _picture(frame: Frame) -> Picture:
    _, jpeg = cv2.imencode(".jpg", brightened(frame.image), [cv2.IMWRITE_JPEG_QUALITY, 75])
    text = base64.b64encode(jpeg.tobytes()).decode()
    return Picture(f"data:image/jpeg;base64,{text}", *frame.source_size)
