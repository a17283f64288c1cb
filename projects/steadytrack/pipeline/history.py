"""A video's tracks as they accumulate, online and with hindsight."""

import numpy as np

from steadytrack.association.offline import refine_tracks
from steadytrack.structures.box_table import BoxTable
from steadytrack.structures.frames import DEFAULT_FRAME_RATE
from steadytrack.structures.tracks import FrameTracks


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
