"""Importing this module registers the shared parts in MMDetection's registries."""

from steadytrack.compat import find_loader, upstream_warnings
from steadytrack.data.datasets import (
    crowdhuman,
    front_end,
    low_light,
    mixture,
    mot,
    transforms,
    unlabelled,
    video_sampler,
)
from steadytrack.engine import (
    averaging,
    final_epochs_hook,
    fused_loop,
    loops,
    mixed_precision,
    runner,
    visualization_hook,
)
from steadytrack.evaluation import metrics
from steadytrack.models import detect_and_track, hugging_face, tracker, yolox_head

__all__ = [
    "averaging",
    "crowdhuman",
    "detect_and_track",
    "final_epochs_hook",
    "find_loader",
    "front_end",
    "fused_loop",
    "hugging_face",
    "loops",
    "low_light",
    "metrics",
    "mixed_precision",
    "mixture",
    "mot",
    "runner",
    "tracker",
    "transforms",
    "unlabelled",
    "upstream_warnings",
    "video_sampler",
    "visualization_hook",
    "yolox_head",
]
