"""Joining finished tracks that are one object, by their motion and their appearance."""

from collections.abc import Mapping, Sequence

import numpy as np

from .core.life_cycle import CUT_SHIFT
from .matching import best_pairs
from .smoothing import Camera, Refinement, Timeline, TrackRows, runs, smooth

_VELOCITY_WINDOW = 15.0  # frames of 1/30 s at either end of a track
_UPRIGHT = np.array([1.0, 2.0])  # Things on the ground stray less up the image than across it.
_WALKING_SPEED = 0.03  # box heights a frame
_FEWEST_PAIRS = 3  # of tracks that are seen together, to learn how alike strangers look


def link(
    rows: TrackRows,
    camera: Camera,
    timeline: Timeline,
    embeddings: Mapping[int, Sequence[np.ndarray]],
    refinement: Refinement,
) -> TrackRows:
    """Give a track the id of the one that it continues. `rows` are sorted by track."""
    smoothed, still = smooth(rows, camera, timeline, refinement)
    ids, first, lengths = np.unique(smoothed.ids, return_index=True, return_counts=True)
    by_start = np.argsort(smoothed.frames[first], kind="stable")
    first, last = first[by_start], (first + lengths - 1)[by_start]
    starts, ends = smoothed.take(first), smoothed.take(last)

    longest = max(refinement.link_gap, refinement.recovery_gap if embeddings else 0.0)
    old, new, way = _candidates(ends, starts, camera, timeline, longest)
    gap = timeline.at(starts.frames[new]) - timeline.at(ends.frames[old])
    heights = ends.sizes[old, 1], starts.sizes[new, 1]
    height, growth = (heights[0] + heights[1]) / 2, np.log(heights[1] / heights[0])

    times = timeline.at(smoothed.frames)
    span = np.minimum(last - first, max(round(_VELOCITY_WINDOW / timeline.step), 1))
    misses = [
        np.linalg.norm((way - gap[:, None] * velocity) * _UPRIGHT, axis=1)
        for velocity in (
            _velocity(still, times, last - span, last)[old],
            _velocity(still, times, first, first + span)[new],
        )
    ]
    miss = (misses[0] + misses[1]) / 2 / height
    gains = 1.0 - 0.5 * (gap / refinement.link_gap) ** 2
    gains -= (miss / (refinement.link_radius + refinement.link_drift * gap)) ** 2
    gains -= (growth / refinement.link_growth) ** 2
    gains[gap > refinement.link_gap + timeline.step] = -1.0

    if embeddings:
        resemblance = _resemblance(starts, ends, embeddings, old, new)
        # Whoever looks the same need only be within walking distance.
        distance = np.linalg.norm(way, axis=1) / height / (0.5 + _WALKING_SPEED * gap)
        by_appearance = resemblance - 0.5 * (distance**2 + growth**2 + gap / longest)
        gains = np.maximum(gains + np.minimum(resemblance, 0.0), by_appearance)

    linked_ids = ids.copy()
    for pair in sorted(best_pairs(old, new, gains), key=new.__getitem__):  # so that chains resolve
        linked_ids[by_start[new[pair]]] = linked_ids[by_start[old[pair]]]
    return rows._replace(ids=linked_ids[np.searchsorted(ids, rows.ids)])


def _velocity(
    centres: np.ndarray, times: np.ndarray, first: np.ndarray, last: np.ndarray
) -> np.ndarray:
    # The time is padded, since a brief track's velocity is mostly noise.
    return (centres[last] - centres[first]) / (times[last] - times[first] + 2.0)[:, None]


def _candidates(
    ends: TrackRows, starts: TrackRows, camera: Camera, timeline: Timeline, longest: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pairs of an end and a start of its class soon after, and the (N, 2) way between them.

    The way leaves out the camera's motion. `starts` are sorted by frame.
    """
    deadlines = timeline.at(ends.frames + 1) + longest
    points, start_points = ends.centres, starts.centres
    waiting, frames = np.arange(len(points)), ends.frames + 1
    pairs = []
    while len(waiting):
        shifts = camera.shift(frames, points)
        points = points + shifts
        earliest = np.searchsorted(starts.frames, frames)
        which, place = runs(np.searchsorted(starts.frames, frames, side="right") - earliest)
        old, new = waiting[which], earliest[which] + place
        is_before_cut = np.abs(shifts).sum(axis=1) < CUT_SHIFT / 2
        fits = (ends.labels[old] == starts.labels[new]) & is_before_cut[which]
        pairs.append((old[fits], new[fits], (start_points[new] - points[which])[fits]))
        goes_on = is_before_cut & (frames < starts.frames[-1])
        goes_on &= timeline.at(frames + 1) <= deadlines[waiting]
        waiting, frames, points = waiting[goes_on], frames[goes_on] + 1, points[goes_on]
    old, new, way = (np.concatenate(column) for column in zip(*pairs, strict=True))
    return old, new, way


def _resemblance(
    starts: TrackRows,
    ends: TrackRows,
    embeddings: Mapping[int, Sequence[np.ndarray]],
    old: np.ndarray,
    new: np.ndarray,
) -> np.ndarray:
    """For each pair, from -1 for as alike as strangers to 1 for as alike as one object; else 0.

    The clip sets that scale: tracks that are seen together are strangers, and the two halves of a
    track are one object. So an embedder that the dark has blinded gets no say.
    """
    means, halves = {}, []
    for track, identity in enumerate(starts.ids.tolist()):
        samples = np.array([np.ravel(sample) for sample in embeddings.get(identity, ())])
        if len(samples):
            samples = _unit(samples)
            means[track] = _unit(samples.mean(axis=0))
        if len(samples) > 1:
            early, late = (_unit(half.mean(axis=0)) for half in np.array_split(samples, 2))
            halves.append(early @ late)

    def cosines(firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        pairs = zip(firsts.tolist(), seconds.tolist(), strict=True)
        return np.array(
            [means[a] @ means[b] if a in means and b in means else np.nan for a, b in pairs]
        )

    earlier = np.flatnonzero(starts.frames[1:] <= ends.frames[:-1])
    strangers = cosines(earlier, earlier + 1)
    strangers = strangers[np.isfinite(strangers)]
    if not halves:
        return np.zeros(len(old))
    same = float(np.median(halves))
    if len(strangers) >= _FEWEST_PAIRS:
        different, spread = np.median(strangers), np.std(strangers)
    else:
        different, spread = same - max(3 * (1 - same), 0.2), 0.0
    if same - different < max(2 * spread, 1e-3):
        return np.zeros(len(old))
    scaled = 2 * (cosines(old, new) - different) / (same - different) - 1
    return np.nan_to_num(scaled).clip(-1, 1)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
