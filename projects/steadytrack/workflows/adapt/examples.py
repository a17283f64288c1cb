"""The student's training images: harder than what the teacher saw."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from mmcv.transforms import Compose
from mmdet.registry import DATASETS, TRANSFORMS
from mmdet.structures.bbox import HorizontalBoxes
from mmengine.config import Config

from steadytrack.system.shipped import find_config
from steadytrack.workflows.adapt.pseudo_labels import LabelledFrame

_LABELLED_SHARE = 0.5


class Examples:
    """Draws augmented windows from model-labelled frames, and from any labelled sequences."""

    def __init__(
        self, frames: Sequence[LabelledFrame], labelled: Sequence[Path], size: tuple[int, int]
    ) -> None:
        self._frames = frames
        smallest = np.min([frame.image.shape[1::-1] for frame in frames], axis=0)
        augment = Config.fromfile(find_config("_base_/harder_view.py")).harder_view
        window = np.minimum(augment[0]["size"], np.maximum(smallest // 32, 2) * 32)
        augment[0]["size"] = tuple(window.tolist())
        augment.append(dict(type="PackDetInputs"))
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

    def __len__(self) -> int:
        return len(self._frames) + len(self._labelled)

    def draw(self) -> dict:
        if self._labelled and np.random.uniform() < _LABELLED_SHARE:
            return self._augment(self._labelled[np.random.randint(len(self._labelled))])
        image, people, _, undecided = self._frames[np.random.randint(len(self._frames))]
        boxes = np.vstack([people, undecided]).astype(np.float32)
        return self._augment(
            dict(
                img=image,
                gt_bboxes=HorizontalBoxes(boxes),
                gt_bboxes_labels=np.zeros(len(boxes), np.int64),
                gt_ignore_flags=np.arange(len(boxes)) >= len(people),
            )
        )
