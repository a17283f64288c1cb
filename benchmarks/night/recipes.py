"""Trains our default recipe, and scores it and others as `steadytrack track` runs them.

It needs what tables.py darkens. This adds the missing rows to benchmarks/results/recipes.csv and
recipes_peer.csv; delete those to measure again.
"""

import json
import tempfile
from functools import partial
from pathlib import Path

from footage import DATA, benchmark
from ledger import record
from scoring import TRACKING, scores
from tables import with_all_labels
from training import Training, steadytrack

from steadytrack import VideoTracker

DEFAULT = Training("any night", "yolox-nano_1xb8-1500_any-night", 1500)
SUPERVISED = next(training for training in with_all_labels() if training.name == "dark")


def checkpoint(name: str) -> Path:
    trained = {training.name: training for training in (DEFAULT, SUPERVISED)}
    return trained[name].checkpoint() if name in trained else DATA / "yolox_nano_coco.pth"


def measure(weights: str, light: str, seed: int) -> dict[str, float]:
    model = "yolox-nano" if weights == "COCO" else None
    return scores(VideoTracker(model, checkpoint(weights)), benchmark(light, seed))


def measure_peer(weights: str) -> dict[str, float]:
    """MMDetection's own ByteTrack on the night benchmark."""
    with tempfile.TemporaryDirectory() as folder:
        steadytrack("test", "bytetrack_semi-yolox-nano", checkpoint(weights), "--work-dir", folder)
        logged = json.loads(max(Path(folder).glob("2*/2*.json")).read_text())
    return {name: round(logged[f"track/{name}"], 2) for name in TRACKING}


RUNS = [
    *(("any night", light, 0) for light in ("night", "deep", "amber", "day")),
    *(("any night", "night", seed) for seed in (1, 2)),
    *(("dark", light, 0) for light in ("night", "deep", "amber")),
    ("COCO", "amber", 0),
]

if __name__ == "__main__":
    for run in RUNS:
        key = dict(zip(("weights", "light", "seed"), run, strict=True))
        record("recipes", key, partial(measure, *run))
    for weights in ("any night", "dark", "COCO"):
        record("recipes_peer", dict(weights=weights), partial(measure_peer, weights))
