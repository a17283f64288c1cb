"""Generate a night street, train on it, and track a clip of another. Nothing is downloaded."""

import argparse
import shlex
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=Path("demo_output"), metavar="DIR")


def run(args: argparse.Namespace) -> None:
    print("This demo's streets and people are generated. Its scores say nothing of real footage.")

    import torch

    from steadytrack.workflows.demo import steps

    # A network this small gains little from threads, and they stall it when a core is busy.
    torch.set_num_threads(1)
    summary = steps.run_demo(args.out)
    print(f"\nOnline scores on a street that training never saw:\n{summary.as_text()}\n")
    print(f"Watch {shlex.quote(str(args.out / f'{steps.CLIP}.mp4'))}")
    print("The demo's model knows only drawn figures. For your own video, run:\n")
    print("    steadytrack track YOUR_VIDEO.mp4 --out tracks")
