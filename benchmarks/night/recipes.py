"""Scores a trained checkpoint as `steadytrack track` runs it, front end included.

The checkpoint's folder names its config, as `steadytrack train` leaves it. This adds the missing
rows to benchmarks/results/recipes.csv; delete that to measure again.
"""

import argparse
from functools import partial
from pathlib import Path

from footage import benchmark, scores
from ledger import record

from steadytrack import VideoTracker


def measure(checkpoint: Path, light: str, preset: str | None) -> dict[str, float]:
    return scores(VideoTracker(checkpoint=checkpoint, preset=preset), benchmark(light))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("--light", nargs="+", default=["night", "deep", "day"])
    parser.add_argument("--preset", help="in place of the model's own tracker")
    args = parser.parse_args()
    for light in args.light:
        key = dict(config=args.checkpoint.parent.name, light=light, preset=args.preset or "own")
        record("recipes", key, partial(measure, args.checkpoint, light, args.preset))
