"""Fit a detector to your own camera's footage, with no labels."""

import argparse
import time
from pathlib import Path

from steadytrack.cli._model import add_model_arguments, image_size, positive_number, show_log


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("footage", nargs="+", help="videos, frame folders, or folders of either")
    add("--out", type=Path, required=True, metavar="DIR", help="gets adapted.pth and a clip")
    add_model_arguments(parser)
    add("--minutes", type=positive_number, default=10.0, metavar="N", help="at most (default: 10)")
    add("--size", type=image_size, metavar="WxH", help="the detector's input size")
    add("--labelled", type=Path, nargs="+", default=[], metavar="DATA", help="labelled data sets")


def run(args: argparse.Namespace) -> None:
    started = time.monotonic()
    from steadytrack.system.allocator import import_for_good, keep_freed_memory
    from steadytrack.system.threads import share_cores_with_networks
    from steadytrack.workflows.footage import gather_recordings

    sources = gather_recordings(args.footage)

    import_for_good("steadytrack.components")
    from steadytrack.workflows.adapt.job import CHECKPOINT, CLIP, Adaptation

    keep_freed_memory()
    share_cores_with_networks()
    show_log()
    job = Adaptation(
        args.out,
        args.model,
        args.checkpoint,
        minutes=args.minutes,
        labelled=args.labelled,
        size=args.size,
        device=args.device,
        classes=args.classes,
    )
    result = job.run(sources, started)
    print(
        f"Learnt from {result.boxes} model-labelled boxes in {result.frames} frames, in "
        f"{result.steps} steps\n  Agreement with those labels on held-out frames: "
        f"{result.agreement_before:.1f} before, {result.agreement_after:.1f} after"
    )
    if not result.kept:
        weights = "an earlier run's weights" if result.is_earlier else "the weights it started from"
        print(
            f"  Adapting did not help, so {CHECKPOINT} holds {weights}. "
            f"Try more {'footage with people in it' if result.steps else 'minutes'}."
        )
    print(f"Watch {args.out / CLIP}, then track with --checkpoint {args.out / CHECKPOINT}")
