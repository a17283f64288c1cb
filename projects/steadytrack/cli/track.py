"""Track people in a video, a frame folder, a folder of either, a stream or a camera."""

import argparse
import math
import re
import signal
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from steadytrack.cli._model import add_model_arguments, image_size, positive_number, show_log
from steadytrack.errors import InputError

if TYPE_CHECKING:
    from steadytrack.workflows.track.job import TrackingJob


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", nargs="?", help="a path, a URL or a camera's number")
    add("--out", type=Path, required=True, metavar="DIR", help="gets NAME.txt, NAME.mp4 and more")
    add_model_arguments(parser)
    add("--size", type=image_size, metavar="WxH", help="the detector's input size")
    add("--preset", metavar="NAME", help="a tracker preset, or a file from `steadytrack tune`")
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
    add("--ignore-mask", type=Path, metavar="IMAGE", help="white where nobody is to be tracked")
    add("--no-video", action="store_true", help="write no annotated video")
    add("--save-detections", action="store_true", help="also write what --detections reads")
    add("--cvat", action="store_true", help="also write labels for CVAT, and the frames to check")
    add("--detections", type=Path, metavar="FILE", help="track these boxes, with no model")
    add("--camera-motion", type=Path, metavar="FILE", help="stored motion, for --detections")
    add(
        "--fps",
        type=positive_number,
        help="the rate of a frame folder or of --detections (default: 30)",
    )
    add("--runtime", choices=("auto", "torch"), default="auto", help="torch is plain float32")


def run(args: argparse.Namespace) -> None:
    if args.source is None and args.detections is None:
        raise InputError("name a video or a folder to track, or pass --detections")
    if args.camera_motion and not args.detections:
        raise InputError("--camera-motion goes with --detections; on a video it is measured")
    if args.detections and (args.model or args.checkpoint or args.front_end or args.preview):
        raise InputError(
            "--detections takes the place of a model and its front end; pass one or the other"
        )

    from steadytrack.media.images import read_image
    from steadytrack.system.allocator import keep_freed_memory
    from steadytrack.system.threads import share_cores_with_networks
    from steadytrack.workflows.track.job import TrackingJob

    keep_freed_memory()
    share_cores_with_networks()
    show_log()
    interrupted = threading.Event()
    job = TrackingJob(
        args.out,
        video=not args.no_video,
        offline=args.offline,
        save_detections=args.save_detections,
        cvat=args.cvat,
        start=args.start or 0.0,
        end=args.end,
        ignore_mask=read_image(args.ignore_mask).max(axis=2) > 127 if args.ignore_mask else None,
        should_stop=interrupted.is_set,
    )
    if args.detections:
        from steadytrack.workflows.track.stored_job import track_stored

        track_stored(job, args.detections, args.camera_motion, args.source, args.preset, args.fps)
    else:
        _track_footage(job, args, interrupted)
    print(f"Results are in {args.out}")
    if interrupted.is_set():
        raise KeyboardInterrupt


def _track_footage(job: "TrackingJob", args: argparse.Namespace, stop: threading.Event) -> None:
    from steadytrack.media.frames import FrameFolder
    from steadytrack.media.images import write_image
    from steadytrack.media.sources import find_sources
    from steadytrack.pipeline.video_tracker import VideoTracker
    from steadytrack.workflows.track.preview import preview

    sources = find_sources(args.source, beside=args.out)
    job.check([s.name for s in sources], [s.location for s in sources])
    options = dict(size=args.size, classes=args.classes, preset=args.preset, runtime=args.runtime)
    tracker = VideoTracker(args.model, args.checkpoint, front_end=_front_end(args), **options)
    for source in sources:
        if args.fps and isinstance(source, FrameFolder):
            source.frame_rate = args.fps
    if args.preview:
        for source in sources:
            write_image(
                args.out / f"{source.name}.preview.png", preview(tracker, source, args.start)
            )
        return

    def finish_this_frame(*_: object) -> None:
        stop.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    previous = signal.signal(signal.SIGINT, finish_this_frame)
    try:
        for source in sources:
            if not stop.is_set():
                print(job.run(source, tracker).summary())
    finally:
        signal.signal(signal.SIGINT, previous)


def _front_end(args: argparse.Namespace) -> bool | dict[str, object]:
    steps = dict(args.front_end)
    if "off" in steps and len(steps) > 1:
        raise InputError("--front-end off goes with no other setting")
    return "off" not in steps and {"hindsight": args.offline, **steps}


def _step(text: str) -> tuple[str, object]:
    name, _, value = text.partition("=")
    if text != "off" and not re.fullmatch(r"on|off|\d+\.?\d*|\.\d+", value):
        raise argparse.ArgumentTypeError(f"{text!r} is not off, STEP=on, STEP=off or STEP=NUMBER")
    return name.replace("-", "_"), value == "on" if value in ("on", "off", "") else float(value)


def _seconds(text: str) -> float:
    if not re.fullmatch(r"(\d+:){0,2}\d+(\.\d*)?", text):
        raise argparse.ArgumentTypeError(f"{text!r} is neither seconds nor H:MM:SS")
    return sum(float(part) * 60**power for power, part in enumerate(text.split(":")[::-1]))
