"""Score MOTChallenge results against labels, in per cent."""

import argparse
import json
import sys
from pathlib import Path

from steadytrack.errors import InputError
from steadytrack.formats.splits import SPLITS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("gt", type=Path, help="a label file, a sequence, a CVAT archive, or a folder of those")
    add(
        "results",
        type=Path,
        nargs="+",
        help="a file, or a folder with NAME.txt for each sequence; several are compared",
    )
    add("--split", choices=SPLITS, default="all", help="the frames to score")
    add("--json", action="store_true", help="print JSON instead of a table")
    add(
        "--classes",
        nargs="+",
        default=["person"],
        metavar="NAME",
        help="the names of classes 1, 2, ... of your own data (default: MOTChallenge's people)",
    )
    add("--detection", action="store_true", help="score the boxes by mAP and AR, without their ids")
    add("--report", type=Path, metavar="FILE.html", help="also write a page to look at")
    add(
        "--footage",
        type=Path,
        metavar="PATH",
        help="the report's video or frames, or a folder of them (default: the sequences' own)",
    )


def run(args: argparse.Namespace) -> None:
    if args.footage and not args.report:
        raise InputError("--footage is for the pictures of --report")
    if args.report and args.detection:
        raise InputError("--report shows tracks, so it does not go with --detection")
    if args.report and args.report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{args.report}: the name of a report ends in .html")

    from steadytrack.evaluation.comparison import compare

    comparison = compare(args.gt, args.results, args.split, args.detection, args.classes)
    for note in comparison.notes:
        print(note, file=sys.stderr)
    print(json.dumps(comparison.as_json(), indent=2) if args.json else comparison.as_text())
    if args.report:
        from steadytrack.outputs.report.page import write_report
        from steadytrack.system.claims import Claim

        name, inputs = args.report.name, [args.gt, *args.results]
        with Claim(args.report.parent, name, [name], args.gt, inputs) as claim:
            claim.begin(keep_earlier=True)
            write_report(args.report, comparison, args.footage)
        print(f"Wrote {args.report}", file=sys.stderr)
