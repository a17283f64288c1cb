"""Fits a checkpoint's weights to a model, wherever each keeps its detector."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from mmdet.models import BaseDetector, SemiBaseDetector
from torch import Tensor, nn

from steadytrack.errors import InputError
from steadytrack.mm.engine.megvii import IS_NORMALISED
from steadytrack.mm.engine.model_card import META_KEY
from steadytrack.runtimes.classes import COCO_CLASSES, assumed_classes
from steadytrack.runtimes.pixels import IMAGENET_MEAN, IMAGENET_STD

# The arguments of a `data_preprocessor` for weights that take normalised RGB.
NORMALISED_RGB = dict(
    mean=list(IMAGENET_MEAN), std=list(IMAGENET_STD), bgr_to_rgb=True, pad_value=0
)

# In order of preference.
_DETECTOR_PREFIXES = ("teacher.", "detector.teacher.", "detector.", "")
_CLASS_LAYERS = ("conv_cls", "rtm_cls", "fc_cls", "fc_reg")
_ONE_ROW_A_CLASS = ("multi_level_conv_cls.0.bias", "rtm_cls.0.bias")


class FittedWeights(NamedTuple):
    """A full state dict for the model, and a line that says where it came from."""

    state_dict: dict[str, Tensor]
    report: str


def stated_classes(checkpoint: dict) -> list[str]:
    """The names that a checkpoint gives its classes; none if it gives none that fit its head."""
    meta, count = checkpoint["meta"], _class_count(checkpoint)
    described = [meta.get("dataset_meta"), {"classes": meta.get("CLASSES")}, meta.get(META_KEY)]
    for part in described:
        names = part.get("classes") if isinstance(part, dict) else None
        if isinstance(names, list | tuple) and names and count in (None, len(names)):
            return _under_one_name(names)
    return []


def checkpoint_classes(checkpoint: dict) -> list[str]:
    """The names of a checkpoint's classes, as it states them or else as they are assumed."""
    count = _class_count(checkpoint) or len(COCO_CLASSES)
    return stated_classes(checkpoint) or list(assumed_classes(count))


def _class_count(checkpoint: dict) -> int | None:
    weights = checkpoint["state_dict"]
    return next((len(weights[key]) for key in weights if key.endswith(_ONE_ROW_A_CLASS)), None)


def _under_one_name(classes: Sequence[str]) -> list[str]:
    return ["person" if name == "pedestrian" else name for name in classes]


def fit_weights(
    model: nn.Module, checkpoint: dict, name: str, classes: Sequence[str], for_training: bool
) -> FittedWeights:
    """Choose, for each of the model's tensors, the checkpoint's.

    Plain, `detector.` and teacher-and-student layouts load into one another, and a head with other
    classes keeps the rows of `classes`. A detector must be there in full. Other parts, and the rows
    of new classes, may be absent only `for_training`; they then keep their present values.
    """
    saved, own = checkpoint["state_dict"], model.state_dict()
    _require_same_pixels(model, checkpoint, name)
    sources = {slot: _detector_source(saved, slot) for slot in _detector_slots(model)}
    pretrained = _load_absent_pretrained_parts(model, saved, tuple(sources))
    classes, saved_classes = _under_one_name(classes), checkpoint_classes(checkpoint)
    # Classes that share no name have been renamed, and their rows stay where they are.
    shares_a_name = not set(classes).isdisjoint(stated_classes(checkpoint))
    is_reordered = shares_a_name and len(classes) == len(saved_classes) and classes != saved_classes

    fitted, untrained, has_moved_rows = dict(own), set(), False
    for key, current in own.items():
        slot = next((slot for slot in sources if key.startswith(slot)), None)
        saved_key = key if slot is None else sources[slot] + key.removeprefix(slot)
        if saved_key not in saved:
            if key.endswith("num_batches_tracked") or key.startswith(pretrained):
                continue
            if slot is not None or not for_training:
                raise InputError(f"{name} does not fit this model: it has no weights for {key}")
            untrained.add(key.split(".")[0])
            continue
        value = saved[saved_key]
        if not value.isfinite().all():
            raise InputError(f"{name} is of no use: its weights are not finite in {saved_key}")
        must_move = is_reordered or value.shape != current.shape
        rows = _class_rows(key, value, current, saved_classes, classes) if must_move else None
        if rows is not None:
            if -1 in rows and not for_training:
                absent = ", ".join(sorted(set(classes) - set(saved_classes)))
                raise InputError(f"{name} has no class named {absent}")
            known = torch.tensor(rows) >= 0
            fitted[key], has_moved_rows = current.cpu().clone(), True
            fitted[key][known] = value[rows][known].to(current.dtype)
        elif value.shape == current.shape:
            fitted[key] = value
        else:
            raise InputError(
                f"{name} does not fit this model: {saved_key} is "
                f"{tuple(value.shape)}, where {tuple(current.shape)} is needed"
            )
    if all(fitted[key] is own[key] for key in own):
        raise InputError(f"{name} does not fit this model: they have no weights in common")
    if is_reordered and not has_moved_rows:
        raise InputError(
            f"{name} has the classes {', '.join(saved_classes)}, and this head's rows cannot be "
            "moved; name them in that order in the config"
        )

    used = dict.fromkeys(source.rstrip(".") or "plain" for source in sources.values())
    report = f"Loaded {name}" + (f": the {' and '.join(used)} weights" if used else "")
    if has_moved_rows:
        kept = [name for name in classes if name in saved_classes]
        report += f", keeping the class rows of {', '.join(kept)}"
    if untrained:
        report += f"; starting afresh: {', '.join(sorted(untrained))}"
    return FittedWeights(fitted, report)


