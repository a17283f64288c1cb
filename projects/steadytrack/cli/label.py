"""Label footage by tracking it, so that a training config can learn from it."""

import argparse
from pathlib import Path

from steadytrack.cli._model import add_model_arguments, image_size, positive_number, show_log
from steadytrack.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("footage", nargs="+", help="videos, frame folders, or folders of either")
    add("--out", type=Path, required=True, metavar="DIR", help="a new or empty folder")
    add_model_arguments(parser, with_classes=False)
    add("--size", type=image_size, metavar="WxH", help="the detector's input size")
    add(
        "--max-frames",
        type=positive_number,
        default=10_000,
        metavar="N",
        help="stop at about this many, spread over the footage (default: 10000)",
    )


def run(args: argparse.Namespace) -> None:
    from steadytrack.formats.sequences import require_distinct_names
    from steadytrack.system.threads import share_cores_with_networks
    from steadytrack.workflows.footage import gather_recordings

    sources = gather_recordings(args.footage)
    require_distinct_names(source.name for source in sources)
    args.out.mkdir(parents=True, exist_ok=True)
    if any(args.out.iterdir()):
        raise InputError(f"{args.out} holds other files; choose a new or empty folder")

    from steadytrack.workflows.adapt.labelling import NOBODY, count_boxes, open_teacher
    from steadytrack.workflows.adapt.model_labelled import write_sequences

    share_cores_with_networks()
    show_log()
    teacher = open_teacher(args.model, args.checkpoint, args.device)
    size, frames, people = args.size or teacher.info.input_size, 0, 0
    for stretch in write_sequences(teacher, sources, size, args.out, args.max_frames):
        frames, people = frames + len(stretch), people + count_boxes(stretch)
    if not people:
        raise InputError(NOBODY)
    print(f"Wrote {people} model-labelled boxes in {frames} frames to {args.out}")
