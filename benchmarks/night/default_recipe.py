"""Trains the default recipe, and scores it at three levels of light.

Run again, it goes on where it stopped, and adds the missing rows to
benchmarks/results/default_recipe.csv; delete that to measure again.
"""

import argparse
import subprocess
import sys
from functools import partial
from pathlib import Path

from footage import DATA, benchmark, scores
from ledger import record

from steadytrack import VideoTracker

CONFIG = "yolox-nano_1xb8-1500_any-night"
RUNS = ("night", "default"), ("deep", "default"), ("night", "bytetrack"), ("day", "default")


def steadytrack(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "steadytrack", *map(str, arguments)], check=True)


def measure(checkpoint: Path, light: str, preset: str) -> dict[str, float]:
    return scores(VideoTracker(checkpoint=checkpoint, preset=preset), benchmark(light))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work-dir", type=Path, default=Path("work_dirs", CONFIG))
    work_dir = parser.parse_args().work_dir
    if not (checkpoint := work_dir / "iter_1500.pth").exists():
        for name in ("MOT17", "MOT17-stride5"):  # for the development frames
            steadytrack("darken", DATA / name, DATA / "night" / name)
        steadytrack("train", CONFIG, "--work-dir", work_dir, "--resume")
    for light, preset in RUNS:
        key = dict(light=light, preset=preset)
        record("default_recipe", key, partial(measure, checkpoint, light, preset))
