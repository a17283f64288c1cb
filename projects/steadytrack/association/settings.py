"""Every setting of the tracker. The defaults are the `default` preset."""

import dataclasses
import math
import numbers
from dataclasses import dataclass

import numpy as np

from steadytrack.errors import InputError

from .core.kalman import BOX_MODELS

_CHOICES = {"box_model": BOX_MODELS}


@dataclass(frozen=True)
class Settings:
    """Times are in frames of 1/30 s. `docs/tracker.md` describes each setting."""

    min_score: float = 0.1
    high_score: float = 0.5
    birth_score: float = 0.6

    box_model: str = "width_height"
    compensate_camera: bool = True
    reupdate: bool = False

    min_iou: float = 0.2
    low_score_iou: float = 0.5
    tentative_iou: float = 0.3
    last_seen_iou: float = 1.0
    gate_first: bool = True
    fuse_score: bool = False
    direction_weight: float = 0.0

    appearance_weight: float = 0.5
    adaptive_weight_cap: float = 0.0
    appearance_momentum: float = 0.95
    split_cosine: bool = False
    split_threshold: float = 0.55
    recovery_age: float = 0.0

    max_age: float = 30.0
    min_hits: int = 2
    tentative_misses: int = 0
    warmup_frames: int = 0
    reconfirm: bool = False
    duplicate_iou: float = 1.0

    coast: float = 0.0
    smooth_boxes: bool = True
    min_area: float = 0.0
    max_aspect: float = 0.0

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if field.type is str:
                is_valid, wanted = value in _CHOICES[field.name], f"one of {_CHOICES[field.name]}"
            elif field.type is bool:
                is_valid, wanted = isinstance(value, bool | np.bool_), "true or false"
            else:
                is_whole = field.type is int
                limit = 1 if field.name.endswith(("_score", "_iou", "_momentum")) else 1e9
                is_valid = isinstance(value, numbers.Real) and 0 <= float(value) <= limit
                is_valid = is_valid and (not is_whole or value == math.floor(value))
                wanted = f"a {'whole ' if is_whole else ''}number from 0 to {limit:g}"
            if not is_valid:
                raise InputError(f"tracker setting {field.name} must be {wanted}, not {value!r}")

    def as_record(self) -> np.ndarray:
        """The settings as the core reads them: an array of one record."""
        values = dataclasses.asdict(self)
        values.update({name: choices.index(values[name]) for name, choices in _CHOICES.items()})
        return np.array([tuple(values.values())], _RECORD)


_RECORD = np.dtype(
    [
        (field.name, {bool: "?", float: "f8"}.get(field.type, "i8"))  # type: ignore[arg-type]
        for field in dataclasses.fields(Settings)
    ],
    align=True,
)
