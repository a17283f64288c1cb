"""The night model as a pipeline step."""

from typing import Any

import numpy as np
from mmcv.transforms import BaseTransform
from mmdet.registry import TRANSFORMS

from steadytrack.data.night import NightModel


@TRANSFORMS.register_module()
class LowLightAugment(BaseTransform):
    """Darkens `img` with the code of `steadytrack darken`. Geometry and data type are kept.

    Args:
        prob: the chance that an image is darkened.
        image_scale: the picture's size relative to 1080p, which scales blur and noise. By default
            it is judged from the image's area, so give it when the image is a crop.
        **ranges: `contrast`, `brightness`, `blur`, `gamma` and `noise`, as in `NightModel`.
    """

    def __init__(self, prob: float = 1.0, image_scale: float | None = None, **ranges: Any) -> None:
        self.prob, self.image_scale = prob, image_scale
        self.model = NightModel(**ranges)

    def transform(self, results: dict) -> dict:
        # Drawn from the global generator, which is the one that MMEngine seeds in each worker.
        rng = np.random.default_rng(np.random.randint(2**31))
        if rng.uniform() < self.prob:
            image = results["img"]
            results["img"] = self.model(image, rng, self.image_scale).astype(image.dtype)
        return results
