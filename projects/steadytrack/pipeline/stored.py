"""Tracking stored detections: no model and no video."""

import dataclasses
import os
from collections.abc import Iterator, Mapping

import numpy as np

from steadytrack.association import Settings, Tracker, load_preset
from steadytrack.pipeline.frame_tracker import FrameTracker
from steadytrack.pipeline.history import online_table, refined_table
from steadytrack.structures.box_table import BoxTable
from steadytrack.structures.detections import Detections
from steadytrack.structures.frames import DEFAULT_FRAME_RATE
from steadytrack.structures.tracks import FrameTracks


def track_detections(
    detections: BoxTable,
    preset: str | os.PathLike[str] | Settings = "default",
    *,
    camera_motion: Mapping[int, np.ndarray] | None = None,
    frame_rate: float = DEFAULT_FRAME_RATE,
    offline: bool = False,
) -> BoxTable:
    """Track one sequence, up to its last frame with a detection.

    Args:
        detections: frames are numbered from 1, or from 0 if there is such a frame.
        preset: a preset's name or file, or the settings themselves.
        camera_motion: for each frame number, the (2, 3) map from the frame before.
        frame_rate: frames a second.
        offline: whether to refine the tracks with hindsight.
    """
    if not len(detections):
        return BoxTable.of()
    settings = preset if isinstance(preset, Settings) else load_preset(preset)
    tracker = FrameTracker(Tracker(**dataclasses.asdict(settings)))
    motions, history = camera_motion or {}, []
    for frame, found in _frames(detections, tracker.tracker):
        timestamp = (frame - 1) / frame_rate
        tracks, motion = tracker.update(found, timestamp, camera_motion=motions.get(frame))
        history.append(FrameTracks(frame - 1, timestamp, tracks, motion))
    return refined_table(history) if offline else online_table(history)


def _frames(table: BoxTable, tracker: Tracker) -> Iterator[tuple[int, Detections]]:
    """Each frame's number and detections, but for empty frames in which `tracker` is idle."""
    occupied, labels = np.unique(table.frames).tolist(), table.classes - 1
    frame = min(occupied[0], 1)
    for target, rows in zip(occupied, table.frame_slices(occupied), strict=True):
        while frame < target:
            if not len(tracker.rows) and tracker.frame > tracker.settings.warmup_frames:
                frame = target - 1  # There may be millions.
            yield frame, Detections.empty()
            frame += 1
        yield frame, Detections(table.boxes[rows], table.scores[rows], labels[rows])
        frame += 1
