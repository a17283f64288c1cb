"""Trains CRTrack's nano recipe and scores it on the night benchmark.

`python benchmarks/crtrack/night.py` darkens the data under $STEADYTRACK_DATA, trains the three
phases, and writes benchmarks/results/crtrack_night.csv. Run again, it goes on where it stopped.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
from pathlib import Path

RESULTS = Path(__file__).parents[1] / "results" / "crtrack_night.csv"
PHASES = (
    ("yolox-nano_1xb8-8e_night", "epoch_8.pth"),
    ("semi-yolox-nano_1xb8-3e_night", "best.pth"),
    ("crtrack_yolox-nano_night", "iter_800.pth"),
)
SCORES = {f"track/{name}": name for name in ("HOTA", "DetA", "AssA", "MOTA", "IDF1", "IDSW")}
SCORES |= {"track/offline/HOTA": "offline HOTA", "det/mAP": "mAP", "det/AR": "AR"}


def steadytrack(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "steadytrack", *map(str, arguments)], check=True)


def train(work_dir: Path) -> Path:
    checkpoint = None
    for config, result in PHASES:
        start = ["--cfg-options", f"load_from={checkpoint}"] if checkpoint else []
        steadytrack("train", config, "--work-dir", work_dir / config, "--resume", *start)
        checkpoint = work_dir / config / result
    assert checkpoint is not None
    return checkpoint


def score(folder: Path, config: str, checkpoint: Path) -> dict[str, float]:
    if not list(folder.glob("2*/2*.json")):
        offline = "--cfg-options", "test_evaluator.0.offline=True"
        steadytrack("test", config, checkpoint, "--work-dir", folder, *offline)
    scores = json.loads(max(folder.glob("2*/2*.json")).read_text())
    return {name: round(scores[key], 1) for key, name in SCORES.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work-dir", type=Path, default=Path("work_dirs"))
    parser.add_argument("--checkpoint", type=Path, help="score this instead of training")
    args = parser.parse_args()
    data = Path(os.environ.get("STEADYTRACK_DATA", "data"))
    for name in ("MOT17", "MOT17-stride5", "MOT15"):
        steadytrack("darken", data / name, data / "night" / name, "--seed", 0)
    trained, coco = args.checkpoint or train(args.work_dir), data / "yolox_nano_coco.pth"

    runs = (
        ("trained", "crtrack_yolox-nano_night", trained),
        ("trained", "crtrack-paper_yolox-nano_night", trained),
        ("COCO", "bytetrack_semi-yolox-nano", coco),
    )
    rows = [
        dict(weights=weights, config=config)
        | score(args.work_dir / "scores" / f"{weights}_{config}", config, checkpoint)
        for weights, config, checkpoint in runs
    ]
    with RESULTS.open("w", newline="") as file:
        table = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        table.writeheader()
        table.writerows(rows)
    print(RESULTS.read_text())


if __name__ == "__main__":
    main()
