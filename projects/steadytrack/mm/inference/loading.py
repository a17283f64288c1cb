"""Builds a tracking model from a name, a config or a checkpoint."""

import logging
from dataclasses import replace
from typing import Any

from mmdet.models import BaseDetector, BaseMOTModel, SemiBaseDetector
from mmdet.registry import MODELS
from mmengine.config import ConfigDict
from mmengine.model import revert_sync_batchnorm
from mmengine.registry import DefaultScope

import steadytrack.mm.registered  # noqa: F401
from steadytrack.errors import InputError
from steadytrack.mm.engine.checkpoints import read_checkpoint
from steadytrack.mm.engine.configs import read_config
from steadytrack.mm.engine.megvii import IS_NORMALISED
from steadytrack.mm.engine.model_card import info_of_checkpoint, info_of_config, nested_dicts
from steadytrack.mm.engine.weights import (
    NORMALISED_RGB,
    checkpoint_classes,
    fit_weights,
    load_pretrained,
    stated_classes,
)
from steadytrack.mm.models.tracker import SteadyTracker
from steadytrack.runtimes import zoo
from steadytrack.runtimes.classes import ALL, ClassChoice, assumed_classes, tracked_classes
from steadytrack.structures.model_info import DEFAULT_INPUT_SIZE, ModelInfo

_log = logging.getLogger(__name__)


def load_model(
    model: str | None, checkpoint: str | None, classes: ClassChoice = ALL
) -> tuple[Any, ModelInfo]:
    """A tracking model in evaluation mode. A bare detector is put under the default tracker.

    Args:
        model: a zoo name, `hf:NAME`, a config, or None for the config that `checkpoint` carries.
        classes: as `tracked_classes` takes them. A zoo model's head is cut down to them.
    """
    saved, name = read_checkpoint(checkpoint) if checkpoint else None, str(checkpoint or model)
    info = describe_model(model, saved, name, classes)
    if info.other_step:
        raise InputError(
            f"{model or name} is tested with {info.other_step}, but tracking only fits a frame "
            "and pads it; name a config that is tested with Resize(keep_ratio=True) alone"
        )
    return build_model(info, saved, name)


def describe_model(
    model: str | None, saved: dict | None, name: str, classes: ClassChoice = ALL
) -> ModelInfo:
    """The tracking model that `model` names, or else the one in the checkpoint called `name`."""
    if model is None or model in zoo.MODEL_NAMES:
        assert saved is not None
        info = _zoo_info(model, saved, classes) if model else info_of_checkpoint(saved, name)
    elif model.startswith(zoo.HUGGING_FACE):
        detector = dict(type="HuggingFaceDetector", name=model.removeprefix(zoo.HUGGING_FACE))
        info = ModelInfo(DEFAULT_INPUT_SIZE, (), config=detector)
    else:
        info = info_of_config(read_config(model))
        trained_on = tuple(stated_classes(saved)) if saved else ()
        if len(trained_on) == len(info.classes) and set(trained_on) != set(info.classes):
            info = replace(info, classes=trained_on)
    with DefaultScope.overwrite_default_scope("mmdet"):
        return replace(info, config=_tracking_config(ConfigDict(info.config)))


def build_model(info: ModelInfo, saved: dict | None, name: str) -> tuple[Any, ModelInfo]:
    """With the weights of the checkpoint `saved`, or with those that the model brings itself.

    The info comes back with what only the built model knows, such as its tracker's arguments.
    """
    try:
        with DefaultScope.overwrite_default_scope("mmdet"):
            module = MODELS.build(ConfigDict(info.config))
    except (TypeError, KeyError, AttributeError) as error:
        raise InputError(f"the model for {name} cannot be built: {error!r}") from None
    if saved is None:
        load_pretrained(module)
        _log.info("Loaded %s", name)
    else:
        weights, report = fit_weights(module, saved, name, info.classes, for_training=False)
        module.load_state_dict(weights)
        _log.info(report)
    if isinstance(getattr(module, "tracker", None), SteadyTracker):
        info = replace(info, tracker=module.tracker.arguments)
    if hasattr(getattr(module, "detector", None), "classes"):
        info = replace(info, classes=module.detector.classes)
    return revert_sync_batchnorm(module).eval(), info


def _zoo_info(model: str, saved: dict, classes: ClassChoice) -> ModelInfo:
    info = info_of_config(read_config(zoo.config_name(model)))
    names = tuple(checkpoint_classes(saved))
    if not stated_classes(saved):
        names = assumed_classes(len(names), classes)
    wanted = tracked_classes(replace(info, classes=names), classes)
    info.config["bbox_head"]["num_classes"] = len(wanted)
    if saved["meta"].get(IS_NORMALISED):
        info.config["data_preprocessor"].update(NORMALISED_RGB)
    return replace(info, classes=wanted)


def _tracking_config(config: ConfigDict) -> ConfigDict:
    if _builds(config, BaseDetector):
        tracker = dict(type="SteadyTracker")
        config = ConfigDict(type="DetectAndTrack", detector=config, tracker=tracker)
    elif not _builds(config, BaseMOTModel):
        raise InputError(f"{config.get('type')} is neither a detector nor a tracking model")
    for node in nested_dicts(config):
        # Only the teacher of a pair predicts, so the student is not built.
        if _builds(node.get("detector"), SemiBaseDetector):
            node["detector"] = node["detector"]["detector"]
    return config


def _builds(config: Any, kind: type) -> bool:
    name = config.get("type") if isinstance(config, dict) else None
    built = MODELS.get(name) if name else None
    return isinstance(built, type) and issubclass(built, kind)
