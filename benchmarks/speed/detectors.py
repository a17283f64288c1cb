"""Each detector's speed, what `track` adds to it, and how soon a warm start has tracked a frame.

Needs $STEADYTRACK_DATA, Linux and an idle machine. Writes results/detectors_speed.csv and
results/warm_start.csv in about three minutes.
"""

import argparse
import io
import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

import av
from results_file import write_results
from scenes import DATA, FRAMES, busy

from steadytrack.cli import main as steadytrack
from steadytrack.media.sources import open_source
from steadytrack.runtimes.loading import open_model
from steadytrack.runtimes.sessions import onnxruntime

FILES = "yolox_nano_coco.onnx", "rtmdet_nano_person.onnx", "deimv2_atto_coco.onnx"
MODELS = {"yolox-nano": "yolox-nano"} | {name: str(DATA / "test-models" / name) for name in FILES}
LIBRARIES = "import numpy, cv2, av, numba, onnxruntime"
ONE_FRAME = "--end", "0.01"


def quickest(rounds: int, clock: Callable[[], float], **jobs: Callable) -> dict[str, float]:
    """The least seconds of each job. They take turns, so that a slow spell hits them alike."""
    seconds = dict.fromkeys(jobs, float("inf"))
    for _, (name, job) in itertools.product(range(rounds), jobs.items()):
        began = clock()
        job()
        seconds[name] = min(seconds[name], clock() - began)
    return seconds


def track(clip: Path, model: str, *options: str) -> None:
    quiet = io.StringIO()
    with tempfile.TemporaryDirectory() as out, redirect_stdout(quiet), redirect_stderr(quiet):
        flags = "--model", model, "--out", out, "--every", "1", "--no-video"
        steadytrack(["track", str(clip), *flags, *options])


def decode(clip: Path) -> None:
    with av.open(str(clip)) as video:
        for _ in video.decode(video=0):
            pass


def bare_network(clip: Path, model: str, alone: bool) -> Callable[[], None]:
    """Runs a session once for each frame, on inputs made beforehand; if `alone`, on all cores."""
    detector = open_model(model, None)
    frames = itertools.islice(open_source(clip).frames(detector.info.input_size), 0, None, 15)
    real_run = onnxruntime.InferenceSession.run
    with mock.patch.object(
        onnxruntime.InferenceSession, "run", autospec=True, side_effect=real_run
    ) as spy:
        detector.detect(list(frames), alone)

    def run() -> None:
        for call in itertools.islice(itertools.cycle(spy.call_args_list), FRAMES):
            real_run(*call.args)

    return run


def overhead(seconds: dict[str, float]) -> float:
    tracking = (seconds["whole"] - seconds["first"]) * FRAMES / (FRAMES - 1)
    return round(tracking / (seconds["decoding"] + seconds["network"]), 3)


def per_frame(clip: Path, name: str, rounds: int) -> dict:
    model, cores = MODELS[name], os.sched_getaffinity(0)
    jobs = dict(whole=lambda: track(clip, model), first=lambda: track(clip, model, *ONE_FRAME))
    jobs["first"]()  # This exports and compiles what it has to.
    bare = dict(decoding=lambda: decode(clip), network=bare_network(clip, model, alone=True))
    wall = quickest(rounds, time.perf_counter, **jobs, **bare)

    # On one core nothing runs side by side, so no cost can hide behind another.
    os.sched_setaffinity(0, {max(cores)})
    bare["network"] = bare_network(clip, model, alone=False)
    cpu = quickest(rounds, time.process_time, **jobs, **bare)
    os.sched_setaffinity(0, cores)

    return {
        "detector": name,
        "cores": len(cores),
        "frames/s": round((FRAMES - 1) / (wall["whole"] - wall["first"]), 1),
        "track / (decoding + network)": overhead(wall),
        "the same on one core": overhead(cpu),
        "decoding, ms on one core": round(1000 * cpu["decoding"] / FRAMES, 2),
        "network, ms on one core": round(1000 * cpu["network"] / FRAMES, 2),
    }


def warm_start(clip: Path) -> dict:
    """The whole command on one frame, files and all, beside the imports alone."""

    def python(*arguments: object) -> None:
        subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)

    def command() -> None:
        with tempfile.TemporaryDirectory() as out:
            python("-m", "steadytrack", "track", clip, "--out", out, *ONE_FRAME)

    seconds = quickest(6, time.perf_counter, imports=lambda: python("-c", LIBRARIES), track=command)
    row = {f"{name}, s": round(value, 3) for name, value in seconds.items()}
    return row | {"track / imports": round(seconds["track"] / seconds["imports"], 2)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=2)
    rounds, clip = parser.parse_args().rounds, busy("day")
    tables = dict(
        detectors_speed=[per_frame(clip, name, rounds) for name in MODELS],
        warm_start=[warm_start(clip)],
    )
    for table, rows in tables.items():
        write_results(table, rows)
        print(*rows, sep="\n")
