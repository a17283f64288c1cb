"""Filling the gaps of finished tracks and smoothing them, with the camera's motion taken out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .clock import FRAME_RATE


@dataclass(frozen=True)
class Refinement:
    """The settings of `refine_tracks`. Times are in frames of 1/30 s, lengths in box heights."""

    link_gap: float = 45.0  # longest gap between two tracks that motion may join; 0 joins none
    link_radius: float = 0.15  # how far either may miss the other when extended over the gap
    link_drift: float = 0.003  # more of the same for each frame of the gap
    link_growth: float = 0.2  # largest log ratio of their heights
    recovery_gap: float = 150.0  # longest gap between two that appearance may join
    min_quality: float = 0.55  # a score, relative to its class's mean, that counts for nothing
    doubt: float = 5.0  # frames' worth of quality above that which a track needs to be kept
    fill_gap: float = 60.0  # longest gap that is filled
    tension: float = 2.0  # penalty on a centre's speed
    stiffness: float = 100.0  # penalty on its acceleration
    size_tension: float = 8.0  # penalty on growth
    max_shift: float = 0.015  # how far smoothing may move an edge of a box of average score


class TrackRows(NamedTuple):
    """One row a box: (N,) frames and ids, (N, 4) boxes x1 y1 x2 y2, (N,) scores and labels."""

    frames: np.ndarray
    ids: np.ndarray
    boxes: np.ndarray
    scores: np.ndarray
    labels: np.ndarray

    def take(self, rows: np.ndarray) -> "TrackRows":
        return TrackRows(*(column[rows] for column in self))

    def by_track(self) -> "TrackRows":
        return self.take(np.lexsort((self.frames, self.ids)))

    @property
    def centres(self) -> np.ndarray:
        return (self.boxes[:, :2] + self.boxes[:, 2:]) / 2

    @property
    def sizes(self) -> np.ndarray:
        return self.boxes[:, 2:] - self.boxes[:, :2]


class Camera:
    """Looks up the motion of many frames at once. A frame with none has the identity."""

    def __init__(self, motions: Mapping[int, np.ndarray]) -> None:
        frames = sorted(motions)
        self._frames = np.array([*frames, -1])
        self._maps = np.array([*(motions[frame] for frame in frames), np.eye(2, 3)], np.float64)
        self._maps[~np.isfinite(self._maps).all(axis=(1, 2))] = np.eye(2, 3)

    def shift(self, frames: np.ndarray, points: np.ndarray) -> np.ndarray:
        """How far still (N, 2) points move in the image on the way into `frames`."""
        rows = np.searchsorted(self._frames[:-1], frames)
        maps = self._maps[np.where(self._frames[rows] == frames, rows, -1)]
        moved = maps[:, :, 0] * points[:, :1] + maps[:, :, 1] * points[:, 1:] + maps[:, :, 2]
        return moved - points


class Timeline:
    """The time of any frame, in thirtieths of a second.

    Attributes:
        step: the usual time from one frame to the next.
    """

    def __init__(self, timestamps: Mapping[int, float] | None, frame_rate: float) -> None:
        self._frames = np.array(sorted(timestamps or ()))
        self._times = np.empty(0)
        self.step = FRAME_RATE / frame_rate
        if timestamps and len(timestamps) > 1:
            times = FRAME_RATE * np.array([timestamps[frame] for frame in self._frames])
            # Frames that share a timestamp are spread over the time until the next one.
            times, firsts = np.unique(times, return_index=True)
            if len(times) > 1:
                self._frames, self._times = self._frames[firsts], times
                self.step = float(np.median(np.diff(times) / np.diff(self._frames)))

    def at(self, frames: np.ndarray) -> np.ndarray:
        if not len(self._times):
            return frames * self.step
        beyond = frames - np.clip(frames, self._frames[0], self._frames[-1])
        return np.interp(frames, self._frames, self._times) + beyond * self.step


def usual_spacing(rows: TrackRows, timeline: Timeline) -> float:
    """The usual time between a track's detections, of rows that are sorted by track."""
    intervals = np.diff(timeline.at(rows.frames))[np.diff(rows.ids) == 0]
    return float(np.median(intervals)) if len(intervals) else timeline.step


