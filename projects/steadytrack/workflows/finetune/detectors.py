"""A checkpoint's detector with the user's classes."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import torch
from mmdet.models import YOLOX
from mmdet.registry import MODELS
from mmengine.config import ConfigDict

from steadytrack.errors import InputError
from steadytrack.formats.labelled.classes import plain_name
from steadytrack.mm.engine.checkpoints import read_checkpoint
from steadytrack.mm.engine.model_card import nested_dicts
from steadytrack.mm.inference.loading import build_model, describe_model
from steadytrack.runtimes.loading import resolve
from steadytrack.structures.model_info import ModelInfo
from steadytrack.workflows.finetune.data import Portion
from steadytrack.workflows.finetune.lookalikes import find_lookalikes


class StartingDetector(NamedTuple):
    """`info` describes `module`, a bare YOLOX.

    `new_classes` gives, for each class that it lacked, the one that this starts as, if any.
    """

    module: Any
    info: ModelInfo
    new_classes: dict[str, str | None]
    checkpoint: Path


def open_detector(
    model: str | None,
    checkpoint: str | None,
    classes: Sequence[str],
    training: Sequence[Portion] = (),
) -> StartingDetector:
    """Each of `classes` starts from what the checkpoint knows of the class of that name.

    A new class starts as the one that the detector takes its objects in `training` for.
    """
    model, checkpoint = resolve(model, checkpoint)
    if checkpoint is None:
        raise InputError(f"only a YOLOX with a --checkpoint can be fine-tuned, and not {model}")
    saved = read_checkpoint(checkpoint)
    info = describe_model(model, saved, checkpoint)
    config = ConfigDict(info.config.get("detector", {}))
    if not issubclass(MODELS.get(config.get("type", "")) or object, YOLOX):
        raise InputError(f"only a YOLOX can be fine-tuned, and not {model or checkpoint}")
    config.data_preprocessor.pop("batch_augments", None)
    for node in nested_dicts(config):
        node.pop("init_cfg", None)  # type: ignore[attr-defined]
    module, _ = build_model(replace(info, config=copy.deepcopy(config)), saved, checkpoint)

    known = [plain_name(name) for name in info.classes]
    names = dict(enumerate(map(plain_name, classes)))
    named = {label: known.index(name) for label, name in names.items() if name in known}
    alike = find_lookalikes(module, info.input_size, training, sorted(names.keys() - named))
    rows = [(named | alike).get(label) for label in names]
    for layer in module.bbox_head.multi_level_conv_cls:
        for parameter in (layer.weight, layer.bias):
            parameter.data = _rows(parameter.data, rows)
    config.bbox_head.num_classes = module.bbox_head.num_classes = len(classes)
    module.bbox_head.cls_out_channels = len(classes)
    new = {
        classes[label]: info.classes[alike[label]] if label in alike else None
        for label in names
        if label not in named
    }
    own = ModelInfo(info.input_size, tuple(classes), config=config)
    return StartingDetector(module, own, new, Path(checkpoint))


def _rows(layer: torch.Tensor, rows: Sequence[int | None]) -> torch.Tensor:
    """A class that is like no known one, whose row is None, starts as their mean."""
    return torch.stack([layer.mean(dim=0) if row is None else layer[row] for row in rows])
