"""Importing this module registers the shared parts in MMDetection's registries."""

from steadytrack.data.datasets import (
    crowdhuman,
    low_light,
    mixture,
    mot,
    transforms,
    unlabelled,
    video_sampler,
)
from steadytrack.engine import final_epochs_hook, loops, mixed_precision, runner
from steadytrack.evaluation import metrics
from steadytrack.models import yolox_head

__all__ = [
    "crowdhuman",
    "final_epochs_hook",
    "loops",
    "low_light",
    "metrics",
    "mixed_precision",
    "mixture",
    "mot",
    "runner",
    "transforms",
    "unlabelled",
    "video_sampler",
    "yolox_head",
]
