"""Adapts the COCO YOLOX-nano to the first half of a dark sequence, and scores the second.

No label is read but for the scores. It writes benchmarks/results/adapt.csv.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from footage import DATA, clip
from results import record
from scoring import scores

from steadytrack import VideoTracker
from steadytrack.formats.sequences import MOTSequence
from steadytrack.system.threads import usable_cores

CAMERAS = "MOT15/train/PETS09-S2L1", "MOT17/train/MOT17-09-FRCNN", "MOT17/train/MOT17-11-FRCNN"
COCO = DATA / "yolox_nano_coco.pth"


def measure(sequence: MOTSequence, light: str, minutes: float) -> dict[str, float]:
    first, second = (clip(sequence, split, light) for split in ("train-half", "val-half"))
    with tempfile.TemporaryDirectory() as out:
        options = "--out", out, "--model", "yolox-nano", "--checkpoint", COCO, "--minutes", minutes
        command = sys.executable, "-m", "steadytrack", "adapt", first.path, *options
        start = time.monotonic()
        subprocess.run([str(part) for part in command], check=True)
        row = dict(cores=usable_cores(), seconds=round(time.monotonic() - start))
        after = scores(VideoTracker(checkpoint=Path(out, "adapted.pth")), [second])
    before = scores(VideoTracker("yolox-nano", COCO), [second])
    for name in ("HOTA", "MOTA", "IDF1", "mAP"):
        row |= {f"{name} before": before[name], f"{name} after": after[name]}
    return row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    minutes = parser.parse_args().minutes
    for camera in CAMERAS:
        for light in ("night", "deep"):
            sequence = MOTSequence(DATA / camera)
            key = dict(camera=sequence.name, light=light, minutes=f"{minutes:g}")
            record("adapt", key, measure(sequence, light, minutes))
