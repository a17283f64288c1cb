"""A model's scores on some clips."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from footage import Clip

from steadytrack import Tracker, VideoTracker
from steadytrack.data.box_table import PEDESTRIAN, BoxTable
from steadytrack.evaluation.detection import detection_scores
from steadytrack.evaluation.scores import distractor_classes
from steadytrack.evaluation.summary import score_sequences
from steadytrack.inference.history import online_table

TRACKING = "HOTA", "DetA", "AssA", "MOTA", "IDF1"
DETECTION = "mAP", "AP50", "AP75", "AR"


def scores(
    tracker: VideoTracker, clips: Iterable[Clip], presets: Sequence[str] = ()
) -> dict[str, float]:
    """Online tracking scores and the detector's own, combined over the clips.

    Each of `presets` is given the same detections, and its scores are named like `PRESET HOTA`.
    """
    labels, people, found = {}, [], []
    tracks: dict[str, dict[str, BoxTable]] = defaultdict(dict)
    for number, one in enumerate(clips):
        others = {f"{preset} ": Tracker.from_preset(preset) for preset in presets}
        histories, first = defaultdict(list), number * 10**6
        for result in tracker.track(one.path):
            own = result.without_picture()
            histories[""].append(own)
            for prefix, other in others.items():
                theirs = other.update(*result.detections, timestamp=own.timestamp)
                histories[prefix].append(own._replace(tracks=theirs))
            boxes, confidence, _ = result.detections
            found.append(BoxTable.of(first + result.frame.index + 1, -1, boxes, confidence))
        for prefix, history in histories.items():
            tracks[prefix][one.name] = online_table(history)
        labels[one.name] = one.labels
        people.append(_people(one, first))
    detection = detection_scores(BoxTable.concatenate(people), BoxTable.concatenate(found))
    row = {name: detection[name] for name in DETECTION}
    for prefix, tables in tracks.items():
        combined = score_sequences(labels, tables).combined
        row |= {prefix + name: combined[name] for name in TRACKING}
    return {name: round(value, 2) for name, value in row.items()}


def _people(clip: Clip, first_frame: int) -> BoxTable:
    """Labels for detection, where distractors are ignore regions."""
    rows = clip.labels[np.isin(clip.labels.classes, (PEDESTRIAN, *distractor_classes(clip.name)))]
    counted = rows.scores * (rows.classes == PEDESTRIAN)
    classes = np.full(len(rows), PEDESTRIAN)
    return replace(rows, frames=first_frame + rows.frames, scores=counted, classes=classes)
