"""Each labelled identity's life as stretches that were tracked or missed."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from steadytrack.evaluation.matching import UNMATCHED
from steadytrack.evaluation.scores import Matched

MAX_LANES = 100

Identity = tuple[int, int]  # class number, label id


class Stretch(NamedTuple):
    """Consecutive frames, both ends included, under one track or, if `track` is None, missed."""

    first: int
    last: int
    track: int | None
    is_switch: bool


Lanes = dict[Identity, list[Stretch]]


def lanes_of(by_class: Mapping[int, Matched]) -> Lanes:
    lanes: Lanes = defaultdict(list)
    for number, (labels, results, matches, switches, _) in by_class.items():
        if not len(labels):
            continue
        order = np.argsort(labels.ids, kind="stable")
        people, frames, found = labels.ids[order], labels.frames[order], matches[order] != UNMATCHED
        is_switch = np.isin(order, switches)
        ends = (np.diff(people) != 0) | (np.diff(frames) != 1) | np.diff(found) | is_switch[1:]
        firsts, lasts = np.flatnonzero(np.r_[True, ends]), np.flatnonzero(np.r_[ends, True])
        for first, last in zip(firsts, lasts, strict=True):
            track = int(results.ids[matches[order[first]]]) if found[first] else None
            stretch = Stretch(int(frames[first]), int(frames[last]), track, bool(is_switch[first]))
            lanes[number, int(people[first])].append(stretch)
    return dict(lanes)


def shown_identities(result_sets: Sequence[Lanes]) -> list[Identity]:
    """Up to `MAX_LANES` identities, in order of appearance.

    Of more, those with most switches are kept, and then those with most misses.
    """
    switches, misses = Counter[Identity](), Counter[Identity]()
    for lanes in result_sets:
        for identity, stretches in lanes.items():
            switches[identity] += sum(one.is_switch for one in stretches)
            misses[identity] += sum(s.last - s.first + 1 for s in stretches if s.track is None)
    worst = sorted(switches, key=lambda identity: (-switches[identity], -misses[identity]))
    return sorted(worst[:MAX_LANES], key=lambda one: (result_sets[0][one][0].first, one))
