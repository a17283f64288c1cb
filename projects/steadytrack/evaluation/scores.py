"""HOTA, CLEAR and Identity scores, by MOTChallenge's rules."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np

from steadytrack.evaluation.hota import hota_sums
from steadytrack.evaluation.matching import (
    MATCH_IOU,
    UNMATCHED,
    Pairs,
    count_identity_matches,
    find_switches,
    match_for_clear,
    on_distractors,
    overlapping_pairs,
)
from steadytrack.formats.mot_files import DISTRACTORS
from steadytrack.structures.box_table import BoxTable

_DISTRACTORS = tuple(DISTRACTORS.values())
_MOT20_DISTRACTORS = (*_DISTRACTORS, 6)  # with non-motorised vehicles


def distractor_classes(sequence_name: str) -> tuple[int, ...]:
    """Label classes on which a track is neither right nor wrong."""
    return _MOT20_DISTRACTORS if sequence_name.startswith("MOT20") else _DISTRACTORS


@dataclass(frozen=True)
class Counts:
    """Sums that add up over sequences. The first three hold one for each IoU threshold of HOTA."""

    hota_matches: np.ndarray
    association_sum: np.ndarray
    overlap_sum: np.ndarray
    labels: int
    predictions: int
    clear_matches: int
    switches: int
    identity_matches: int

    @classmethod
    def total(cls, parts: Iterable["Counts"]) -> "Counts":
        parts = list(parts)
        sums: list[Any] = [sum(getattr(part, f.name) for part in parts) for f in fields(cls)]
        return cls(*sums)

    def scores(self) -> dict[str, float]:
        """HOTA, DetA, AssA, LocA, MOTA and IDF1 in per cent; IDSW, FP and FN as counts."""
        boxes = self.labels + self.predictions
        detection = self.hota_matches / np.maximum(boxes - self.hota_matches, 1)
        association = self.association_sum / np.maximum(self.hota_matches, 1)
        overlap = np.maximum(self.overlap_sum, 1e-10) / np.maximum(self.hota_matches, 1e-10)
        false_positives = self.predictions - self.clear_matches
        net_matches = self.clear_matches - false_positives - self.switches
        return {
            "HOTA": 100 * float(np.sqrt(detection * association).mean()),
            "DetA": 100 * float(detection.mean()),
            "AssA": 100 * float(association.mean()),
            "LocA": 100 * float(overlap.mean()),
            "MOTA": 100 * net_matches / max(self.labels, 1),
            "IDF1": 100 * 2 * self.identity_matches / max(boxes, 1),
            "IDSW": self.switches,
            "FP": false_positives,
            "FN": self.labels - self.clear_matches,
        }


class Matched(NamedTuple):
    """The scored boxes of one class in one sequence, and CLEAR's verdict on them.

    Attributes:
        matches: for each label, the row of its result or `UNMATCHED`.
        switches: the rows of the labels at which the track changes.
        pairs: the boxes that overlap at all.
    """

    labels: BoxTable
    results: BoxTable
    matches: np.ndarray
    switches: np.ndarray
    pairs: Pairs


def match_class(
    labels: BoxTable, results: BoxTable, distractors: tuple[int, ...], class_number: int
) -> Matched:
    """Both tables number their frames alike."""
    results = results[results.classes == class_number]
    results = results[~on_distractors(labels, results, distractors)]
    labels = labels[(labels.classes == class_number) & (labels.scores != 0)]
    pairs = overlapping_pairs(labels, results, least=np.finfo(float).eps.item())
    matches = match_for_clear(labels, results, pairs.at_least(MATCH_IOU))
    return Matched(labels, results, matches, find_switches(labels, results, matches), pairs)


def count(matched: Matched) -> Counts:
    labels, results = matched.labels, matched.results
    hota = hota_sums(labels, results, matched.pairs)
    return Counts(
        hota_matches=hota.matches,
        association_sum=hota.association,
        overlap_sum=hota.overlap,
        labels=len(labels),
        predictions=len(results),
        clear_matches=int((matched.matches != UNMATCHED).sum()),
        switches=len(matched.switches),
        identity_matches=count_identity_matches(labels, results, matched.pairs),
    )
