"""Make a night copy of a data set, a sequence, a frame folder or a video."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path)
    parser.add_argument("target", type=Path, help="a new folder, or a new .mp4 for a video")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--level",
        choices=("night", "deep"),
        default="night",
        help="night is CRTrack's model; deep is nearly black, like unlit footage",
    )


def run(args: argparse.Namespace) -> None:
    from steadytrack.system.allocator import keep_freed_memory
    from steadytrack.workflows.darken import darken

    keep_freed_memory()
    frames = darken(args.source, args.target, args.level, args.seed)
    print(f"Wrote {frames} frames to {args.target}")
