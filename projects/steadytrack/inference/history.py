"""A video's tracks as they accumulate, online and with hindsight."""

from typing import NamedTuple

import numpy as np

from steadytrack.association import Tracks
from steadytrack.association.offline import refine_tracks
from steadytrack.data.box_table import BoxTable
from steadytrack.data.sequences import DEFAULT_FRAME_RATE


class FrameTracks(NamedTuple):
    """The tracks of the frame at `position`, from 0, and the (2, 3) camera motion into it."""

    position: int
    timestamp: float
    tracks: Tracks
    camera_motion: np.ndarray | None

    def as_table(self) -> BoxTable:
        tracks = self.tracks
        return BoxTable.of(
            self.position + 1, tracks.ids, tracks.boxes, tracks.scores, tracks.labels + 1
        )


def online_table(history: list[FrameTracks]) -> BoxTable:
    return BoxTable.concatenate(frame.as_table() for frame in history)


def refined_table(history: list[FrameTracks]) -> BoxTable:
    """The tracks of consecutive frames, with gaps filled and paths smoothed."""
    table = online_table(history)
    if not len(table):
        return table
    duration = history[-1].timestamp - history[0].timestamp
    motions = {f.position + 1: f.camera_motion for f in history if f.camera_motion is not None}
    rows = refine_tracks(
        *(table.frames, table.ids, table.boxes, table.scores, table.classes),
        detection_index=np.concatenate([frame.tracks.detection_index for frame in history]),
        camera_motion=motions,
        frame_rate=(len(history) - 1) / duration if duration > 0 else DEFAULT_FRAME_RATE,
    )
    return BoxTable.of(*rows)
