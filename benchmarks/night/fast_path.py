"""Checks the default runtime against plain float32 PyTorch, on three darkenings.

It writes benchmarks/results/fast_path.csv.
"""

from footage import DATA, benchmark
from results import record
from scoring import scores

from steadytrack import VideoTracker


def measure(seed: int, runtime: str) -> dict[str, float]:
    tracker = VideoTracker("yolox-nano", DATA / "yolox_nano_coco.pth", runtime=runtime)
    return scores(tracker, benchmark("night", seed))


if __name__ == "__main__":
    for seed in range(3):
        for runtime in ("auto", "torch"):
            record("fast_path", dict(seed=seed, runtime=runtime), measure(seed, runtime))
