"""The guard against collapse: how well a detector finds the teacher's objects in unseen frames."""

from collections.abc import Sequence

import numpy as np

from steadytrack.evaluation.detection import detection_scores
from steadytrack.structures.box_table import BoxTable
from steadytrack.structures.detector import Detector
from steadytrack.structures.frames import Frame
from steadytrack.workflows.adapt.pseudo_labels import LabelledFrame


def agreement(detector: Detector, frames: Sequence[LabelledFrame]) -> float:
    """AP50 in per cent against the model-made labels, as the mean over the classes that they have.

    It is no measure of accuracy, since the labels share the first model's mistakes. But it falls if
    the student loses objects, and if it finds new ones where the teacher saw background.
    """
    numbers = np.unique(np.concatenate([frame.labels for frame in frames])) + 1
    labels, found = [], []
    for position, labelled in enumerate(frames, start=1):
        labels.append(BoxTable.of(position, -1, labelled.boxes, classes=labelled.labels + 1))
        labels += [BoxTable.of(position, -1, labelled.undecided, 0, number) for number in numbers]
        height, width = labelled.image.shape[:2]
        frame = Frame(labelled.image, position, 0.0, (width, height))
        boxes, scores, classes = detector.detect([frame], alone=True)[0]
        kept = np.isin(classes + 1, numbers) & np.isfinite(boxes).all(axis=1)
        found.append(BoxTable.of(position, -1, boxes[kept], scores[kept], classes[kept] + 1))
    return detection_scores(*map(BoxTable.concatenate, (labels, found))).get("AP50", 0.0)
