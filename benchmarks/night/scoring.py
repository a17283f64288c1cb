"""A model's scores on some clips."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from footage import Clip

from steadytrack import Tracker, VideoTracker
from steadytrack.evaluation.summary import score_detections, score_sequences
from steadytrack.pipeline.history import online_table
from steadytrack.structures.box_table import BoxTable

TRACKING = "HOTA", "DetA", "AssA", "MOTA", "IDF1"
DETECTION = "mAP", "AP50", "AP75", "AR"


def scores(
    tracker: VideoTracker, clips: Iterable[Clip], presets: Sequence[str] = ()
) -> dict[str, float]:
    """Online tracking scores and the detector's own, combined over the clips.

    The detector is scored on the frames that it ran on. Each of `presets` is given the same
    detections, which needs `every=1`, and its scores are named like `PRESET HOTA`.
    """
    labels, labels_seen, found = {}, {}, {}
    tracks: dict[str, dict[str, BoxTable]] = defaultdict(dict)
    for one in clips:
        others = {f"{preset} ": Tracker.from_preset(preset) for preset in presets}
        histories, detections = defaultdict(list), {}
        for result in tracker.track(one.path):
            own = result.without_picture()
            histories[""].append(own)
            for prefix, other in others.items():
                theirs = other.update(*result.detections, timestamp=own.timestamp)
                histories[prefix].append(own._replace(tracks=theirs))
            if result.is_detected:
                number, seen = result.index + 1, result.detections
                detections[number] = BoxTable.of(number, -1, seen.boxes, seen.scores)
        for prefix, history in histories.items():
            tracks[prefix][one.name] = online_table(history)
        labels[one.name], found[one.name] = one.labels, BoxTable.concatenate([*detections.values()])
        labels_seen[one.name] = one.labels[np.isin(one.labels.frames, [*detections])]
    detection = score_detections(labels_seen, found).combined
    row = {name: detection[name] for name in DETECTION}
    for prefix, tables in tracks.items():
        combined = score_sequences(labels, tables).combined
        row |= {prefix + name: combined[name] for name in TRACKING}
    return {name: round(value, 2) for name, value in row.items()}
