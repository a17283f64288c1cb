"""Algorithm 3: tracks from paired boxes, on the shared Kalman filter and track table."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from mmdet.registry import MODELS
from torch import Tensor

from consistencytrack.structures import Observations, Priors
from steadytrack.association import TrackTable, load_preset
from steadytrack.association.matching import box_overlaps, match_boxes
from steadytrack.structures.tracks import Tracks

PAPER_SETTINGS = {
    "min_score": 0.1,
    "high_score": 0.2,
    "birth_score": 0.6,
    "birth_iou": 0.7,
    "min_iou": 0.15,
    "low_score_iou": 0.5,
    "tentative_iou": 0.2,
    "smooth_boxes": False,
}
_SAME_OBJECT_IOU = 0.5


@MODELS.register_module()
class PairedBoxTracker:
    """Follows each track through the pair whose previous box lies on the track's last box.

    Attributes:
        boxes, scores: (D, 4) and (D,), the last frame's detections, whose rows
            `Tracks.detection_index` gives. A pair's box that a track took stands in the place of
            the detection of that object, or at the end if there is none.

    Args:
        first_frame_score: in the first frame, detections above it become tracks at once.
        **overrides: of `PAPER_SETTINGS`, or of the `bytetrack` preset beneath them.
    """

    def __init__(self, first_frame_score: float = 0.8, **overrides: Any) -> None:
        self.first_frame_score = first_frame_score
        self.table = TrackTable(load_preset("bytetrack", **{**PAPER_SETTINGS, **overrides}))
        self.reset()

    def reset(self) -> None:
        """Forget every track."""
        self.table.reset()
        self._motion: float | None = None
        self.boxes, self.scores = np.zeros((0, 4)), np.zeros(0)

    def priors(self) -> Priors:
        """Where the next frame's proposals should start."""
        return Priors(last_seen_boxes(self.table.rows), self._motion)

    def update(self, found: Observations, timestamp: float | None = None) -> Tracks:
        """Take a frame's findings, at `timestamp` seconds or 1/30 s on, and return its tracks."""
        self.table.begin(timestamp=timestamp)
        boxes, scores = as_array(found.boxes), as_array(found.scores)
        pairs, pair_scores = as_array(found.pairs), as_array(found.pair_scores)
        if self.table.frame == 1:
            self._start(boxes, scores, scores > self.first_frame_score, confirmed=True)
        else:
            self._associate(pairs, pair_scores, boxes, scores)
        tracks = self.table.finish()
        self.boxes, self.scores = boxes.copy(), scores.copy()
        self._enter_pairs(tracks.detection_index, pairs[1], pair_scores[1])
        return tracks

    def _enter_pairs(self, sources: np.ndarray, boxes: np.ndarray, scores: np.ndarray) -> None:
        """Give each pair among `sources` a row of the detections, and point `sources` at it.

        While a frame is matched, the pairs are numbered on from the last detection.
        """
        count = len(self.boxes)
        is_pair = sources >= count
        taken = sources[is_pair] - count
        unused = np.setdiff1d(np.arange(count), sources)
        seen_twice, twins = match_boxes(boxes[taken], self.boxes[unused], _SAME_OBJECT_IOU)
        rows = np.full(len(taken), -1)
        rows[seen_twice] = unused[twins]
        added = int(np.count_nonzero(rows < 0))
        rows[rows < 0] = count + np.arange(added)
        self.boxes = np.pad(self.boxes, ((0, added), (0, 0)))
        self.scores = np.pad(self.scores, (0, added))
        self.boxes[rows], self.scores[rows] = boxes[taken], scores[taken]
        sources[is_pair] = rows

    def _associate(
        self, pairs: np.ndarray, pair_scores: np.ndarray, boxes: np.ndarray, scores: np.ndarray
    ) -> None:
        settings, rows = self.table.settings, self.table.rows
        (previous, current), current_scores = pairs, pair_scores[1]
        last, predicted = rows["last_box"].copy(), rows["box"].copy()
        lost, tentative = rows["misses"] > 0, ~rows["confirmed"]
        active, in_time = ~lost & ~tentative, ~self.table.overdue()
        active, lost, tentative = active & in_time, lost & in_time, tentative & in_time
        first_pair = len(boxes)
        high_pairs = pair_scores.min(axis=0) > settings.high_score
        low_pairs = ~high_pairs & (pair_scores.min(axis=0) > settings.min_score)
        high_boxes = scores > settings.high_score

        tracks, taken = _claim(last, active, previous, high_pairs, settings.min_iou)
        self.table.observe(tracks, current[taken], current_scores[taken], first_pair + taken)
        if len(tracks):
            self._motion = _relative_change(last[tracks], current[taken])
        # The detection pair sees the same objects again.
        _claim(current[taken], np.ones(len(taken), bool), boxes, high_boxes, settings.min_iou)

        tracks, taken = _claim(predicted, lost, boxes, high_boxes, settings.min_iou)
        self.table.observe(tracks, boxes[taken], scores[taken], taken)
        tracks, taken = _claim(last, active, previous, low_pairs, settings.low_score_iou)
        self.table.observe(tracks, current[taken], current_scores[taken], first_pair + taken)
        tracks, taken = _claim(last, tentative, current, high_pairs, settings.tentative_iou)
        self.table.observe(tracks, current[taken], current_scores[taken], first_pair + taken)

        self._start(boxes, scores, high_boxes & (scores >= settings.birth_score))
        self._start(current, current_scores, high_pairs, first_pair)

    def _start(
        self,
        boxes: np.ndarray,
        scores: np.ndarray,
        wanted: np.ndarray,
        first_index: int = 0,
        confirmed: bool = False,
    ) -> None:
        rows = self.table.rows
        candidates, _, overlaps = box_overlaps(boxes, rows["last_box"][rows["detection"] >= 0])
        crowded = candidates[overlaps > self.table.settings.birth_iou]
        born = np.setdiff1d(np.flatnonzero(wanted), crowded)
        self.table.start(boxes[born], scores[born], indices=first_index + born, confirmed=confirmed)


def last_seen_boxes(rows: np.ndarray) -> Tensor:
    """The boxes (T, 4) of the tracks that were seen in the last frame, tentative ones included."""
    return torch.from_numpy(rows["last_box"][rows["misses"] == 0])


def as_array(values: Tensor) -> np.ndarray:
    return values.detach().cpu().double().numpy()


def _claim(
    first: np.ndarray,
    first_free: np.ndarray,
    second: np.ndarray,
    second_free: np.ndarray,
    min_iou: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Match the free boxes of two sets by IoU, mark the matches as taken, and return them."""
    rows, columns = np.flatnonzero(first_free), np.flatnonzero(second_free)
    matched_rows, matched_columns = match_boxes(first[rows], second[columns], min_iou)
    rows, columns = rows[matched_rows], columns[matched_columns]
    first_free[rows] = second_free[columns] = False
    return rows, columns


def _relative_change(before: np.ndarray, after: np.ndarray) -> float:
    """The mean of |change| / previous value over the centres and sides of boxes (N, 4)."""
    old, new = (
        np.hstack([(boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]])
        for boxes in (before, after)
    )
    return float((np.abs(new - old) / np.maximum(np.abs(old), 1.0)).mean())
