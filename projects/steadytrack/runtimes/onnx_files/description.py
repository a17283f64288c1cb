"""`NAME.onnx.json`, in which a user says what cannot be told from `NAME.onnx`."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from steadytrack.errors import InputError
from steadytrack.structures.model_info import require_known_version
from steadytrack.system.text import read_text

FORMAT_VERSION = 1


def _are_names(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(one, str) for one in value)


def _are_numbers(value: Any, count: int, above: float, below: float) -> bool:
    if not isinstance(value, list) or len(value) != count:
        return False
    return all(type(one) in (int, float) and above < one < below for one in value)


_Rule = tuple[str, Callable[[Any], bool]]
_FLAG: _Rule = "true or false", lambda value: isinstance(value, bool)
_NAME: _Rule = "a name", lambda value: isinstance(value, str)
_RULES: dict[str, _Rule] = {
    "classes": ("a list of names", _are_names),
    "size": ("[width, height], from 32 to 8192", lambda value: _are_numbers(value, 2, 31, 8193)),
    "mean": ("three numbers", lambda value: _are_numbers(value, 3, -math.inf, math.inf)),
    "std": ("three numbers above 0", lambda value: _are_numbers(value, 3, 0, math.inf)),
    **dict.fromkeys(("form", "boxes", "scores", "labels"), _NAME),
    **dict.fromkeys(("rgb", "stretch", "centres", "relative", "logits"), _FLAG),
}


def description_path(model: Path) -> Path:
    return model.with_name(f"{model.name}.json")


def read_description(model: Path) -> dict[str, Any]:
    """Its settings, with tuples for lists. Empty if the model has no description."""
    path = description_path(model)
    if not path.exists():
        return {}
    text = read_text(path)
    try:
        settings = {**json.loads(text)}
    except (ValueError, TypeError) as error:
        raise InputError(f"{path}: not a JSON object ({error})") from None
    require_known_version(settings.pop("version", 1), FORMAT_VERSION, str(path))
    for key, value in settings.items():
        if key not in _RULES:
            raise InputError(f"{path}: unknown key {key!r}; the keys are {', '.join(_RULES)}")
        expected, is_valid = _RULES[key]
        if not is_valid(value):
            raise InputError(f"{path}: {key} must be {expected}")
    if "size" in settings:
        settings["size"] = [round(side) for side in settings["size"]]
    return {key: tuple(v) if isinstance(v, list) else v for key, v in settings.items()}
