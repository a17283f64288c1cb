"""Adapts the COCO YOLOX-nano to the first half of a dark sequence, and scores the second.

It also adapts to real clips of one person, and counts ids on those and on clips of nobody. No label
is read but for the scores. It writes benchmarks/results/adapt.csv and adapt_real.csv.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import real_night
from footage import DATA, clip
from results import record
from scoring import scores
from training import steadytrack

from steadytrack import VideoTracker
from steadytrack.formats.sequences import MOTSequence
from steadytrack.system.threads import usable_cores

CAMERAS = {
    "PETS09": "MOT15/train/PETS09-S2L1",
    "MOT17-09": "MOT17/train/MOT17-09-FRCNN",
    "MOT17-11": "MOT17/train/MOT17-11-FRCNN",
}
LIGHTS = "night", "deep"
COCO = DATA / "yolox_nano_coco.pth"


@contextmanager
def adapted(footage: Path, minutes: float) -> Iterator[tuple[Path, dict[str, float]]]:
    """The checkpoint, and what making it took."""
    with tempfile.TemporaryDirectory() as out:
        options = "--out", out, "--model", "yolox-nano", "--checkpoint", COCO, "--minutes", minutes
        start = time.monotonic()
        steadytrack("adapt", footage, *options)
        cost = dict(cores=usable_cores(), seconds=round(time.monotonic() - start))
        yield Path(out, "adapted.pth"), cost


def measure_camera(sequence: MOTSequence, light: str, minutes: float) -> None:
    first, second = (clip(sequence, split, light) for split in ("train-half", "val-half"))
    with adapted(first.path, minutes) as (checkpoint, row):
        after = scores(VideoTracker(checkpoint=checkpoint), [second])
    before = scores(VideoTracker("yolox-nano", COCO), [second])
    for name in ("HOTA", "MOTA", "IDF1", "mAP"):
        row |= {f"{name} before": before[name], f"{name} after": after[name]}
    record("adapt", dict(camera=sequence.name, light=light, minutes=f"{minutes:g}"), row)


def measure_real_clips(minutes: float) -> None:
    """The AP50 of cars, which the clips do not show, tells whether other classes are kept."""
    with adapted(DATA / "one-person", minutes) as (checkpoint, _):
        for name, model in dict(before=("yolox-nano", COCO), after=(None, checkpoint)).items():
            cars = VideoTracker(*model, classes=["car"])
            cars_found = real_night.picture_scores(cars, real_night.PICTURES["bdd-night"])["AP50"]
            row = real_night.clip_measures(VideoTracker(*model)) | {"cars AP50": cars_found}
            record("adapt_real", dict(weights=name, minutes=f"{minutes:g}"), row)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--only", nargs="+", choices=[*CAMERAS, "real"], default=[*CAMERAS, "real"])
    parser.add_argument("--lights", nargs="+", choices=LIGHTS, default=LIGHTS)
    options = parser.parse_args()
    for name in options.only:
        if name == "real":
            measure_real_clips(options.minutes)
            continue
        for light in options.lights:
            measure_camera(MOTSequence(DATA / CAMERAS[name]), light, options.minutes)
