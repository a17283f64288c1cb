"""The models that `--model` knows by name."""

import os

from steadytrack.errors import InputError

DEFAULT_MODEL = "yolox-tiny"
HUGGING_FACE = "hf:"

_ZOO = "https://download.openmmlab.com/mmdetection/v2.0/yolox"
_COCO_WEIGHTS = {
    "yolox-nano": None,
    "yolox-tiny": "yolox_tiny_8x8_300e_coco/yolox_tiny_8x8_300e_coco_20211124_171234-b4047906.pth",
    "yolox-s": "yolox_s_8x8_300e_coco/yolox_s_8x8_300e_coco_20211121_095711-4592a793.pth",
    "yolox-x": "yolox_x_8x8_300e_coco/yolox_x_8x8_300e_coco_20211126_140254-1ef88d67.pth",
}
MODEL_NAMES = tuple(_COCO_WEIGHTS)


def config_name(model: str) -> str:
    return f"_base_/{model.replace('-', '_')}.py"


def weights_url(model: str) -> str:
    """MMDetection's COCO weights; `STEADYTRACK_MODEL_ZOO` names a mirror of its YOLOX folder."""
    if _COCO_WEIGHTS[model] is None:
        raise InputError(f"MMDetection's model zoo has no {model}; pass weights with --checkpoint")
    return f"{os.environ.get('STEADYTRACK_MODEL_ZOO', _ZOO)}/{_COCO_WEIGHTS[model]}"
