"""Filling the gaps of finished tracks and smoothing them, with the camera's motion taken out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


@dataclass(frozen=True)
class Refinement:
    """The settings of `refine_tracks`. Times are in frames of 1/30 s, lengths in box heights."""

    link_gap: float = 45.0  # longest gap between two tracks that may be joined; 0 joins none
    link_radius: float = 0.15  # how far either may miss the other when extended over the gap
    link_drift: float = 0.003  # more of the same for each frame of the gap
    link_growth: float = 0.2  # largest log ratio of their heights
    min_quality: float = 0.65  # lowest mean score of a track, relative to the sequence's
    doubt: float = 3.0  # score-frames taken from each track first, so that short ones go
    fill_gap: float = 45.0  # longest gap that is filled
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


def runs(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For runs of these lengths laid end to end: each element's run, and its place in that run."""
    run = np.repeat(np.arange(len(counts)), counts)
    return run, np.arange(len(run)) - (np.cumsum(counts) - counts)[run]


def smooth(
    rows: TrackRows, camera: Camera, step: float, refinement: Refinement
) -> tuple[TrackRows, np.ndarray]:
    """Fill and smooth rows that are sorted by track; frames are `step` thirtieths of a second.

    Also returns each row's (N, 2) centre as a still camera would have seen it.
    """
    gaps = np.diff(rows.frames, append=rows.frames[-1])
    continues = np.append(np.diff(rows.ids) == 0, False)
    continues &= (gaps - 1) * step <= refinement.fill_gap
    counts = np.where(continues, gaps, 1)
    source, offset = runs(counts)
    share = (offset / counts[source])[:, None]
    straight = (1 - share) * rows.boxes[source] + share * rows.boxes[source + (offset > 0)]
    trust = np.maximum(rows.scores, 0.01) ** 4
    weights = np.where(offset == 0, (trust / trust.mean())[source], 0.0)
    rows = rows.take(source)._replace(frames=rows.frames[source] + offset, boxes=straight)

    joined, centres = continues[source][:-1], rows.centres
    carried = np.zeros_like(centres)
    carried[1:] = np.cumsum(camera.shift(rows.frames[1:], centres[:-1]) * joined[:, None], axis=0)
    tension, stiffness = refinement.tension / step**2, refinement.stiffness / step**4
    still = _fit(centres - carried, weights, joined, tension, stiffness)
    log_sizes = _fit(np.log(rows.sizes), weights, joined, refinement.size_tension / step**2, 0.0)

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
