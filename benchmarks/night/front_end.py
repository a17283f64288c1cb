"""Scores the COCO YOLOX-nano with and without the front end, at three levels of light.

It writes benchmarks/results/front_end.csv.
"""

from footage import DATA, benchmark
from results import record
from scoring import scores

from steadytrack import VideoTracker


def measure(light: str, front_end: bool) -> dict[str, float]:
    weights = DATA / "yolox_nano_coco.pth"
    tracker = VideoTracker("yolox-nano", weights, front_end=front_end)
    return scores(tracker, benchmark(light))


if __name__ == "__main__":
    runs = [(light, on) for light in ("deep", "night", "day") for on in (True, False)]
    for run in runs:
        key = dict(zip(("light", "front_end"), run, strict=True))
        record("front_end", key, measure(*run))
