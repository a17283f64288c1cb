"""HOTA, CLEAR and Identity scores, by MOTChallenge's rules."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

import motrics
import numpy as np

from steadytrack.data.box_table import PEDESTRIAN, BoxTable
from steadytrack.evaluation.matching import (
    UNMATCHED,
    find_switches,
    match_for_clear,
    on_distractors,
)

# Person on a vehicle, static person, distractor, reflection; MOT20 adds non-motorised vehicle.
_DISTRACTORS = (2, 7, 8, 12)
_MOT20_DISTRACTORS = (*_DISTRACTORS, 6)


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


def count(
    labels: BoxTable,
    results: BoxTable,
    distractors: tuple[int, ...] = _DISTRACTORS,
    class_number: int = PEDESTRIAN,
) -> Counts:
    """Score one class of one sequence; both tables number their frames alike."""
    results = results[results.classes == class_number]
    results = results[~on_distractors(labels, results, distractors)]
    labels = labels[(labels.classes == class_number) & (labels.scores != 0)]
    frames = np.union1d(labels.frames, results.frames)
    outcome = motrics.evaluate(_by_frame(labels, frames), _by_frame(results, frames))
    matches = np.array(outcome.hota.hota_tp_alphas)
    clear = match_for_clear(labels, results)
    return Counts(
        hota_matches=matches,
        association_sum=matches * outcome.hota.assa_alphas,
        overlap_sum=matches * outcome.hota.loca_alphas,
        labels=len(labels),
        predictions=len(results),
        clear_matches=int((clear != UNMATCHED).sum()),
        switches=len(find_switches(labels, results, clear)),
        identity_matches=outcome.identity.idtp,
    )


def _by_frame(table: BoxTable, frames: np.ndarray) -> motrics.Frames:
    rows, ids = table.frame_slices(frames), table.ids.tolist()
    return motrics.Frames([ids[part] for part in rows], [table.boxes[part] for part in rows])
