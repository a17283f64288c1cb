"""The models that are known by name, and where their COCO weights are."""

import os
from pathlib import Path

from steadytrack.errors import InputError
from steadytrack.runtimes.download import fetch

DEFAULT_MODEL = "yolox-nano"
HUGGING_FACE = "hf:"
WEB = ("http://", "https://")

_MEGVII = "https://github.com/Megvii-BaseDetection/YOLOX/releases/download/0.1.1rc0"
_OPENMMLAB = "https://download.openmmlab.com/mmdetection/v2.0/yolox"
_COCO_WEIGHTS = {
    "yolox-nano": "yolox_nano.pth",
    "yolox-tiny": "yolox_tiny_8x8_300e_coco/yolox_tiny_8x8_300e_coco_20211124_171234-b4047906.pth",
    "yolox-s": "yolox_s_8x8_300e_coco/yolox_s_8x8_300e_coco_20211121_095711-4592a793.pth",
    "yolox-x": "yolox_x_8x8_300e_coco/yolox_x_8x8_300e_coco_20211126_140254-1ef88d67.pth",
}
# OpenMMLab's files have their hashes in their names.
_MEGVII_SHA256 = {"yolox-nano": "cd28f55fbbc1829f99d9ac9b38a16d259a22889739c8728ea877610201feff7b"}
MODEL_NAMES = tuple(_COCO_WEIGHTS)


def config_name(model: str) -> str:
    return f"_base_/{model.replace('-', '_')}.py"


def coco_weights(model: str) -> Path:
    """The file in the data folder, such as `yolox_nano_coco.pth`, or else a checked download.

    `STEADYTRACK_MODEL_ZOO` names a mirror to download from.
    """
    data_folder = os.environ.get("STEADYTRACK_DATA") or "data"
    local = Path(data_folder, f"{model.replace('-', '_')}_coco.pth")
    if local.is_file():
        return local
    publisher = _MEGVII if model in _MEGVII_SHA256 else _OPENMMLAB
    url = f"{os.environ.get('STEADYTRACK_MODEL_ZOO') or publisher}/{_COCO_WEIGHTS[model]}"
    try:
        return fetch(url, _MEGVII_SHA256.get(model))
    except InputError as error:
        raise InputError(
            f"{error}; get it yourself, and save it as {local} or pass it with "
            f"--model {model} --checkpoint FILE"
        ) from None


def locate_checkpoint(location: str | Path) -> Path:
    """The local file for a path, a URL or a model's name."""
    if location in MODEL_NAMES:
        return coco_weights(str(location))
    if str(location).startswith(WEB):
        return fetch(str(location))
    if not Path(location).is_file():
        raise InputError(f"{location}: no such checkpoint")
    return Path(location)
