"""Measures the front end's share of the CPU time of tracking 1080p video with YOLOX-nano.

It reads MOT17 and the COCO weights under $STEADYTRACK_DATA, and writes
benchmarks/results/front_end_cost.csv. Reading dark frames at 16 bits counts as part of the cost.
"""

import csv
import itertools
import os
import tempfile
import time
from collections import deque
from collections.abc import Iterable
from pathlib import Path
from unittest import mock

import numpy as np

from steadytrack import VideoTracker
from steadytrack.lowlight.front_end import FrontEnd, Overrides
from steadytrack.media.frames import FrameFolder
from steadytrack.media.video import Video
from steadytrack.media.video_writer import VideoWriter
from steadytrack.system.allocator import keep_freed_memory
from steadytrack.system.threads import share_cores_with_networks
from steadytrack.workflows.darken import LEVELS

DATA = Path(os.environ.get("STEADYTRACK_DATA", "data"))
FRAMES = 60
# The last is the most work that it ever does: every step, at full size.
CASES = ("day", True), ("night", True), ("deep", True), ("deep", dict(temporal=True, scale=1))


def milliseconds(results: Iterable) -> float:
    start = time.process_time()
    deque(results, 0)
    return 1000 * (time.process_time() - start) / FRAMES


def film(light: str, path: Path) -> Video:
    if not path.exists():
        frames, rng = (
            FrameFolder(DATA / "MOT17/train/MOT17-11-FRCNN").frames(),
            np.random.default_rng(0),
        )
        with VideoWriter(path, 30) as writer:
            for frame in itertools.islice(frames, FRAMES):
                image = LEVELS[light](frame.image, rng) if light in LEVELS else frame.image
                writer.write(image, frame.timestamp)
    return Video(path)


def measure(video: Video, settings: bool | dict) -> tuple[float, float]:
    """Milliseconds a frame in the front end, and in all. Both see every frame."""
    tracker = VideoTracker("yolox-nano", DATA / "yolox_nano_coco.pth", front_end=settings, every=1)
    deque(tracker.track(video, end=0.1), 0)
    frames = list(video.frames(tracker.size))
    cost = milliseconds(FrontEnd(Overrides.of(settings)).enhance_all(frames))
    if frames[0].image.dtype != np.uint8:
        cost += milliseconds(video.frames(tracker.size))
        with mock.patch("steadytrack.media.decoding.is_nearly_black", return_value=False):
            cost -= milliseconds(video.frames(tracker.size))
    return cost, milliseconds(tracker.track(video))


def main() -> None:
    keep_freed_memory()
    share_cores_with_networks()
    rows = [["light", "settings", "front end ms", "whole ms", "per cent"]]
    with tempfile.TemporaryDirectory() as folder:
        for light, settings in CASES:
            cost, whole = measure(film(light, Path(folder, f"{light}.mp4")), settings)
            figures = (f"{value:.1f}" for value in (cost, whole, 100 * cost / whole))
            rows.append([light, "default" if settings is True else "every step", *figures])
            print(*rows[-1], sep="\t", flush=True)
    with (Path(__file__).parents[1] / "results" / "front_end_cost.csv").open("w") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    main()
