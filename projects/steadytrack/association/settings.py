"""Every setting of the tracker. The defaults are the `default` preset."""

import dataclasses
import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np

from steadytrack.errors import InputError

from .core.kalman import BOX_MODELS

PerAxis = tuple[float, float, float, float]  # centre x, centre y, and the two size coordinates

_SHARES = ("_score", "_iou", "_momentum", "_share", "last_box_weight")  # These are at most 1.


@dataclass(frozen=True)
class Settings:
    """Times are in frames of 1/30 s. `docs/tracker.md` describes each setting."""

    # Scores
    min_score: float = 0.1
    high_score: float = 0.3
    birth_score: float = 0.6
    instant_score: float = 0.8
    calibrate_scores: bool = True

    # Motion
    box_model: str = "width_height"
    measurement_noise: PerAxis = (0.048, 0.02, 0.13, 0.036)
    position_noise: PerAxis = (0.011, 0.0045, 0.038, 0.0062)
    velocity_noise: PerAxis = (0.0026, 0.00049, 0.00031, 0.00079)
    initial_noise: PerAxis = (0.03, 0.02, 0.1, 0.02)
    initial_speed: PerAxis = (0.1, 0.03, 0.004, 0.004)
    damping: PerAxis = (0.001, 0.031, 0.029, 0.028)
    score_noise: float = 5.5
    compensate_camera: bool = True
    reupdate: bool = False

    # Matching in one pass
    joint_matching: bool = True
    match_bonus: float = 0.019
    search_margin: float = 1.4
    last_box_weight: float = 0.16
    score_weight: float = 0.65
    score_change_weight: float = 0.39
    depth_weight: float = 0.073
    spread_weight: float = 0.052
    birth_iou: float = 0.5

    # Matching in rounds
    min_iou: float = 0.2
    low_score_iou: float = 0.5
    tentative_iou: float = 0.3
    last_seen_iou: float = 1.0
    gate_first: bool = True
    fuse_score: bool = False
    direction_weight: float = 0.0
    adaptive_weight_cap: float = 0.0

    # Appearance
    appearance_weight: float = 0.25
    appearance_momentum: float = 0.95
    split_cosine: bool = False
    split_threshold: float = 0.55
    recovery_age: float = 150.0

    # Life cycle
    max_age: float = 48.0
    min_hits: int = 2
    tentative_misses: int = 0
    warmup_frames: int = 0
    reconfirm: bool = False
    duplicate_iou: float = 1.0

    # Output
    coast: float = 0.0
    occluded_coast: float = 17.0
    occluded_spread: float = 0.18
    smooth_boxes: bool = True
    detection_share: float = 0.68
    min_area: float = 0.0
    max_aspect: float = 0.0

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = _checked(field.name, field.type, getattr(self, field.name))
            object.__setattr__(self, field.name, value)
        if self.joint_matching and self.box_model != "width_height":
            raise InputError("tracker setting joint_matching needs box_model='width_height'")

    def as_record(self) -> np.ndarray:
        """The settings as the core reads them: an array of one record."""
        values = {**vars(self), "box_model": BOX_MODELS.index(self.box_model)}
        return np.array([tuple(values.values())], _RECORD)


def _checked(name: str, kind: Any, value: Any) -> Any:
    """`value` as plain data of type `kind`."""
    if kind is str:
        is_valid, wanted = value in BOX_MODELS, f"one of {', '.join(BOX_MODELS)}"
    elif kind is bool:
        is_valid, wanted = isinstance(value, bool | np.bool_), "true or false"
    elif kind == PerAxis:
        if isinstance(value, list | tuple | np.ndarray) and len(value) == 4:
            return tuple(_checked(name, float, part) for part in value)
        is_valid, wanted = False, "four numbers"
    else:
        limit = 1 if name.endswith(_SHARES) else 100 if name == "score_noise" else 10**9
        is_valid = isinstance(value, numbers.Real) and 0 <= float(value) <= limit
        is_valid = is_valid and kind(value) == value
        wanted = f"a {'whole ' if kind is int else ''}number from 0 to {limit:,}"
    if not is_valid:
        raise InputError(f"tracker setting {name} must be {wanted}, not {value!r}")
    return kind(value)


_FORMATS: dict[Any, str] = {bool: "?", int: "i8", str: "i8", float: "f8", PerAxis: "(4,)f8"}
_RECORD = np.dtype(
    [(field.name, _FORMATS[field.type]) for field in dataclasses.fields(Settings)], align=True
)
