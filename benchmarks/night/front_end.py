"""Scores the COCO YOLOX-nano with and without the front end, at three levels of light.

It adds the missing rows to benchmarks/results/front_end.csv; delete that to measure again.
"""

from functools import partial

from footage import DATA, benchmark
from ledger import record
from scoring import scores

from steadytrack import VideoTracker


def measure(light: str, front_end: bool, preset: str) -> dict[str, float]:
    weights = DATA / "yolox_nano_coco.pth"
    tracker = VideoTracker("yolox-nano", weights, front_end=front_end, preset=preset)
    return scores(tracker, benchmark(light))


if __name__ == "__main__":
    runs = [(light, on, "default") for light in ("deep", "night", "day") for on in (True, False)]
    for run in (*runs, ("deep", False, "bytetrack")):
        key = dict(zip(("light", "front_end", "preset"), run, strict=True))
        record("front_end", key, partial(measure, *run))
