"""Named settings, and preset files."""

import dataclasses
import difflib
import json
import os
from pathlib import Path
from typing import Any

from steadytrack.errors import InputError

from .settings import Settings

FILE_VERSION = 2

# What a version 1 file means by a setting that it omits: the defaults of its time, with all that
# has been added since switched off.
_VERSION_1 = {
    "birth_score": 0.6,
    "instant_score": 0.8,
    "min_evidence": 0.0,
    "min_score": 0.1,
    "measurement_noise": (0.048, 0.02, 0.13, 0.036),
    "position_noise": (0.011, 0.0045, 0.038, 0.0062),
    "velocity_noise": (0.0026, 0.00049, 0.00031, 0.00079),
    "initial_noise": (0.03, 0.02, 0.1, 0.02),
    "initial_speed": (0.1, 0.03, 0.004, 0.004),
    "damping": (0.001, 0.031, 0.029, 0.028),
    "inertia": 0.0,
    "agility_rate": 0.0,
    "score_noise": 5.5,
    "match_bonus": 0.019,
    "search_margin": 1.4,
    "search_age": 1e9,
    "first_reach": 0.0,
    "last_box_weight": 0.16,
    "score_weight": 0.65,
    "score_change_weight": 0.39,
    "depth_weight": 0.073,
    "spread_weight": 0.052,
    "birth_iou": 0.5,
    "appearance_weight": 0.25,
    "recovery_age": 150.0,
    "embeddings_per_frame": 0.0,
    "max_age": 48.0,
    "relink_odds": 0.0,
    "occluded_coast": 17.0,
    "occluded_spread": 0.18,
    "faint_coast": 0.0,
    "detection_share": 0.68,
}

# What the published trackers have in common, and all that they do without.
_PUBLISHED = {
    **_VERSION_1,
    "calibrate_scores": False,
    "high_score": 0.6,
    "instant_score": 1.0,
    "damping": (0.0, 0.0, 0.0, 0.0),
    "score_noise": 0.0,
    "compensate_camera": False,
    "joint_matching": False,
    "appearance_weight": 0.0,
    "recovery_age": 0.0,
    "max_age": 30.0,
    "occluded_coast": 0.0,
    "detection_share": 0.0,
    "max_aspect": 1.6,
}

_OCSORT = {
    **_PUBLISHED,
    "min_score": 0.6,
    "birth_score": 0.6,
    "box_model": "area_aspect",
    "measurement_noise": (1.0, 1.0, 10**0.5, 10**0.5),
    "position_noise": (1.0, 1.0, 1.0, 1.0),
    "velocity_noise": (0.1, 0.1, 0.01, 0.0),
    "initial_noise": (10**0.5,) * 4,
    "initial_speed": (100.0, 100.0, 100.0, 0.0),
    "reupdate": True,
    "min_iou": 0.3,
    "low_score_iou": 1.0,
    "tentative_iou": 1.0,
    "last_seen_iou": 0.3,
    "gate_first": False,
    "direction_weight": 0.2,
    "min_hits": 3,
    "tentative_misses": 30,
    "warmup_frames": 3,
    "reconfirm": True,
    "smooth_boxes": False,
    "min_area": 10.0,
}

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "erratic": {
        "measurement_noise": (0.061, 0.013, 0.085, 0.025),
        "position_noise": (0.0097, 0.0056, 0.015, 0.0068),
        "velocity_noise": (0.0051, 0.0001, 0.00086, 0.00027),
        "damping": (0.0029, 0.013, 0.091, 0.17),
        "agility_rate": 0.025,
        "score_noise": 5.4,
        "match_bonus": 0.0079,
        "search_margin": 0.86,
        "last_box_weight": 0.11,
        "score_weight": 0.56,
        "score_change_weight": 0.74,
        "depth_weight": 0.096,
        "spread_weight": 0.029,
        "birth_iou": 0.46,
        "search_age": 48.0,
        "occluded_spread": 0.1,
        "detection_share": 1.0,
        "occluded_coast": 10.0,
        "relink_odds": 9.0,
    },
    "ocsort": _OCSORT,
    "crtrack": {
        **_OCSORT,
        "compensate_camera": True,
        "appearance_weight": 0.75,
        "adaptive_weight_cap": 0.5,
        "appearance_momentum": 0.95,
        "split_cosine": True,
    },
    "bytetrack": {
        **_PUBLISHED,
        "min_score": 0.1,
        "birth_score": 0.7,
        "box_model": "aspect_height",
        "measurement_noise": (1 / 20, 1 / 20, 0.1, 1 / 20),
        "position_noise": (1 / 20, 1 / 20, 0.01, 1 / 20),
        "velocity_noise": (1 / 160, 1 / 160, 1e-5, 1 / 160),
        "initial_noise": (2 / 20, 2 / 20, 0.01, 2 / 20),
        "initial_speed": (10 / 160, 10 / 160, 1e-5, 10 / 160),
        "min_iou": 0.1,
        "low_score_iou": 0.5,
        "tentative_iou": 0.3,
        "fuse_score": True,
        "min_hits": 2,
        "duplicate_iou": 0.85,
        "min_area": 100.0,
    },
}


def load_preset(preset: str | os.PathLike[str], /, **overrides: Any) -> Settings:
    """The settings of a named preset or a preset file, with `overrides` on top."""
    values = {**(PRESETS[str(preset)] if preset in PRESETS else _read(Path(preset))), **overrides}
    known = [field.name for field in dataclasses.fields(Settings)]
    for name in values.keys() - known:
        hint = "".join(f"; try {close}" for close in difflib.get_close_matches(name, known, 1))
        raise InputError(f"unknown tracker setting {name!r}{hint}")
    return Settings(**values)


def preset_text(settings: Settings) -> str:
    """A preset file. It states every setting, so it means the same if a default changes."""
    content = {"version": FILE_VERSION, "settings": dataclasses.asdict(settings)}
    return json.dumps(content, indent=2) + "\n"


def _read(path: Path) -> dict[str, Any]:
    from steadytrack.system.text import read_text  # Slow to import, and seldom needed.

    if not path.is_file():
        raise InputError(f"preset {str(path)!r} is neither a file nor one of {', '.join(PRESETS)}")
    text = read_text(path)
    try:
        content = json.loads(text)
        version, settings = content["version"], {**content["settings"]}
    except json.JSONDecodeError as error:
        raise InputError(f"{path}: a preset file is JSON, and this is not: {error}") from None
    except (ValueError, TypeError, KeyError):
        raise InputError(f'{path}: a preset file is JSON with "version" and "settings"') from None
    if version not in (1, FILE_VERSION):
        raise InputError(f"{path}: preset file version {version!r}; expected 1 or {FILE_VERSION}")
    return _VERSION_1 | settings if version == 1 else settings
