"""A video's tracks as they accumulate, online and with hindsight."""

from collections import defaultdict

import numpy as np

from steadytrack.association.offline import refine_tracks
from steadytrack.structures.box_table import BoxTable
from steadytrack.structures.tracks import FrameTracks


def online_table(history: list[FrameTracks]) -> BoxTable:
    """Frames must be in order. They and the classes are numbered from 1."""
    if not history:
        return BoxTable.of()
    numbers = [frame.position + 1 for frame in history]
    frames = np.repeat(numbers, [len(frame.tracks) for frame in history])
    ids, boxes, scores, labels = (
        _column(history, name) for name in ("ids", "boxes", "scores", "labels")
    )
    return BoxTable.of(frames, ids, boxes, scores, labels + 1)


def refined_table(history: list[FrameTracks]) -> BoxTable:
    """The same with broken tracks linked, flickers dropped, gaps filled and paths smoothed."""
    table = online_table(history)
    if not len(table):
        return table
    motions = {f.position + 1: f.camera_motion for f in history if f.camera_motion is not None}
    embeddings = defaultdict(list)
    for frame in history:
        for identity, embedding in (frame.tracks.embeddings or {}).items():
            embeddings[identity].append(embedding)
    rows = refine_tracks(
        *(table.frames, table.ids, table.boxes, table.scores, table.classes),
        detection_index=_with_still_rows(table, _column(history, "detection_index")),
        camera_motion=motions,
        timestamps={frame.position + 1: frame.timestamp for frame in history},
        embeddings=embeddings,
    )
    return BoxTable.of(*rows)


def _column(history: list[FrameTracks], name: str) -> np.ndarray:
    return np.concatenate([getattr(frame.tracks, name) for frame in history])


def _with_still_rows(table: BoxTable, detection_index: np.ndarray) -> np.ndarray:
    """Count a box as seen where it was carried over a frame in which nothing had changed."""
    order = np.lexsort((table.frames, table.ids))
    ids, boxes, index = table.ids[order], table.boxes[order], detection_index[order]
    is_repeat = np.append(False, (ids[1:] == ids[:-1]) & (boxes[1:] == boxes[:-1]).all(axis=1))
    is_carried = is_repeat & (index < 0)
    original = np.maximum.accumulate(np.where(is_carried, 0, np.arange(len(order))))
    filled = np.empty_like(index)
    filled[order] = index[original]
    return filled
