"""The student's training images: harder than what the teacher saw."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from mmcv.transforms import Compose
from mmdet.registry import DATASETS, TRANSFORMS
from mmdet.structures.bbox import HorizontalBoxes

from steadytrack.adaptation.pseudo_labels import LabelledFrame

WINDOW = (512, 352)
PASTES = 3
_LABELLED_SHARE = 0.5


class Examples:
    """Draws augmented windows from model-labelled frames, and from any labelled sequences."""

    def __init__(
        self, frames: Sequence[LabelledFrame], labelled: Sequence[Path], size: tuple[int, int]
    ) -> None:
        self._frames = frames
        smallest = np.min([frame.image.shape[1::-1] for frame in frames], axis=0)
        window = tuple(np.minimum(WINDOW, np.maximum(smallest // 32, 2) * 32).tolist())
        augment: list[dict[str, Any]] = [
            dict(type="RandomWindow", size=window, zoom=(0.6, 1.4)),
            dict(type="YOLOXHSVRandomAug", hue_delta=15, value_delta=5),
            dict(
                type="LowLightAugment",
                prob=0.5,
                image_scale=0.5,
                contrast=0.9,
                brightness=(0.7, 1.3),
                blur=(0.5, 2.5),
                gamma=1.0,
                noise=(0.005, 0.03),
            ),
            dict(type="PackDetInputs"),
        ]
        self._augment = Compose([TRANSFORMS.build(step) for step in augment])
        self._labelled = labelled and DATASETS.build(
            dict(
                type="MOTFrameDataset",
                data_root=[str(folder) for folder in labelled],
                min_visibility=0.1,
                pipeline=[
                    dict(type="LoadAnnotations"),
                    dict(type="LoadResizedImage", scale=size, cache_gb=1, keep_fractions=True),
                    dict(type="LowLightFrontEnd", stills=True),
                ],
            )
        )

    def draw(self) -> dict:
        if self._labelled and np.random.uniform() < _LABELLED_SHARE:
            return self._augment(self._labelled[np.random.randint(len(self._labelled))])
        image, people, undecided = self._any_frame()
        image = image.copy()
        for _ in range(np.random.randint(PASTES + 1) if len(people) else 0):
            people = np.vstack([people, _paste_beside(image, people, self._any_frame())])
        boxes = np.vstack([people, undecided]).astype(np.float32)
        return self._augment(
            dict(
                img=image,
                gt_bboxes=HorizontalBoxes(boxes),
                gt_bboxes_labels=np.zeros(len(boxes), np.int64),
                gt_ignore_flags=np.arange(len(boxes)) >= len(people),
            )
        )

    def _any_frame(self) -> LabelledFrame:
        return self._frames[np.random.randint(len(self._frames))]


def _paste_beside(image: np.ndarray, people: np.ndarray, donor: LabelledFrame) -> np.ndarray:
    """Stand one of the donor's people partly in front of one of `people`; return the new box.

    A teacher misses people who are half hidden, so only in this way does the student meet them.
    """
    nothing = np.empty((0, 4))
    if not len(donor.people):
        return nothing
    left, top, right, bottom = np.rint(donor.people[np.random.randint(len(donor.people))])
    if left < 0 or top < 0 or right > donor.image.shape[1] or bottom > donor.image.shape[0]:
        return nothing
    host = people[np.random.randint(len(people))]
    zoom = (host[3] - host[1]) * np.random.uniform(0.95, 1.3) / max(bottom - top, 1)
    width, height = round(zoom * (right - left)), round(zoom * (bottom - top))
    aside = np.random.choice([-1, 1]) * np.random.uniform(0.35, 1.0) * (host[2] - host[0])
    x = round((host[0] + host[2] - width) / 2 + aside)
    y = round(host[1] + np.random.uniform(-0.05, 0.1) * height)
    place = image[max(y, 0) : y + height, max(x, 0) : x + width]
    if not 0.4 < zoom < 1.8 or min(width, height) < 6 or place.shape[:2] != (height, width):
        return nothing
    person = donor.image[int(top) : int(bottom), int(left) : int(right)]
    # Fading towards the sides hides the box's own background, and the seam.
    across = np.clip(2.5 * (1 - np.abs(np.linspace(-1, 1, width))), 0, 1)
    down = np.clip(15 * (1 - np.abs(np.linspace(-1, 1, height))), 0, 1)
    share = np.outer(down, across).astype(np.float32)
    place[:] = cv2.blendLinear(cv2.resize(person, (width, height)), place, share, 1 - share)
    return np.array([[x, y, x + width, y + height]], float)
