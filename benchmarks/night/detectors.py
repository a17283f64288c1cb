"""Scores the detectors of docs/models.md with no flag: on real nights, and on TUD-Stadtmitte.

It reads $STEADYTRACK_DATA, and writes benchmarks/results/detectors_accuracy.csv.
"""

import argparse
import tempfile
from pathlib import Path

from footage import DATA
from real_night import PICTURES, picture_scores
from results import record

from steadytrack import VideoTracker
from steadytrack.cli import main as steadytrack
from steadytrack.evaluation.summary import score_sequences
from steadytrack.formats.mot_files import read_results
from steadytrack.formats.sequences import MOTSequence

FILES = "yolox_nano_coco.onnx", "rtmdet_nano_person.onnx", "deimv2_atto_coco.onnx"
MODELS = {"yolox-nano": "yolox-nano"} | {name: str(DATA / "test-models" / name) for name in FILES}
STREET = DATA / "MOT15" / "train" / "TUD-Stadtmitte"


def street_hota(model: str, *flags: str) -> float:
    with tempfile.TemporaryDirectory() as out:
        steadytrack(["track", str(STREET), "--model", model, "--out", out, "--no-video", *flags])
        tracks = read_results(Path(out, f"{STREET.name}.txt"))
    labels = MOTSequence(STREET).labels
    return round(score_sequences({STREET.name: labels}, {STREET.name: tracks}).combined["HOTA"], 2)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--detectors", nargs="+", choices=MODELS, default=MODELS)
    for name in parser.parse_args().detectors:
        night = picture_scores(VideoTracker(MODELS[name]), PICTURES["bdd-night"])
        measures = {
            "bdd-night AP50": night["AP50"],
            "TUD-Stadtmitte HOTA": street_hota(MODELS[name]),
            "with --every 1": street_hota(MODELS[name], "--every", "1"),
        }
        record("detectors_accuracy", dict(detector=name), measures)
