"""Builds a tracking model from a name, a config or a checkpoint."""

from collections.abc import Sequence
from dataclasses import replace

from mmdet.models import BaseDetector, BaseMOTModel, SemiBaseDetector
from mmdet.registry import MODELS
from mmengine.config import ConfigDict
from mmengine.model import revert_sync_batchnorm
from mmengine.registry import DefaultScope

import steadytrack.mm.registered  # noqa: F401
from steadytrack.errors import InputError
from steadytrack.mm.engine.checkpoints import read_checkpoint
from steadytrack.mm.engine.configs import read_config
from steadytrack.mm.engine.model_card import DEFAULT_INPUT_SIZE, ModelCard, nested_dicts
from steadytrack.mm.engine.weights import checkpoint_classes, fit_weights, load_pretrained
from steadytrack.mm.inference.torch_runtime import LoadedModel
from steadytrack.mm.models.tracker import SteadyTracker
from steadytrack.runtimes import zoo
from steadytrack.structures.model_info import ModelInfo


def load_model(
    model: str | None, checkpoint: str | None, classes: Sequence[str] | None
) -> LoadedModel:
    """A bare detector is put under the default tracker.

    Args:
        model: a zoo name, `hf:NAME`, a config, or None for the config that `checkpoint` carries.
        classes: those wanted, or None for all. A zoo model's head is cut down to them.
    """
    saved = read_checkpoint(checkpoint) if checkpoint else None
    card = describe_model(model, saved, str(checkpoint), classes)
    return build_model(card, saved, checkpoint or str(model))


def describe_model(
    model: str | None, saved: dict | None, name: str, classes: Sequence[str] | None
) -> ModelCard:
    """The tracking model that `model` names, or else the one in the checkpoint called `name`."""
    if model:
        card = _card_of(model, saved, classes)
    else:
        assert saved is not None
        card = ModelCard.from_checkpoint(saved, name)
    with DefaultScope.overwrite_default_scope("mmdet"):
        return replace(card, model=_tracking_config(ConfigDict(card.model)))


def build_model(card: ModelCard, saved: dict | None, name: str) -> LoadedModel:
    """With the weights of the checkpoint `saved`, or with those that the model brings itself."""
    with DefaultScope.overwrite_default_scope("mmdet"):
        module = MODELS.build(ConfigDict(card.model))
    report = f"Loaded {name}"
    if saved is None:
        load_pretrained(module)
    else:
        weights, report = fit_weights(module, saved, name, card.classes, False)
        module.load_state_dict(weights)
    tracker = getattr(module, "tracker", None)
    arguments = tracker.arguments if isinstance(tracker, SteadyTracker) else {}
    names = getattr(getattr(module, "detector", None), "classes", card.classes)
    info = ModelInfo(card.input_size, names, arguments)
    return LoadedModel(revert_sync_batchnorm(module).eval(), info, report)


def _card_of(model: str, saved: dict | None, classes: Sequence[str] | None) -> ModelCard:
    if model.startswith(zoo.HUGGING_FACE):
        detector = dict(type="HuggingFaceDetector", name=model.removeprefix(zoo.HUGGING_FACE))
        return ModelCard(detector, DEFAULT_INPUT_SIZE, ())
    if model not in zoo.MODEL_NAMES:
        card = ModelCard.from_config(read_config(model))
        trained_on = tuple(checkpoint_classes(saved)) if saved else ()
        return replace(card, classes=trained_on) if len(trained_on) == len(card.classes) else card
    assert saved is not None
    card = ModelCard.from_config(read_config(zoo.config_name(model)))
    wanted = tuple(classes or checkpoint_classes(saved))
    card.model["bbox_head"]["num_classes"] = len(wanted)
    return replace(card, classes=wanted)


def _tracking_config(config: ConfigDict) -> ConfigDict:
    kind = MODELS.get(config.type)
    if kind is not None and issubclass(kind, BaseDetector):
        config = ConfigDict(
            type="DetectAndTrack", detector=config, tracker={"type": "SteadyTracker"}
        )
    elif kind is None or not issubclass(kind, BaseMOTModel):
        raise InputError(f"{config.type} is neither a detector nor a tracking model")
    for node in nested_dicts(config):
        # Only the teacher of a pair predicts, so the student is not built.
        inner = node.get("detector")
        if isinstance(inner, dict) and issubclass(MODELS.get(inner["type"]), SemiBaseDetector):
            node["detector"] = inner["detector"]  # type: ignore[index]
    return config
