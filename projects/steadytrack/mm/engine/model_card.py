"""A `ModelInfo` from a config, and the card: the plain data in which a checkpoint carries it."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from mmdet.registry import MODELS, TASK_UTILS
from mmengine.config import Config

from steadytrack.association import load_preset
from steadytrack.errors import InputError
from steadytrack.runtimes.classes import assumed_classes
from steadytrack.structures.model_info import DEFAULT_INPUT_SIZE, ModelInfo, require_known_version
from steadytrack.system.shipped import find_config

FORMAT_VERSION = 1
META_KEY = "steadytrack"

# Steps of a test pipeline that tracking has its own form of, or that only stand in for the night.
_USUAL_STEPS = ("Load", "Pack", "Pad", "TransformBroadcaster", "FitTo", "LowLight", "DarkSensor")

# MMEngine's registry calls any dotted name, so a carried config may name only these and our own.
_UPSTREAM_TYPES = frozenset(
    """
    YOLOX CSPDarknet YOLOXPAFPN YOLOXHead SimOTAAssigner
    RTMDet CSPNeXt CSPNeXtPAFPN RTMDetSepBNHead DynamicSoftLabelAssigner MlvlPointGenerator
    RetinaNet RetinaHead PseudoSampler
    FasterRCNN ResNet FPN RPNHead AnchorGenerator StandardRoIHead SingleRoIExtractor RoIAlign
    Shared2FCBBoxHead MaxIoUAssigner RandomSampler DeltaXYWHBBoxCoder DistancePointBBoxCoder
    ByteTrack OCSORT DeepSORT ByteTracker OCSORTTracker SORTTracker KalmanFilter SoftTeacher
    DetDataPreprocessor TrackDataPreprocessor MultiBranchDataPreprocessor BatchSyncRandomResize
    CrossEntropyLoss FocalLoss QualityFocalLoss IoULoss GIoULoss L1Loss SmoothL1Loss BboxOverlaps2D
    BN SyncBN GN LN Swish SiLU ReLU LeakyReLU GELU nms
    """.split()  # noqa: SIM905
)


def info_of_config(config: Config) -> ModelInfo:
    """The tracker's arguments are known only once the model is built."""
    dataset = (config.get("test_dataloader") or {}).get("dataset", {})
    pipelines = [node["pipeline"] for node in nested_dicts(dataset) if "pipeline" in node]
    steps = [step for step in nested_dicts(_plain(pipelines)) if "type" in step]
    model = _plain(config.model)
    _inline_preset_file(model)
    other_step = next(filter(None, map(_unusual, steps)), "")
    return ModelInfo(_input_size(steps), _class_names(config), config=model, other_step=other_step)


def info_of_checkpoint(checkpoint: dict, name: str) -> ModelInfo:
    card = checkpoint["meta"].get(META_KEY)
    if card is None:
        raise InputError(f"{name} does not say which model it is for; name one with --model")
    try:
        require_known_version(card["version"], FORMAT_VERSION, name)
        info = ModelInfo.checked(card["input_size"], card["classes"], config=card["model"])
    except InputError:
        raise
    except (KeyError, TypeError, ValueError):
        raise InputError(
            f"{name}: the description of its model is damaged; name the model with --model"
        ) from None
    _refuse_unlisted(info.config, name)
    return replace(info, other_step=str(card.get("other_step", "")))


def as_meta(info: ModelInfo) -> dict[str, Any]:
    """What to add to a checkpoint's `meta`. It holds no path of this machine."""
    model = _plain(info.config, without=("init_cfg", "_scope_"))
    for node in nested_dicts(model):
        for key, value in node.items():
            if isinstance(value, str) and Path(value).is_absolute():
                node[key] = f".../{Path(value).name}"
    card = dict(version=FORMAT_VERSION, model=model, other_step=info.other_step)
    return {META_KEY: dict(card, input_size=info.input_size, classes=info.classes)}


def _input_size(steps: list[dict]) -> tuple[int, int]:
    scale = next((step["scale"] for step in steps if step.get("scale")), DEFAULT_INPUT_SIZE)
    # It is one side, a width and a height, or the range of a random size.
    width, height = np.broadcast_to(scale, 2) if np.ndim(scale) < 2 else np.max(scale, 0)
    return int(width), int(height)


def _unusual(step: dict) -> str:
    kind = step["type"].rpartition(".")[2]
    if kind in ("Resize", "RandomResize", "FixScaleResize"):
        return "" if step.get("keep_ratio") else f"{kind} with keep_ratio=False"
    return "" if kind.startswith(_USUAL_STEPS) else kind


def _inline_preset_file(model: dict) -> None:
    """A preset's file stays behind when the model is passed on, so its settings go instead."""
    tracker = model.get("tracker") or {}
    if Path(tracker.get("preset") or "").is_file():
        model["tracker"] = asdict(load_preset(tracker["preset"])) | tracker | {"preset": "default"}


def _class_names(config: Config) -> tuple[str, ...]:
    count = next((n["num_classes"] for n in nested_dicts(config.model) if "num_classes" in n), 1)
    loaders = [config.get("test_dataloader"), config.get("train_dataloader")]
    for node in nested_dicts(loaders):
        stated = node.get("classes") or ()
        # `("car")` is a common slip, which MMDetection's datasets take for one name.
        names = (stated,) if isinstance(stated, str) else tuple(stated)
        if len(names) == count:
            return names
    return assumed_classes(count)


def _refuse_unlisted(model: dict, name: str) -> None:
    # Loading the shipped runtime config imports, and so registers, the methods.
    packages = Config.fromfile(find_config("_base_/runtime.py")).custom_imports.imports
    own = {
        type_name
        for registry in (MODELS, TASK_UTILS)
        for type_name, built in registry.module_dict.items()
        if built.__module__.split(".")[0] in ("steadytrack", *packages)
        and not getattr(built, "brings_own_weights", False)  # Those download.
    }
    for node in nested_dicts(model):
        for key, value in node.items():
            unlisted = key == "type" and str(value).removeprefix("mmdet.") not in (
                _UPSTREAM_TYPES | own
            )
            reaches_out = isinstance(value, str) and any(mark in value for mark in "/\\:")
            if unlisted or reaches_out or key in ("init_cfg", "_scope_", "pretrained"):
                if value is None:
                    continue
                raise InputError(
                    f"{name}: the config that it carries has {key}={value!r}, which a checkpoint "
                    "may not ask for; if you trust the model, pass its config file with --model"
                )


def nested_dicts(value: Any) -> Iterator[Any]:
    """Every dict in a nest of dicts and lists, outermost first."""
    if isinstance(value, Mapping):
        yield value
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from nested_dicts(item)


def _plain(value: Any, without: tuple[str, ...] = ()) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(item, without) for key, item in value.items() if key not in without}
    if isinstance(value, list | tuple):
        return type(value)(_plain(item, without) for item in value)
    return value.__name__ if isinstance(value, type) else value
