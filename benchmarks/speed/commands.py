"""Times each command and the Python API, start to exit, on a small and a large input.

It needs $STEADYTRACK_DATA and an idle machine, and writes benchmarks/results/commands.csv. Exports
and compiled code are cached first, as after any first run.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from results_file import write_results

DATA = Path(os.environ.get("STEADYTRACK_DATA", "data")).absolute()
MODEL = "--model", "yolox-nano", "--checkpoint", DATA / "yolox_nano_coco.pth"
FOOTAGE = {"small": "TUD-Campus", "large": "PETS09-S2L1"}  # 71 and 795 frames

# Each is a whole program, given a sequence and the weights.
PROGRAMS = {
    "VideoTracker.track": """
tracker = steadytrack.VideoTracker("yolox-nano", weights)
for result in tracker.track(sequence):
    result.tracks.ids
""",
    "VideoTracker.stream": """
import cv2, glob
stream = steadytrack.VideoTracker("yolox-nano", weights).stream()
for path in sorted(glob.glob(f"{sequence}/img1/*")):
    stream.update(cv2.imread(path))
""",
}
PREAMBLE = "import sys, steadytrack; _, sequence, weights = sys.argv"


def run(folder: str, *arguments: object) -> dict[str, float]:
    return run_python(folder, "-m", "steadytrack", *arguments)


def run_python(folder: str, *arguments: object) -> dict[str, float]:
    command = [sys.executable, *map(str, arguments)]
    start = time.perf_counter()
    child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"failed: {' '.join(command)}")
    return dict(seconds=round(time.perf_counter() - start, 1), MB=usage.ru_maxrss // 1024)


def commands(name: str) -> dict[str, tuple]:
    """In an order in which each finds what the earlier ones wrote."""
    sequence, tracks = DATA / "MOT15" / "train" / name, f"tracks/{name}.txt"
    dataset = "test_dataloader.dataset"
    where = "--cfg-options", f"{dataset}.data_root={sequence}", f"{dataset}.split=all"
    return {
        "darken frames": ("darken", sequence, f"dark/{name}"),
        "track": ("track", f"dark/{name}", *MODEL, "--out", "tracks", "--save-detections"),
        "track --offline --cvat": ("track", sequence, *MODEL, "--out", "o", "--offline", "--cvat"),
        "darken a video": ("darken", f"o/{name}.mp4", "dark.mp4"),
        "track --preview": ("track", f"dark/{name}", *MODEL, "--out", "o", "--preview"),
        "track --detections": ("track", "--detections", f"tracks/{name}.det.txt", "--out", "o"),
        "eval": ("eval", sequence, tracks),
        "eval --report": ("eval", sequence, tracks, "--report", "report.html"),
        "tune": ("tune", sequence, "--detections", "tracks", "--out", "mine.json"),
        "label": ("label", f"dark/{name}", *MODEL, "--out", "labels"),
        "test": ("test", "steadytrack_yolox-nano_night", MODEL[-1], *where),
        "export": ("export", *MODEL, "--out", "exported"),
        "adapt --minutes 1": ("adapt", f"dark/{name}", *MODEL, "--out", "adapted", "--minutes", 1),
        "finetune --minutes 1": ("finetune", sequence, *MODEL, "--out", "tuned", "--minutes", 1),
    }


def main() -> None:
    rows = []
    for size, name in FOOTAGE.items():
        with tempfile.TemporaryDirectory() as folder:
            for classes in ([], ["--classes", "all"]) if size == "small" else ():
                first = "track", DATA / "MOT15" / "train" / name, *MODEL, "--end", 0.2
                run(folder, *first, *classes, "--offline", "--out", "warm")
            for label, arguments in commands(name).items():
                rows.append(dict(command=label, input=size) | run(folder, *arguments))
                print(rows[-1], flush=True)
            for label, program in PROGRAMS.items():
                arguments = "-c", PREAMBLE + program, Path("dark", name), MODEL[-1]
                rows.append(dict(command=label, input=size) | run_python(folder, *arguments))
                print(rows[-1], flush=True)
    write_results("commands", rows)


if __name__ == "__main__":
    main()
