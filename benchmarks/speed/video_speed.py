"""Times `steadytrack track` on 1080p video, side by side with its peers.

It needs MOT17 under $STEADYTRACK_DATA, and an idle machine.
It writes benchmarks/results/video_speed.csv. Each contender runs in a process of its own, in turn,
and the median of the rounds is kept.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import av
import scenes
from results_file import write_results

from steadytrack.runtimes.zoo import coco_weights

HERE = Path(__file__).parent
LAPS = 3


def run(*command: object, **variables: object) -> tuple[float, str]:
    """The command's seconds, and what it printed."""
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return time.perf_counter() - start, done.stdout


def track(video: Path, laps: int, *options: object) -> float:
    """Frames a second of the whole command, less the time of a run on one frame."""
    with tempfile.TemporaryDirectory() as out:
        model = "--model", "yolox-nano", "--checkpoint", coco_weights("yolox-nano")
        command = (
            sys.executable,
            "-m",
            "steadytrack",
            "track",
            video,
            "--out",
            out,
            *model,
            *options,
        )
        start_up = min(run(*command, "--end", 0.01)[0] for _ in range(2))
        return (laps * scenes.FRAMES - 1) / (run(*command)[0] - start_up)


def printed_rate(*command: object, **variables: object) -> float:
    return float(run(*command, **variables)[1].split()[-1])


def decoding_alone(video: Path) -> float:
    """On every core, with no conversion of the pictures."""
    with av.open(str(video)) as container:
        container.streams.video[0].thread_type = "AUTO"
        start = time.perf_counter()
        return sum(1 for _ in container.decode(video=0)) / (time.perf_counter() - start)


def contenders(
    folder: Path, ultralytics: Path | None
) -> dict[tuple[str, str], Callable[[], float]]:
    found: dict[tuple[str, str], Callable[[], float]] = {}
    for light in ("day", "night"):
        video = scenes.looped(scenes.busy(light), LAPS, folder / f"{light}.mp4")
        ours = partial(track, video, LAPS)
        stock = sys.executable, HERE / "stock.py", "yolox-nano", coco_weights("yolox-nano")
        found[light, "steadytrack"] = partial(ours, "--no-video")
        found[light, "steadytrack, writing video"] = ours
        found[light, "steadytrack --every 1"] = partial(ours, "--no-video", "--every", 1)
        found[light, "MMDetection"] = partial(printed_rate, *stock, video, 40)
        if ultralytics and light == "day":
            # It reports usage, so it gets no network.
            peer = "unshare", "-rn", sys.executable, HERE / "ultralytics_peer.py", video, folder
            found[light, "Ultralytics"] = partial(printed_rate, *peer, PYTHONPATH=ultralytics)
    empty = scenes.looped(scenes.empty_night(), 4 * LAPS, folder / "empty.mp4")
    found["empty night", "steadytrack"] = partial(track, empty, 4 * LAPS, "--no-video")
    found["empty night", "decoding alone"] = partial(decoding_alone, empty)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ultralytics", type=Path, help="a folder from `pip install --target`")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measures = contenders(Path(folder), args.ultralytics)
        rates: dict[tuple[str, str], list[float]] = {key: [] for key in measures}
        for _ in range(args.rounds):
            for key, measure in measures.items():
                rates[key].append(measure())
                print(*key, f"{rates[key][-1]:.1f}", sep="\t", flush=True)
    medians = {key: statistics.median(values) for key, values in rates.items()}
    rows = [
        dict(
            video=video,
            contender=contender,
            frames_per_second=round(rate, 1),
            default_over_this=round(medians[video, "steadytrack"] / rate, 2),
        )
        for (video, contender), rate in medians.items()
    ]
    write_results("video_speed", rows)


if __name__ == "__main__":
    main()
