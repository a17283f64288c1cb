"""Teach a detector your own labelled pictures."""

import argparse
import time
from pathlib import Path
from typing import TYPE_CHECKING

from steadytrack.cli._model import add_model_arguments, positive_number

if TYPE_CHECKING:
    from steadytrack.workflows.finetune.job import Outcome


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    kinds = "COCO JSON, a YOLO folder or data.yaml, MOTChallenge sequences, or an exported zip"
    add("data", type=Path, nargs="+", metavar="DATA", help=f"{kinds}; kinds may be mixed")
    add("--out", type=Path, required=True, metavar="DIR", help="gets model.pth and config.py")
    add("--unlabelled", nargs="+", default=[], metavar="FOOTAGE", help="videos or pictures")
    add("--val", type=Path, metavar="DATA", help="score on this (default: hold out part of each)")
    add("--classes", nargs="+", metavar="NAME", help="what to learn (default: all that have boxes)")
    add_model_arguments(parser, with_classes=False, with_device=False)
    add("--minutes", type=positive_number, default=15.0, metavar="N", help="in all (default: 15)")


def run(args: argparse.Namespace) -> None:
    started = time.monotonic()
    from steadytrack.formats.labelled.reading import reading_once
    from steadytrack.system.allocator import import_for_good
    from steadytrack.system.claims import Claim
    from steadytrack.system.threads import share_cores_with_networks
    from steadytrack.workflows.finetune.data import Data
    from steadytrack.workflows.finetune.runs import OUTPUTS
    from steadytrack.workflows.footage import gather_recordings

    footage = gather_recordings(args.unlabelled)
    classes = None if args.classes == ["all"] else args.classes
    with reading_once():
        data = Data.read(args.data, args.val, classes)
        print(data.summary(), end="\n\n", flush=True)
        source = sorted(path.resolve() for path in args.data), classes
        inputs = [*args.data, *args.unlabelled, args.val, args.model, args.checkpoint]
        with Claim(args.out, "finetune", OUTPUTS, source, inputs) as claim:
            import_for_good("steadytrack.components")
            from steadytrack.workflows.finetune.job import FineTuning
            from steadytrack.workflows.finetune.pacing import Budget

            share_cores_with_networks()
            claim.begin(keep_earlier=True)
            job = FineTuning(data, args.out, args.model, args.checkpoint, footage)
            outcome = job.run(Budget(60 * args.minutes, started))
    _report(outcome, data.classes, args.out)


def _report(outcome: "Outcome", classes: tuple[str, ...], out: Path) -> None:
    from steadytrack.workflows.finetune.job import Kept
    from steadytrack.workflows.finetune.runs import MODEL, PLOT
    from steadytrack.workflows.finetune.scores import score_table

    print(f"After {outcome.steps:,} steps, on {outcome.pictures:,} pictures not trained on:")
    print(score_table(outcome.scores, classes), end="\n\n")
    if outcome.kept is not Kept.TRAINED:
        better = "an earlier run's" if outcome.kept is Kept.EARLIER else "the starting"
        print(
            f"This run did not do better, so {MODEL} holds {better} weights. "
            f"Its own are in {outcome.trained}."
        )
    folder = outcome.trained.parent if outcome.kept is Kept.EARLIER else out
    print(f"See {folder / PLOT}, then track with --checkpoint {out / MODEL}")
