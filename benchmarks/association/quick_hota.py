"""Compiled tracking and HOTA of a whole sequence, for searches that take thousands of trials.

Reported scores come from `steadytrack.evaluation`; `fit_presets.py` checks that the two agree.
"""

import numba
import numpy as np
from clips import last_frame, motion_at

from steadytrack.association import Settings
from steadytrack.association.clock import FRAME_RATE
from steadytrack.association.core.assignment import best_assignment
from steadytrack.association.core.boxes import corners, iou
from steadytrack.association.core.entry_points import track_frame
from steadytrack.association.core.records import REPORT, SCENE, TRACK
from steadytrack.evaluation.scores import distractor_classes
from steadytrack.workflows.tune import score_clips

THRESHOLDS = np.arange(0.05, 0.99, 0.05) - np.finfo(float).eps


class QuickClip:
    """A clip as flat arrays."""

    def __init__(self, clip, length=None):
        self.clip, labels = clip, clip.labels
        self.bounds = np.arange(1, (length or last_frame(clip)) + 2)
        ids = np.unique(labels.ids, return_inverse=True)[1]
        ids[(labels.classes != 1) | (labels.scores == 0)] = -1
        is_distractor = np.isin(labels.classes, distractor_classes(clip.name))
        self.truth = np.searchsorted(labels.frames, self.bounds), ids, labels.boxes, is_distractor
        self.inputs = (
            np.searchsorted(clip.detections.frames, self.bounds),
            clip.detections.boxes,
            clip.detections.scores,
            np.array([motion_at(clip, frame) for frame in self.bounds]),
            FRAME_RATE / clip.frame_rate,
        )

    def counts(self, settings):
        starts, report = track_all(settings.as_record(), *self.inputs)
        return hota_counts(*self.truth, starts, report["id"].copy(), report["box"].copy())

    def identities(self, settings):
        """The number of ids, and the per cent of the frames that show the longest."""
        report = track_all(settings.as_record(), *self.inputs)[1]
        lengths = np.unique(report["id"], return_counts=True)[1]
        return len(lengths), 100 * lengths.max(initial=0) / (len(self.bounds) - 1)

    def check_against_evaluation(self):
        quick, real = hota([self.counts(Settings())]), score_clips([self.clip], Settings())["HOTA"]
        assert abs(quick - real) < 0.05, (quick, real)


@numba.njit
def track_all(options, starts, boxes, scores, motions, step):
    tracks, scenes = np.empty(2000, TRACK), np.zeros(1, SCENE)
    report, shown = np.empty(3 * len(boxes) + len(tracks), REPORT), np.zeros(len(starts), np.int64)
    no_embeddings, no_labels = np.zeros((0, 0, 0), np.float32), np.zeros(0, np.int64)
    for frame in range(len(starts) - 1):
        rows = slice(starts[frame], starts[frame + 1])
        state = tracks, no_embeddings, report[shown[frame] :], scenes, options
        inputs = boxes[rows], scores[rows], no_labels, no_embeddings, motions[frame], step
        shown[frame + 1] = shown[frame] + track_frame(state + inputs)[1]
    return shown, report[: shown[-1]]


@numba.njit
def hota_counts(truth_starts, truth_ids, truth_boxes, is_distractor, starts, ids, boxes):
    """(3, 19): for each threshold the matches, the errors and the summed association scores.

    Rows are sorted by frame, and `starts` bound each frame. Truth with id -1 is not scored.
    """
    edge_starts = np.zeros(len(ids) + 1, np.int64)
    partners = np.empty(40 * len(ids) + 1000, np.int64)
    overlaps = np.empty(len(partners))
    gains = np.empty(len(partners))
    edge = 0
    for frame in range(len(starts) - 1):
        for row in range(starts[frame], starts[frame + 1]):
            box = corners(boxes[row])
            for truth in range(truth_starts[frame], truth_starts[frame + 1]):
                if truth_boxes[truth, 0] < box[2] and truth_boxes[truth, 2] > box[0]:
                    partners[edge], overlaps[edge] = truth, iou(box, corners(truth_boxes[truth]))
                    gains[edge] = overlaps[edge] if overlaps[edge] >= 0.5 else 0.0
                    edge += overlaps[edge] > 0.0
            edge_starts[row + 1] = edge
    chosen = best_assignment(edge_starts, partners, gains, len(truth_ids))

    truth_lengths, lengths = (
        np.zeros(truth_ids.max() + 1),
        np.zeros(ids.max() + 1 if len(ids) else 1),
    )
    for identity in truth_ids:
        truth_lengths[identity] += identity >= 0
    row_sums, truth_sums = np.zeros(len(ids)), np.zeros(len(truth_ids))
    for row in range(len(ids)):
        is_scored = chosen[row] < 0 or not is_distractor[partners[chosen[row]]]
        lengths[ids[row]] += is_scored
        for edge in range(edge_starts[row], edge_starts[row + 1]):
            overlaps[edge] *= is_scored and truth_ids[partners[edge]] >= 0
            row_sums[row] += overlaps[edge]
            truth_sums[partners[edge]] += overlaps[edge]
    shared = np.zeros((len(lengths), len(truth_lengths)))
    for row in range(len(ids)):
        for edge in range(edge_starts[row], edge_starts[row + 1]):
            if overlaps[edge] > 0.0:
                total = row_sums[row] + truth_sums[partners[edge]] - overlaps[edge]
                shared[ids[row], truth_ids[partners[edge]]] += overlaps[edge] / total
    for row in range(len(ids)):
        for edge in range(edge_starts[row], edge_starts[row + 1]):
            track, truth = ids[row], truth_ids[partners[edge]]
            union = lengths[track] + truth_lengths[truth] - shared[track, truth]
            gains[edge] = overlaps[edge] * shared[track, truth] / max(union, 1e-9)
    chosen = best_assignment(edge_starts, partners, gains, len(truth_ids))

    matches = np.zeros((len(lengths), len(truth_lengths), len(THRESHOLDS)), np.int32)
    for row in range(len(ids)):
        if chosen[row] >= 0:
            for level in range(len(THRESHOLDS)):
                is_match = overlaps[chosen[row]] >= THRESHOLDS[level]
                matches[ids[row], truth_ids[partners[chosen[row]]], level] += is_match
    counts = np.zeros((3, len(THRESHOLDS)))
    for track in range(len(lengths)):
        for truth in range(len(truth_lengths)):
            for level in range(len(THRESHOLDS) if matches[track, truth, 0] else 0):
                count = float(matches[track, truth, level])
                counts[0, level] += count
                counts[2, level] += count**2 / (lengths[track] + truth_lengths[truth] - count)
    total = lengths.sum() + truth_lengths.sum()
    for level in range(len(THRESHOLDS)):
        counts[1, level] = total - 2.0 * counts[0, level]
    return counts


def hota(counts):
    """HOTA in per cent of the sequences whose `hota_counts` are given."""
    matches, errors, association = np.sum(counts, axis=0)
    return 100.0 * float(np.sqrt(association / np.maximum(matches + errors, 1.0)).mean())
