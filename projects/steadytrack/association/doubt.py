"""Chooses the few detections of a frame whose appearance is worth the cost of embedding."""

import copy

import numpy as np

from steadytrack.structures.detections import Detections

from .matching import box_overlaps
from .tracker import Tracker

_SAVED_FRAMES = 8  # Quiet frames save up this many frames' allowance for a busy one.
_TOUCHING_IOU = 0.1
_HIDDEN_IOU = 0.4  # Beyond this, a crop shows two objects.
_STALE = 15.0  # frames of 1/30 s after which a track's embedding is renewed, if there is time

_RENEWAL, _CONTESTED, _PARTED, _NEW = 1, 2, 3, 4


class EmbeddingBudget:
    """Keeps one video to the tracker's `embeddings_per_frame`, on average."""

    def __init__(self, tracker: Tracker) -> None:
        self._tracker = tracker
        self._most = _SAVED_FRAMES * tracker.settings.embeddings_per_frame
        self._allowance = self._most
        self._touching_ids = np.empty(0, np.int64)

    def choose(
        self, detections: Detections, camera_motion: np.ndarray | None, timestamp: float | None
    ) -> np.ndarray:
        """The rows of `detections` to embed. Call it just before the tracker's `update`."""
        tracker = self._tracker
        is_read = detections.scores > tracker.lowest_embedding_score
        if not (self._most and is_read.any()):
            return np.flatnonzero(is_read)
        trial = copy.deepcopy(tracker)
        trial.update(*detections, None, camera_motion, timestamp)
        tracks = trial.rows[trial.rows["id"] > 0]
        doubt = self._doubt(tracks, trial.time)
        doubt[(tracks["detection"] < 0) | ~is_read[tracks["detection"]]] = 0

        self._allowance = min(self._allowance + tracker.settings.embeddings_per_frame, self._most)
        chosen = []
        for row in np.lexsort((tracks["last_embedded"], -doubt)):
            reserve = 0.0 if doubt[row] >= _PARTED else self._most / 2
            if doubt[row] and self._allowance >= 1 + reserve:
                chosen.append(tracks["detection"][row])
                self._allowance -= 1
        return np.array(chosen, np.int64)

    def _doubt(self, tracks: np.ndarray, time: float) -> np.ndarray:
        """How much each track needs a look, given what motion alone makes of this frame."""
        rows, others, overlaps = box_overlaps(tracks["box"], tracks["box"])
        is_recent = time - tracks["last_seen"] < self._tracker.settings.search_age
        overlaps *= (rows != others) & is_recent[others]
        overlap, visible_overlap = np.zeros((2, len(tracks)))
        np.maximum.at(overlap, rows, overlaps)
        np.maximum.at(visible_overlap, rows, overlaps * (tracks["detection"][others] >= 0))
        is_touching, is_clear = overlap > _TOUCHING_IOU, visible_overlap < _HIDDEN_IOU
        has_parted = np.isin(tracks["id"], self._touching_ids) & ~is_touching
        self._touching_ids = tracks["id"][is_touching]

        doubt = np.zeros(len(tracks), np.int64)
        doubt[~is_touching & (time - tracks["last_embedded"] > _STALE)] = _RENEWAL
        doubt[is_touching & is_clear] = _CONTESTED
        doubt[has_parted] = _PARTED
        # New and relinked tracks, and those that were missed in the last frame.
        before = self._tracker.rows
        is_followed = np.isin(tracks["id"], before["id"][before["detection"] >= 0])
        doubt[~is_followed | ~tracks["has_appearance"]] = _NEW
        return doubt
