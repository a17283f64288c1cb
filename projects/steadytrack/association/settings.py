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
_LIMITS = {"score_noise": 100, "agility_rate": 1}


@dataclass(frozen=True)
class Settings:
    """Times are in frames of 1/30 s. `docs/tracker.md` describes each setting."""

    # Scores
    min_score: float = 0.05
    high_score: float = 0.3
    birth_score: float = 0.47
    instant_score: float = 0.7
    min_evidence: float = 0.2
    keep_score: float = 0.18
    calibrate_scores: bool = True

    # Motion
    box_model: str = "width_height"
    measurement_noise: PerAxis = (0.039, 0.028, 0.12, 0.021)
    position_noise: PerAxis = (0.023, 0.0047, 0.012, 0.0024)
    velocity_noise: PerAxis = (0.0031, 0.00019, 0.00056, 0.00024)
    initial_noise: PerAxis = (0.039, 0.012, 0.23, 0.009)
    initial_speed: PerAxis = (0.26, 0.12, 0.009, 0.004)
    damping: PerAxis = (0.0019, 0.007, 0.094, 0.1)
    inertia: float = 100.0
    agility_rate: float = 0.07
    score_noise: float = 6.7
    compensate_camera: bool = True
    reupdate: bool = False

    # Matching in one pass
    joint_matching: bool = True
    match_bonus: float = 0.013
    search_margin: float = 1.3
    search_age: float = 42.0
    first_reach: float = 2.0
    last_box_weight: float = 0.06
    score_weight: float = 0.53
    score_change_weight: float = 0.32
    depth_weight: float = 0.052
    spread_weight: float = 0.037
    birth_iou: float = 0.5
    relabel_iou: float = 0.7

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
    appearance_weight: float = 0.35
    appearance_momentum: float = 0.95
    split_cosine: bool = False
    split_threshold: float = 0.55
    recovery_age: float = 150.0
    embeddings_per_frame: float = 1.5

    # Life cycle
    max_age: float = 120.0
    relink_odds: float = 6.7
    min_hits: int = 2
    tentative_misses: int = 0
    warmup_frames: int = 0
    reconfirm: bool = False
    duplicate_iou: float = 1.0

    # Output
    coast: float = 0.0
    occluded_coast: float = 33.0
    occluded_spread: float = 0.28
    faint_coast: float = 43.0
    smooth_boxes: bool = True
    detection_share: float = 0.64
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
        limit = 1 if name.endswith(_SHARES) else _LIMITS.get(name, 10**9)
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
