"""Fit a tracker preset to labelled sequences."""

import argparse
from pathlib import Path

from steadytrack.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("labels", type=Path, metavar="GT", help="a sequence, a CVAT archive, or a folder of either")
    add("--out", type=Path, required=True, metavar="FILE", help="the preset file to write (JSON)")
    add(
        "--detections",
        type=Path,
        metavar="DIR",
        help="what `track --save-detections` wrote (default: each sequence's det/det.txt)",
    )
    add("--preset", default="default", metavar="NAME", help="the preset or file to start from")
    add(
        "--classes",
        nargs="+",
        default=["person"],
        metavar="NAME",
        help="the names of classes 1, 2, ... to fit on, as given to `track`",
    )
    add("--trials", type=int, default=200)
    add("--seed", type=int, default=0)


def run(args: argparse.Namespace) -> None:
    from steadytrack.association.presets import load_preset, preset_text
    from steadytrack.evaluation.summary import format_scores
    from steadytrack.system.claims import Claim
    from steadytrack.system.files import replacing
    from steadytrack.system.progress import progress_bar
    from steadytrack.workflows import tune as tuning

    if args.trials < 1 or not 0 <= args.seed < 2**32:
        raise InputError("--trials must be at least 1, and --seed from 0 to 4,294,967,295")
    start = load_preset(args.preset)
    clips = tuning.load_clips(args.labels, args.detections, args.classes)
    fitted_on, held_out = tuning.hold_out(clips)
    with Claim(args.out.parent, args.out.name, [args.out.name], source=args.labels) as claim:
        with progress_bar("Trials", args.trials) as advance:
            tuned = tuning.fit_settings(fitted_on, start, args.trials, args.seed, advance)
        claim.begin(keep_earlier=True)
        with replacing(args.out) as scratch:
            scratch.write_text(preset_text(tuned))

    rows = [
        (f"{part}, {name}", tuning.score_clips(clips, settings))
        for part, clips in (("fitted", fitted_on), ("held out", held_out))
        for name, settings in ((args.preset, start), ("tuned", tuned))
    ]
    print(format_scores(rows))
    print(f"Held out: {', '.join(clip.name for clip in held_out)}")
    if rows[3][1]["HOTA"] <= rows[2][1]["HOTA"]:
        print(f"The tuned preset is no better on what was held out: prefer {args.preset}.")
    print(f"Wrote {args.out}; use it with --preset {args.out}")
