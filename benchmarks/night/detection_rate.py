"""What the default detection rate costs in accuracy, against detecting on every frame.

It writes benchmarks/results/detection_rate.csv.
"""

from footage import DATA, benchmark, clip
from results import record
from scoring import TRACKING, scores

from steadytrack import VideoTracker
from steadytrack.formats.finding import find_sequences

if __name__ == "__main__":
    footage = {light: benchmark(light) for light in ("night", "deep")}
    footage["MOT15"] = [clip(scene, "all", "day") for scene in find_sequences(DATA / "MOT15")]
    for name, clips in footage.items():
        for every in (None, 1):
            measured = scores(VideoTracker(every=every), clips)
            key = dict(footage=name, every=every or "default")
            record("detection_rate", key, {score: measured[score] for score in TRACKING})
