"""One picture that compares the front end's settings on a short stretch."""

import itertools
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from steadytrack.errors import InputError
from steadytrack.lowlight.front_end import FrontEnd
from steadytrack.media.drawing import Annotator, caption
from steadytrack.media.frames import Source
from steadytrack.media.images import fitted_size, resize, write_image
from steadytrack.pipeline.results import TrackedFrame
from steadytrack.pipeline.video_tracker import VideoTracker
from steadytrack.structures.frames import Frame
from steadytrack.system.claims import Claim

_FRAMES = 30
_PANEL_BOUNDS, _COLUMNS = (640, 480), 3
_CAPTION_WIDTH = 520


def write_preview(tracker: VideoTracker, source: Source, start: float | None, folder: Path) -> Path:
    identity = None if source.is_live else source.identity
    with Claim.numbered(folder, f"{source.name}.preview", [".png"], identity) as claim:
        sheet, path = _preview(tracker, source, start), folder / f"{claim.title}.png"
        claim.begin()
        write_image(path, sheet)
    return path


def _preview(tracker: VideoTracker, source: Source, start: float | None) -> np.ndarray:
    """A BGR sheet of what the detector saw and found under each setting, with the flags for it.

    The stretch begins `start` seconds in; by default, in the middle of a recording.
    """
    if start is None:
        start = max((source.length or 0) - _FRAMES, 0) / 2 / source.frame_rate
    frames = list(itertools.islice(source.raw_frames(start), _FRAMES))
    if not frames:
        raise InputError(f"{source.name} has no frames after {start:g} s")
    panels = [
        _panel(list(tracker.stream(settings).update_all(frames)), settings, tracker.classes)
        for settings in _candidates(frames[0].fitted(tracker.size))
    ]
    rows = (panels[first : first + _COLUMNS] for first in range(0, len(panels), _COLUMNS))
    return np.vstack([np.hstack(row) for row in rows])


def _candidates(frame: Frame) -> list[bool | dict[str, Any]]:
    gain = FrontEnd().enhance(frame).treatment.gain
    return [
        True,
        False,
        dict(gain=round(2 * gain)),
        dict(temporal=False, smoothing=False, scale=1),
        dict(temporal=True, smoothing=True, scale=0.7),
        dict(temporal=True, smoothing=True, scale=0.4),
    ]


def _flags(settings: bool | dict[str, Any]) -> str:
    if isinstance(settings, bool):
        return "the defaults" if settings else "--front-end off"
    words = {k: ("off", "on")[v] if isinstance(v, bool) else v for k, v in settings.items()}
    return "--front-end " + " ".join(f"{name}={value}" for name, value in words.items())


def _panel(
    results: list[TrackedFrame], settings: bool | dict[str, Any], classes: tuple[str, ...]
) -> np.ndarray:
    last = results[-1]
    assert last.view is not None
    size = fitted_size(results[0].frame.source_size, _PANEL_BOUNDS)
    seen = replace(last.frame, image=resize(last.view.frame.image, size))
    picture = Annotator(classes).draw(seen, last.tracks)
    margins = 0, 4, 0, max(_CAPTION_WIDTH - size[0], 4)
    panel = cv2.copyMakeBorder(picture, *margins, cv2.BORDER_CONSTANT)
    tracked = np.mean([len(result.tracks.ids) for result in results])
    best = np.mean(
        [result.detections.scores.max(initial=0) for result in results if result.is_detected]
    )
    found = f"{tracked:.1f} tracked a frame, mean best score {best:.2f}"
    return caption(panel, [_flags(settings), found])
