"""Track people in videos, frame folders, folders of either, streams and cameras."""

import argparse
import math
import re
from datetime import datetime
from pathlib import Path

from steadytrack.cli._model import add_model_arguments, image_size, positive_number, show_log
from steadytrack.errors import InputError

_NOT_WITH_DETECTIONS = (
    *("model", "checkpoint", "size", "runtime", "every", "front_end", "preview", "save_detections"),
)
_WITH_PREVIEW = (
    *("source", "out", "model", "checkpoint", "classes", "device", "size", "preset", "embedder"),
    *("every", "preview", "start", "fps", "runtime", "no_video", "run"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    from steadytrack.outputs.writer import all_writers

    add = parser.add_argument
    add("source", nargs="*", metavar="SOURCE", help="a path, a URL or a camera's number")
    add("--out", type=Path, required=True, metavar="DIR", help="gets NAME.txt, NAME.mp4 and more")
    add_model_arguments(parser)
    add("--size", type=image_size, metavar="WxH", help="the detector's input size")
    add("--embedder", metavar="FILE.onnx", help="a re-identification model, for appearance")
    add("--preset", metavar="NAME", help="a tracker preset, or a file from `steadytrack tune`")
    add("--every", type=_count, metavar="N", help="detect on every N-th frame (default: as needed)")
    add(
        "--front-end",
        nargs="+",
        type=_step,
        default=[],
        metavar="STEP=VALUE",
        help="off, or fix some of gain, scale, white_balance, temporal and smoothing",
    )
    add("--preview", action="store_true", help="only compare settings, in NAME.preview.png")
    add("--offline", action="store_true", help="refine the tracks with later frames")
    add("--start", type=_seconds, metavar="TIME", help="seconds, or H:MM:SS")
    add("--end", type=_seconds, default=math.inf, metavar="TIME")
    add("--start-time", type=_clock, metavar="WHEN", help="the first frame's, as 2027-01-05T22:00")
    add("--ignore-mask", type=Path, metavar="IMAGE", help="white where nobody is to be tracked")
    add("--blur", action="store_true", help="hide people in every picture that is written")
    add("--detections", type=Path, metavar="FILE", help="track these boxes, with no model")
    add("--camera-motion", type=Path, metavar="FILE", help="stored motion, for --detections")
    add("--fps", type=positive_number, help="the rate of a source with no clock (default: 30)")
    add("--runtime", choices=("auto", "torch"), help="torch is plain float32 (default: auto)")
    for writer in all_writers():
        writer.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    _refuse_idle_flags(args)

    from steadytrack.system.allocator import import_for_good, keep_freed_memory
    from steadytrack.system.threads import share_cores_with_networks

    command = import_for_good("steadytrack.workflows.track.command")
    keep_freed_memory()
    share_cores_with_networks()
    show_log()
    command.track(args)


def _refuse_idle_flags(args: argparse.Namespace) -> None:
    """A flag that could have no effect beside the others is refused, not passed over."""
    parser = argparse.ArgumentParser()
    add_arguments(parser)
    given = [name for name, value in vars(args).items() if value != parser.get_default(name)]
    if not args.source and not args.detections:
        raise InputError("name a video or a folder to track, or pass --detections")
    if args.camera_motion and not args.detections:
        raise InputError("--camera-motion goes with --detections; on a video it is measured")
    if args.detections:
        idle = [*_NOT_WITH_DETECTIONS, *([] if args.embedder else ["device"])]
        _refuse(set(given).intersection(idle), "--detections, which takes the place of a model")
        if len(args.source) > 1:
            raise InputError("--detections holds the boxes of one source, so name only that")
    if args.preview:
        _refuse(set(given).difference(_WITH_PREVIEW), "--preview, which only compares settings")
    if args.every not in (None, 1):
        _refuse({"save_detections", "blur"} & set(given), "--every: it needs each frame's boxes")
    if args.blur and args.classes and not {"person", "pedestrian", "all"} & set(args.classes):
        raise InputError("--blur hides what is detected, so --classes must include person")


def _refuse(names: set[str], other: str) -> None:
    if names:
        raise InputError(f"--{min(names).replace('_', '-')} does not go with {other}")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _clock(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text.replace("Z", "+00:00"))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a time like 2027-01-05T22:00") from None


def _step(text: str) -> tuple[str, object]:
    name, _, value = text.partition("=")
    if text != "off" and not re.fullmatch(r"on|off|\d+\.?\d*|\.\d+", value):
        raise argparse.ArgumentTypeError(f"{text!r} is not off, STEP=on, STEP=off or STEP=NUMBER")
    return name.replace("-", "_"), value == "on" if value in ("on", "off", "") else float(value)


def _seconds(text: str) -> float:
    if not re.fullmatch(r"(\d+:){0,2}\d+(\.\d*)?", text):
        raise argparse.ArgumentTypeError(f"{text!r} is neither seconds nor H:MM:SS")
    return sum(float(part) * 60**power for power, part in enumerate(text.split(":")[::-1]))
