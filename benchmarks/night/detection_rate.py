"""What the default detection rate costs in accuracy, against every frame and against 0.1.0.

It writes benchmarks/results/detection_rate.csv.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from footage import DATA, Clip, benchmark, clip
from results import record
from scoring import TRACKING, scores

from steadytrack import VideoTracker
from steadytrack.evaluation.summary import score_sequences
from steadytrack.formats.finding import find_sequences
from steadytrack.formats.mot_files import read_results
from steadytrack.runtimes.zoo import coco_weights

sys.path.append(str(Path(__file__).parents[1] / "speed"))
from release import unpack_release


def released_scores(clips: list[Clip]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name:
        folder, tracks = Path(name), {}
        variables = dict(PYTHONPATH=str(unpack_release(folder)), ORT_DISABLE_TELEMETRY="1")
        model = "--model", "yolox-nano", "--checkpoint", coco_weights("yolox-nano")
        for one in clips:
            command = "track", one.path, "--out", folder / "out", "--no-video", *model
            program = sys.executable, "-m", "steadytrack"
            subprocess.run([*program, *command], env=os.environ | variables, check=True)
            tracks[one.name] = read_results(folder / "out" / f"{one.name}.txt")
    combined = score_sequences({one.name: one.labels for one in clips}, tracks).combined
    return {score: round(combined[score], 2) for score in TRACKING}


if __name__ == "__main__":
    footage = {light: benchmark(light) for light in ("night", "deep")}
    footage["MOT15"] = [clip(scene, "all", "day") for scene in find_sequences(DATA / "MOT15")]
    for name, clips in footage.items():
        for every in (None, 1):
            measured = scores(VideoTracker(every=every), clips)
            key = dict(footage=name, every=every or "default")
            record("detection_rate", key, {score: measured[score] for score in TRACKING})
        record("detection_rate", dict(footage=name, every="0.1.0"), released_scores(clips))
