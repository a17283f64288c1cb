"""Fits a checkpoint's weights to a model, wherever each keeps its detector."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from mmdet.evaluation import coco_classes
from mmdet.models import BaseDetector, SemiBaseDetector
from torch import Tensor, nn

from steadytrack.errors import InputError

# In order of preference.
_DETECTOR_PREFIXES = ("teacher.", "detector.teacher.", "detector.", "")
_CLASS_LAYERS = ("conv_cls", "rtm_cls", "fc_cls", "fc_reg")


class FittedWeights(NamedTuple):
    """A full state dict for the model, and a line that says where it came from."""

    state_dict: dict[str, Tensor]
    report: str


def checkpoint_classes(checkpoint: dict) -> list[str]:
    """The names of a checkpoint's classes; COCO's if it does not say."""
    meta = checkpoint["meta"]
    stated = (meta.get("dataset_meta") or {}).get("classes") or meta.get("CLASSES")
    return ["person" if name == "pedestrian" else name for name in stated or coco_classes()]


def fit_weights(
    model: nn.Module, checkpoint: dict, name: str, classes: Sequence[str], for_training: bool
) -> FittedWeights:
    """Choose, for each of the model's tensors, the checkpoint's.

    Plain, `detector.` and teacher-and-student layouts load into one another, and a head with other
    classes keeps the rows of `classes`. A detector must be there in full. Other parts, and the rows
    of new classes, may be absent only `for_training`; they then keep their present values.
    """
    saved, own = checkpoint["state_dict"], model.state_dict()
    sources = {slot: _detector_source(saved, slot) for slot in _detector_slots(model)}
    pretrained = _load_absent_pretrained_parts(model, saved, tuple(sources))
    saved_classes = checkpoint_classes(checkpoint)
    fitted, untrained, resized = dict(own), set(), False
    for key, current in own.items():
        slot = next((slot for slot in sources if key.startswith(slot)), None)
        saved_key = key if slot is None else sources[slot] + key.removeprefix(slot)
        if saved_key not in saved:
            if key.endswith("num_batches_tracked") or key.startswith(pretrained):
                continue
            if slot is not None or not for_training:
                raise InputError(f"{name} does not fit this model: it has no weights for {key}")
            untrained.add(key.split(".")[0])
        elif saved[saved_key].shape == current.shape:
            fitted[key] = saved[saved_key]
        else:
            rows = _class_rows(key, saved[saved_key], current, saved_classes, classes)
            if rows is None:
                raise InputError(
                    f"{name} does not fit this model: {saved_key} is "
                    f"{tuple(saved[saved_key].shape)}, where {tuple(current.shape)} is needed"
                )
            if -1 in rows and not for_training:
                absent = ", ".join(sorted(set(classes) - set(saved_classes)))
                raise InputError(f"{name} has no class named {absent}")
            known = torch.tensor(rows) >= 0
            fitted[key], resized = current.cpu().clone(), True
            fitted[key][known] = saved[saved_key][rows][known].to(current.dtype)
    if all(fitted[key] is own[key] for key in own):
        raise InputError(f"{name} does not fit this model: they have no weights in common")

    used = dict.fromkeys(source.rstrip(".") or "plain" for source in sources.values())
    report = f"Loaded {name}" + (f": the {' and '.join(used)} weights" if used else "")
    if resized:
        report += (
            f", keeping the class rows of {', '.join(c for c in classes if c in saved_classes)}"
        )
    if untrained:
        report += f"; starting afresh: {', '.join(sorted(untrained))}"
    return FittedWeights(fitted, report)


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