def runs(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For runs of these lengths laid end to end: each element's run, and its place in that run."""
    run = np.repeat(np.arange(len(counts)), counts)
    return run, np.arange(len(run)) - (np.cumsum(counts) - counts)[run]


def smooth(
    rows: TrackRows, camera: Camera, timeline: Timeline, refinement: Refinement
) -> tuple[TrackRows, np.ndarray]:
    """Fill and smooth rows that are sorted by track.

    Also returns each row's (N, 2) centre as a still camera would have seen it.
    """
    gaps = np.diff(rows.frames, append=rows.frames[-1])
    continues = np.append(np.diff(rows.ids) == 0, False)
    times, step, spacing = timeline.at(rows.frames), timeline.step, usual_spacing(rows, timeline)
    durations = np.diff(times, append=times[-1])
    continues &= (gaps == 1) | (durations - spacing <= refinement.fill_gap + 1e-3)
    counts = np.where(continues, gaps, 1)
    source, offset = runs(counts)
    elapsed = timeline.at(rows.frames[source] + offset) - times[source]
    share = (elapsed / np.maximum(durations[source], 1e-9))[:, None]
    straight = (1 - share) * rows.boxes[source] + share * rows.boxes[source + (offset > 0)]
    trust = np.maximum(rows.scores, 0.01) ** 4
    weights = np.where(offset == 0, (trust / trust.mean())[source], 0.0)
    rows = rows.take(source)._replace(frames=rows.frames[source] + offset, boxes=straight)

    joined, centres = continues[source][:-1], rows.centres
    carried = np.zeros_like(centres)
    carried[1:] = np.cumsum(camera.shift(rows.frames[1:], centres[:-1]) * joined[:, None], axis=0)
    tension, stiffness = refinement.tension / step**2, refinement.stiffness / step**4
    # A detection stands for the frames that the detector skipped, too.
    pull = weights * max(spacing / step, 1.0)
    still = _fit(centres - carried, pull, joined, tension, stiffness)
    log_sizes = _fit(np.log(rows.sizes), pull, joined, refinement.size_tension / step**2, 0.0)

    # Real jerks, such as a dancer's, survive because a confident box may move only so far.
    leeway = (refinement.max_shift / np.maximum(weights, 1e-9))[:, None]
    reach = leeway * rows.sizes[:, 1:]
    centres += (still + carried - centres).clip(-reach, reach)
    sizes = rows.sizes + (np.exp(log_sizes) - rows.sizes).clip(-2 * reach, 2 * reach)
    return rows._replace(boxes=np.hstack([centres - sizes / 2, centres + sizes / 2])), still


def _fit(
    values: np.ndarray, weights: np.ndarray, joined: np.ndarray, tension: float, stiffness: float
) -> np.ndarray:
    """Whittaker smoothing: weighted least squares, with penalties on differences of joined rows.

    The tension pulls each step towards its stretch's mean step, so steady motion is unchanged.
    """
    from scipy.linalg import solveh_banded  # Slow to import, and online tracking does without.

    starts = np.flatnonzero(np.append(True, ~joined))
    lengths = np.diff(starts, append=len(values))
    stretch, place = runs(lengths)
    slopes = (values[starts + lengths - 1] - values[starts]) / np.maximum(lengths - 1, 1)[:, None]
    trend = values[starts][stretch] + slopes[stretch] * place[:, None]

    first, second = (tension + 1e-6) * joined, stiffness * (joined[:-1] & joined[1:])
    bands = np.zeros((3, len(values)))
    bands[0] = weights + 1e-12 * stiffness
    bands[0, :-1] += first
    bands[0, 1:] += first
    bands[1, :-1] -= first
    bands[0, :-2] += second
    bands[0, 1:-1] += 4 * second
    bands[0, 2:] += second
    bands[1, :-2] -= 2 * second
    bands[1, 1:-1] -= 2 * second
    bands[2, :-2] = second
    return trend + solveh_banded(bands, (values - trend) * weights[:, None], lower=True)
