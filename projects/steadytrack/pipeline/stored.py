"""Tracking stored detections: no model and no video."""

import dataclasses
import os
from collections.abc import Iterator, Mapping

import numpy as np

from steadytrack.association import Settings, Tracker, load_preset
from steadytrack.association.offline import refine_tracks
from steadytrack.association.table import FRAME_RATE
from steadytrack.structures.box_table import BoxTable
from steadytrack.structures.tracks import Tracks


def track_detections(
    detections: BoxTable,
    preset: str | os.PathLike[str] | Settings = "default",
    *,
    camera_motion: Mapping[int, np.ndarray] | None = None,
    frame_rate: float = FRAME_RATE,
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
    tracker = Tracker(**dataclasses.asdict(settings))
    outputs = dict(_track_frames(tracker, detections, camera_motion or {}, frame_rate))
    frames = np.repeat(list(outputs), [len(tracks) for tracks in outputs.values()])
    ids, boxes, scores, classes, detection_index = (
        np.concatenate([getattr(tracks, field.name) for tracks in outputs.values()])
        for field in dataclasses.fields(Tracks)
    )
    rows = frames, ids, boxes, scores, classes
    if offline:
        rows = refine_tracks(
            *rows,
            detection_index=detection_index,
            camera_motion=camera_motion,
            frame_rate=frame_rate,
        )
    return BoxTable.of(*rows)


def _track_frames(
    tracker: Tracker, detections: BoxTable, motions: Mapping[int, np.ndarray], frame_rate: float
) -> Iterator[tuple[int, Tracks]]:
    occupied = np.unique(detections.frames).tolist()
    frame = min(occupied[0], 1)
    for target, occupied_rows in zip(occupied, detections.frame_slices(occupied), strict=True):
        while frame <= target:
            if not len(tracker.rows) and tracker.frame > tracker.settings.warmup_frames:
                frame = target  # Empty frames change nothing now, and there may be millions.
            rows = occupied_rows if frame == target else slice(0)
            tracks = tracker.update(
                detections.boxes[rows],
                detections.scores[rows],
                detections.classes[rows],
                camera_motion=motions.get(frame),
                timestamp=frame / frame_rate,
            )
            yield frame, tracks
            frame += 1
