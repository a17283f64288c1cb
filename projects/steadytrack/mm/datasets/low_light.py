"""The night models as pipeline steps."""

from typing import Any

import numpy as np
from mmcv.transforms import BaseTransform
from mmdet.registry import TRANSFORMS
from mmdet.structures.bbox import autocast_box_type

from steadytrack.lowlight.night import NightModel
from steadytrack.lowlight.sensor import DarkSensor
from steadytrack.lowlight.street import lit_street

_DAYLIGHT_MEDIAN = 60  # out of 255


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
        rng = _seeded_generator()
        if rng.uniform() < self.prob:
            image = results["img"]
            results["img"] = self.model(image, rng, self.image_scale).astype(image.dtype)
        return results


@TRANSFORMS.register_module()
class DarkSensorAugment(BaseTransform):
    """Films the uint8 `img` with a random `DarkSensor`. Geometry is kept."""

    def transform(self, results: dict) -> dict:
        rng = _seeded_generator()
        results["img"] = DarkSensor.random(rng)(results["img"], rng)
        return results


@TRANSFORMS.register_module()
class AnyNightAugment(BaseTransform):
    """Shows the uint8 `img` in one of three kinds of night, unless it is dark already.

    Each argument is a chance; with what is left, the image stays as it is. Geometry is kept.

    Args:
        street: a street under lamps, by `lit_street`.
        dusk: a dim, grainy picture, by `NightModel` as at half of 1080p.
        unlit: a nearly black one, by a random `DarkSensor`.
    """

    def __init__(self, street: float = 0.3, dusk: float = 0.15, unlit: float = 0.25) -> None:
        self.thresholds = np.cumsum([street, dusk, unlit])

    @autocast_box_type()
    def transform(self, results: dict) -> dict:
        image, rng = results["img"], _seeded_generator()
        # Darkening a night picture would leave labels on nothing, and so teach ghosts.
        if np.median(image[::8, ::8]) < _DAYLIGHT_MEDIAN:
            return results
        is_street, is_dusk, is_unlit = rng.uniform() < self.thresholds
        if is_street:
            results["img"] = lit_street(image, rng, results["gt_bboxes"].numpy())
        elif is_dusk:
            results["img"] = NightModel()(image, rng, scale=0.5)
        elif is_unlit:
            results["img"] = DarkSensor.random(rng)(image, rng)
        return results


def _seeded_generator() -> np.random.Generator:
    # The global generator is the one that MMEngine seeds in each worker.
    return np.random.default_rng(np.random.randint(2**31))
