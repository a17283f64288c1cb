"""One run of `steadytrack track --detections`."""

import math
from pathlib import Path

import numpy as np

from steadytrack.errors import InputError
from steadytrack.formats.mot_files import read_camera_motion, read_detections
from steadytrack.formats.sequences import MOTSequence
from steadytrack.media.frames import FrameFolder
from steadytrack.media.sources import open_source
from steadytrack.pipeline.stored import track_detections
from steadytrack.structures.frames import DEFAULT_FRAME_RATE
from steadytrack.workflows.track.job import TrackingJob


def track_stored(
    job: TrackingJob,
    detections_path: Path,
    motion_path: Path | None,
    footage: str | None,
    preset: str | None,
    frame_rate: float | None,
) -> None:
    """Write the MOTChallenge text and, if there is footage to draw on, the other files too.

    A sequence's `det/det.txt` takes that sequence's name and frame rate.
    """
    detections = read_detections(detections_path)
    if len(detections) and not 0 <= detections.scores.min() <= detections.scores.max() <= 1:
        raise InputError(f"{detections_path}: the scores in column 7 must be from 0 to 1")
    sequence = MOTSequence(detections_path.absolute().parent.parent)
    in_sequence = sequence.detections_path == detections_path.absolute()
    has_no_frames = footage and Path(footage).absolute() == sequence.root and not sequence.images
    source = open_source(footage) if footage and not has_no_frames else None
    if isinstance(source, FrameFolder) and frame_rate:
        source.frame_rate = frame_rate
    if source:
        name, rate = source.name, source.frame_rate
    elif in_sequence:
        name, rate = sequence.name, frame_rate or sequence.frame_rate
    else:
        name, rate = detections_path.stem.removesuffix(".det"), frame_rate or DEFAULT_FRAME_RATE
    if source is None and job.ignore_mask is not None:
        raise InputError("--ignore-mask needs the footage too, to know the size of its frames")
    if job.cvat and len(detections) and detections.frames[0] < 1:
        raise InputError(f"{detections_path} has a frame 0, but CVAT's archive counts from 1")
    if source and len(detections):
        first, last = detections.frames[[0, -1]]
        if first < 1 or last > (source.length or math.inf):
            raise InputError(
                f"{detections_path} has frames {first} to {last}, but those of {name} run from 1 "
                f"to {source.length or 'its end'}"
            )
    job.check([name], [motion_path, footage, detections_path])

    times = np.maximum(detections.frames - 1, 0) / rate
    tracks = track_detections(
        detections[(times >= job.start) & (times < job.end)],
        preset or "default",
        camera_motion=read_camera_motion(motion_path) if motion_path else None,
        frame_rate=rate,
        offline=job.offline,
    )
    if source:
        job.replay(source, tracks)
    else:
        job.write_without_footage(name, rate, tracks)
    print(f"{name}: {len(np.unique(tracks.ids))} tracked")
