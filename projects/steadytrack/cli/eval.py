"""Score MOTChallenge results against labels, in per cent."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path

from steadytrack.data.splits import SPLITS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gt", type=Path, help="a label file, a sequence, or a folder of either")
    parser.add_argument("results", type=Path, help="a file, or a folder with NAME.txt for each")
    parser.add_argument("--split", choices=SPLITS, default="all", help="the frames to score")
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    parser.add_argument(
        "--classes",
        nargs="+",
        default=["person"],
        metavar="NAME",
        help="the names of classes 1, 2, ... of your own data (default: MOTChallenge's people)",
    )
    parser.add_argument(
        "--detection",
        action="store_true",
        help="score the boxes as detections, by mAP and AR, without their ids",
    )


def run(args: argparse.Namespace) -> None:
    from steadytrack.evaluation.pairing import pair_up
    from steadytrack.evaluation.summary import score_detections, score_sequences

    pairing = pair_up(args.gt, args.results, args.split, args.detection)
    if pairing.without_results:
        missing = ", ".join(pairing.without_results)
        print(f"No results for {missing}: counted as misses", file=sys.stderr)
    score = score_detections if args.detection else score_sequences
    summary = score(pairing.labels, pairing.results, dict(enumerate(args.classes, start=1)))
    print(json.dumps(asdict(summary), indent=2) if args.json else summary.as_text())
