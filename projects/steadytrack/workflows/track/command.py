"""From the flags of `steadytrack track` to a job, and its run."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from steadytrack import __version__
from steadytrack.errors import InputError
from steadytrack.media.blank import BlankFootage
from steadytrack.media.masks import read_mask
from steadytrack.outputs.writer import Writer, default_options
from steadytrack.pipeline.video_tracker import VideoTracker
from steadytrack.system.claims import digest, require_writable
from steadytrack.system.files import file_identity
from steadytrack.workflows.footage import Placed, gather_footage
from steadytrack.workflows.track.batch import track_all
from steadytrack.workflows.track.job import TrackingJob, wanted_writers
from steadytrack.workflows.track.preview import write_preview
from steadytrack.workflows.track.stored import open_stored

_NO_EFFECT_ON_FILES = ("source", "out", "run", "show")


def track(args: argparse.Namespace) -> None:
    """Everything that can be refused is refused before a model is loaded."""
    writers = wanted_writers(args)
    mask = read_mask(args.ignore_mask) if args.ignore_mask else None
    if args.detections:
        named = args.source[0] if args.source else None
        stored, source = open_stored(
            args.detections, args.camera_motion, named, args.classes, args.fps
        )
        footage = [Placed(source, Path())]
        if isinstance(source, BlankFootage):
            writers = _writers_without_footage(args, writers, source)
        options = dict(model=stored, classes="all", every=1, front_end=False)
    else:
        footage = gather_footage(args.source, args.fps)
        options = _model_options(args)
    if args.offline and any(placed.source.is_live for placed in footage):
        raise InputError("--offline needs a recording, not a camera or a stream")
    if args.start_time and len(footage) > 1:
        raise InputError("--start-time is for one source; several each have their own")
    require_writable(args.out)

    shared = dict(preset=args.preset, embedder=args.embedder, device=args.device)
    tracker = VideoTracker(**options, **shared)  # type: ignore[arg-type]
    if args.preview:
        for source, subfolder in footage:
            print(f"Wrote {write_preview(tracker, source, args.start, args.out / subfolder)}")
        return
    inputs = _input_files(args)
    job = TrackingJob(
        args.out,
        tracker,
        args,
        writers,
        start=args.start or 0.0,
        end=args.end,
        offline=args.offline,
        blur=args.blur,
        ignore_mask=mask,
        start_time=args.start_time,
        inputs=inputs,
        resume_key=_resume_key(args, inputs) if len(footage) > 1 else None,
    )
    track_all(job, footage)


def _model_options(args: argparse.Namespace) -> dict[str, object]:
    steps = dict(args.front_end)
    if "off" in steps and len(steps) > 1:
        raise InputError("--front-end off goes with no other setting")
    return dict(
        model=args.model,
        checkpoint=args.checkpoint,
        size=args.size,
        classes=args.classes,
        runtime=args.runtime or "auto",
        every=1 if args.save_detections or args.blur else args.every,
        front_end="off" not in steps and {"hindsight": args.offline, **steps},
    )


def _writers_without_footage(
    args: argparse.Namespace, writers: Sequence[type[Writer]], source: BlankFootage
) -> list[type[Writer]]:
    """Those that can do without. Asking for any other is refused."""
    unasked = wanted_writers(default_options())
    flags = [name for name in ("ignore_mask", "embedder", "blur", "start_time") if vars(args)[name]]
    for writer in writers:
        if writer.needs_footage and writer not in unasked:
            flags += vars(default_options([writer]))
    if flags:
        raise InputError(f"--{flags[0].replace('_', '-')} needs the footage too; name it as SOURCE")
    if args.cvat and next(source.raw_frames()).index < 0:
        raise InputError(f"{args.detections} has a frame 0, but CVAT's archive counts from 1")
    return [writer for writer in writers if not writer.needs_footage]


def _input_files(args: argparse.Namespace) -> list[Path]:
    """The files that flags name, such as the checkpoint and the mask."""
    values = [value for name, value in vars(args).items() if name not in _NO_EFFECT_ON_FILES]
    paths = [Path(value) for value in values if isinstance(value, str | Path)]
    return [path for path in paths if path.exists()]


def _resume_key(args: argparse.Namespace, inputs: Sequence[Path]) -> str:
    """Changes with anything that could change a source's files."""
    flags = {
        name: str(value) for name, value in vars(args).items() if name not in _NO_EFFECT_ON_FILES
    }
    files = [
        file for path in inputs for file in (sorted(path.iterdir()) if path.is_dir() else [path])
    ]
    return digest([__version__, flags, [file_identity(file) for file in files]])
