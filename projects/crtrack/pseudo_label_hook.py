"""Pictures of what the teacher is teaching."""

from typing import Any

import cv2
import numpy as np
from mmdet.registry import HOOKS
from mmengine.hooks import Hook
from mmengine.runner import Runner

from steadytrack.mm.engine.runner import unwrapped


@HOOKS.register_module()
class PseudoLabelVisualizationHook(Hook):
    """Every `interval` steps, sends a pseudo-labelled image to the visualiser's back ends."""

    def __init__(self, interval: int = 200) -> None:
        self.interval = interval

    def after_train_iter(self, runner: Runner, *args: Any, **kwargs: Any) -> None:
        if runner.rank != 0 or not self.every_n_train_iters(runner, self.interval):
            return
        model = unwrapped(runner.model)
        image, labels = model.last_pseudo_labelled
        pixels = np.ascontiguousarray(image.permute(1, 2, 0).float().cpu().numpy())
        # Stretching undoes any normalisation, and makes a night frame visible.
        picture = cv2.convertScaleAbs(cv2.normalize(pixels, pixels, 0, 255, cv2.NORM_MINMAX))
        if not model.student.data_preprocessor._channel_conversion:
            picture = cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)
        for left, top, right, bottom in labels.bboxes.int().tolist():
            cv2.rectangle(picture, (left, top), (right, bottom), (0, 255, 0), 2)
        runner.visualizer.add_image("pseudo_labels", picture, step=runner.iter + 1)
