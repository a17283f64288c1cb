"""HOTA's sums (Luiten et al., 2021), from the pairs of boxes that overlap.

No table of every person against every track is made, so memory follows the number of boxes.
"""

from typing import NamedTuple

import numpy as np

from steadytrack.evaluation.matching import Pairs, best_matching, id_pairs
from steadytrack.structures.box_table import BoxTable

_THRESHOLDS = np.arange(0.05, 0.99, 0.05) - np.finfo(float).eps


class HotaSums(NamedTuple):
    """For each of the 19 IoU thresholds: the matches, and their summed association and IoU."""

    matches: np.ndarray
    association: np.ndarray
    overlap: np.ndarray


def hota_sums(labels: BoxTable, results: BoxTable, pairs: Pairs) -> HotaSums:
    """`pairs` are all those that overlap at all."""
    people, tracks, link_of_pair = id_pairs(labels, results, pairs)
    # A link is a person and a track that meet somewhere. These are the boxes of both together.
    boxes_of_link = _box_counts(labels)[people] + _box_counts(results)[tracks]

    def per_link(chosen: np.ndarray | slice, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(link_of_pair[chosen], weights, minlength=len(people))

    rivalry = sum(
        np.bincount(rows, pairs.overlaps)[rows] for rows in (pairs.label_rows, pairs.result_rows)
    )
    likely_matches = per_link(slice(None), pairs.overlaps / (rivalry - pairs.overlaps))
    alignment = likely_matches / (boxes_of_link - likely_matches)
    matched = np.flatnonzero(best_matching(pairs, alignment[link_of_pair] * pairs.overlaps))

    sums = []
    for threshold in _THRESHOLDS:
        matched = matched[pairs.overlaps[matched] >= threshold]
        matches = per_link(matched)
        association = matches / (boxes_of_link - matches)
        sums.append((len(matched), matches @ association, pairs.overlaps[matched].sum()))
    return HotaSums(*np.array(sums).T)


def _box_counts(table: BoxTable) -> np.ndarray:
    return np.unique(table.ids, return_counts=True)[1]
