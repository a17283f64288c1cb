"""Turns a stretch's detections into labels, by what tracking makes of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from steadytrack.association import Tracker
from steadytrack.association.matching import overlap_matrix
from steadytrack.pipeline.frame_tracker import FrameTracker
from steadytrack.pipeline.history import refined_table
from steadytrack.structures.box_table import BoxTable
from steadytrack.structures.detections import Detections
from steadytrack.structures.frames import Frame
from steadytrack.structures.tracks import FrameTracks

# Tracks are judged afterwards, so it costs little to start many.
_EAGER_TRACKER: dict = dict(min_evidence=0, birth_score=0.4, high_score=0.25)
_MATCH_IOU = 0.5
_SHORTEST_TRACK, _LONGEST_GAP = 0.4, 0.8  # seconds
# Shares of the teacher's own strong score, so that a teacher that is never sure can still start.
_TRUSTED, _DOUBTFUL = 0.45, 0.2
# What stands still may be a post, and what lies flat an animal; these need a plain high score.
_SURE_SCORE = 0.45
_LEAST_TRAVEL = 0.5  # of its own height, against the scene
_WIDEST = 0.9  # width over height


class LabelledFrame(NamedTuple):
    """Model-labelled boxes, (N, 4) in the pixels of `image`, and regions left undecided.

    Attributes:
        labels: (N,) the detector's class of each of `boxes`.
        ids: (N,) the track of each, within its stretch.
    """

    image: np.ndarray
    boxes: np.ndarray
    labels: np.ndarray
    ids: np.ndarray
    undecided: np.ndarray


def label_stretch(
    frames: Sequence[Frame], found: Sequence[Detections], tracked: Sequence[int], person: int | None
) -> list[LabelledFrame]:
    """Labels for the classes `tracked`. `person` is the label of people, if the detector has one.

    Weak boxes on a trusted track are objects, and its short gaps are filled. Boxes off such tracks
    are undecided, or background if they are very weak or better explained by another class.
    """
    wanted = [one.select(np.isin(one.labels, tracked)) for one in found]
    others = [one.select(~np.isin(one.labels, tracked)) for one in found]
    tracker, history = FrameTracker(Tracker(**_EAGER_TRACKER)), []
    for position, (frame, seen) in enumerate(zip(frames, wanted, strict=True)):
        tracks, motion = tracker.update(seen, frame.timestamp, frame.image, frame.scale)
        history.append(FrameTracks(position, frame.timestamp, tracks, motion))
    table = refined_table(history)
    scores = np.concatenate([one.scores for one in wanted])
    strong = float((scores**5).sum() / ((scores**4).sum() + 1e-12))
    is_object, is_other = _judge_tracks(table, history, wanted, others, strong, person)

    labelled = []
    slices = table.frame_slices(range(1, len(frames) + 1))
    for frame, rows, seen in zip(frames, slices, wanted, strict=True):
        boxes = table.boxes[rows]
        loose = seen.boxes[seen.scores > _DOUBTFUL * strong]
        loose = loose[overlap_matrix(loose, boxes).max(axis=1, initial=0) < _MATCH_IOU]
        undecided = np.vstack([boxes[~is_object[rows] & ~is_other[rows]], loose])
        scale, taken = np.tile(frame.scale, 2), table[rows][is_object[rows]]
        objects = taken.boxes * scale, taken.classes - 1, taken.ids
        labelled.append(LabelledFrame(frame.image, *objects, undecided * scale))
    return labelled


def _judge_tracks(
    table: BoxTable,
    history: list[FrameTracks],
    wanted: list[Detections],
    others: list[Detections],
    strong: float,
    person: int | None,
) -> tuple[np.ndarray, np.ndarray]:
    """For each row, whether it is an object of its class, and whether it is some other thing."""
    support, rivalry = _best_scores(table, wanted), _best_scores(table, others)
    times = np.array([frame.timestamp for frame in history])[table.frames - 1]
    is_object, is_other = np.zeros((2, len(table)), bool)
    for identity in np.unique(table.ids):
        rows = np.flatnonzero(table.ids == identity)
        seen_at = times[rows][support[rows] > 0]
        is_other[rows] = rivalry[rows].sum() > support[rows].sum()
        if is_other[rows[0]] or not len(seen_at) or np.ptp(seen_at) < _SHORTEST_TRACK:
            continue
        peak = np.percentile(support[rows], 80)
        if peak < _TRUSTED * strong:
            continue
        if peak >= _SURE_SCORE or _travels(table[rows], history, person):
            from_seen = np.abs(times[rows, None] - seen_at).min(axis=1)
            is_object[rows] = from_seen <= _LONGEST_GAP / 2
    return is_object, is_other


def _best_scores(table: BoxTable, found: list[Detections]) -> np.ndarray:
    """The highest score among the detections on each row's box; 0 if there is none."""
    slices = table.frame_slices(range(1, len(found) + 1))
    matched = (
        (overlap_matrix(table.boxes[rows], one.boxes) > _MATCH_IOU) * one.scores
        for rows, one in zip(slices, found, strict=True)
    )
    return np.concatenate([scores.max(axis=1, initial=0) for scores in matched])


def _travels(track: BoxTable, history: list[FrameTracks], person: int | None) -> bool:
    """Whether it gets somewhere once the camera's motion is taken out, upright if a person."""
    width, height = np.median(track.boxes[:, 2:] - track.boxes[:, :2], axis=0)
    centres = (track.boxes[:, :2] + track.boxes[:, 2:]) / 2
    steps = np.zeros_like(centres)
    for row, frame in enumerate(track.frames[1:], start=1):
        motion = history[frame - 1].camera_motion
        assert motion is not None
        steps[row] = centres[row] - motion @ (*centres[row - 1], 1)
    travel = np.ptp(steps.cumsum(axis=0), axis=0).max()
    lies_flat = track.classes[-1] - 1 == person and width >= _WIDEST * height
    return bool(not lies_flat and travel > _LEAST_TRAVEL * height)
