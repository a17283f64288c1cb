"""The guard against collapse: how well a detector finds the teacher's people in unseen frames."""

from collections.abc import Sequence

import numpy as np

from steadytrack.evaluation.detection import detection_scores
from steadytrack.structures.box_table import BoxTable
from steadytrack.structures.detector import Detector
from steadytrack.structures.frames import Frame
from steadytrack.workflows.adapt.pseudo_labels import LabelledFrame


def agreement(detector: Detector, frames: Sequence[LabelledFrame]) -> float:
    """AP50 in per cent against the model-made labels.

    It is no measure of accuracy, since the labels share the first model's mistakes. But it falls if
    the student loses people, and if it finds new ones where the teacher saw background.
    """
    person, labels, found = detector.info.classes.index("person"), [], []
    for number, (image, people, _, undecided) in enumerate(frames, start=1):
        labels.append(BoxTable.of(number, -1, people))
        labels.append(BoxTable.of(number, -1, undecided, scores=0))
        frame = Frame(image, number, 0.0, (image.shape[1], image.shape[0]))
        boxes, scores, classes = detector.detect([frame], alone=True)[0]
        kept = (classes == person) & np.isfinite(boxes).all(axis=1)
        found.append(BoxTable.of(number, -1, boxes[kept], scores[kept]))
    return detection_scores(*map(BoxTable.concatenate, (labels, found))).get("AP50", 0.0)