def _require_same_pixels(model: nn.Module, checkpoint: dict, name: str) -> None:
    """Megvii's own weights take raw BGR, while ByteTrack's and OC-SORT's take normalised RGB."""
    if IS_NORMALISED not in checkpoint["meta"]:
        return
    normalises = any(getattr(part, "_enable_normalize", False) for part in model.modules())
    if checkpoint["meta"][IS_NORMALISED] and not normalises:
        settings = ", ".join(f"{key}={value}" for key, value in NORMALISED_RGB.items())
        raise InputError(f"{name} takes normalised RGB; give the data_preprocessor {settings}")
    if normalises and not checkpoint["meta"][IS_NORMALISED]:
        raise InputError(f"{name} takes raw BGR; take mean and std out of the data_preprocessor")


def pretrained_parts(model: nn.Module) -> list[tuple[str, Any]]:
    """The submodules, by path, that name their own weights, as a `Pretrained` `init_cfg` does."""
    return [
        (path, part)
        for path, part in model.named_modules()
        if getattr(part, "brings_own_weights", False)
        or (
            isinstance(init := getattr(part, "init_cfg", None), dict)
            and init.get("type") == "Pretrained"
        )
    ]


def _load_absent_pretrained_parts(
    model: nn.Module, saved: dict[str, Tensor], detectors: tuple[str, ...]
) -> tuple[str, ...]:
    """Let a part such as a ReID model bring its own weights; returns the prefixes of those."""
    prefixes = []
    for path, part in pretrained_parts(model):
        prefix = f"{path}."
        if not prefix.startswith(detectors) and not any(key.startswith(prefix) for key in saved):
            if not part.is_init:
                part.init_weights()
            prefixes.append(prefix)
    return tuple(prefixes)


def _detector_slots(model: nn.Module) -> list[str]:
    return [
        f"{path}." if path else ""
        for path, part in model.named_modules()
        if isinstance(part, BaseDetector) and not isinstance(part, SemiBaseDetector)
    ]


def _detector_source(saved: dict[str, Tensor], slot: str) -> str:
    """The prefix of the saved detector that goes into `slot`."""
    for prefix in (slot, *_DETECTOR_PREFIXES):
        if any(key.startswith(f"{prefix}backbone.") for key in saved):
            return prefix
    return slot


def _class_rows(
    key: str, saved: Tensor, current: Tensor, saved_classes: list[str], classes: Sequence[str]
) -> list[int] | None:
    """The saved row for each of the model's, −1 for a new class; None if classes are not why."""
    if not any(layer in key for layer in _CLASS_LAYERS) or saved.shape[1:] != current.shape[1:]:
        return None
    rows = [saved_classes.index(name) if name in saved_classes else -1 for name in classes]
    expected = len(saved_classes)
    if "fc_cls" in key:  # R-CNN's background class comes last.
        rows, expected = [*rows, expected], expected + 1
    elif "fc_reg" in key:
        rows = [4 * row + side if row >= 0 else -1 for row in rows for side in range(4)]
        expected *= 4
    return rows if (len(saved), len(current)) == (expected, len(rows)) else None


def load_pretrained(model: nn.Module) -> None:
    """For a model with no checkpoint: every part must then name its own weights."""
    parts = [part for _, part in pretrained_parts(model)]
    covered = {id(parameter) for part in parts for parameter in part.parameters()}
    if any(id(parameter) not in covered for parameter in model.parameters()):
        raise InputError("this model needs a checkpoint, and none was given")
    for part in parts:
        part.init_weights()
