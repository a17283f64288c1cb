"""A clip with two models' tracks side by side."""

import itertools
from pathlib import Path

import numpy as np

from steadytrack.media.drawing import Annotator, caption
from steadytrack.media.video_writer import VideoWriter
from steadytrack.pipeline.video_tracker import VideoTracker
from steadytrack.system.files import replacing
from steadytrack.workflows.adapt.stretches import Stretch

FRAMES = 60


def write_comparison(path: Path, stretch: Stretch, trackers: dict[str, VideoTracker]) -> None:
    """The start of the stretch under each tracker, captioned with its name."""
    size = next(iter(trackers.values())).size
    frames = itertools.islice(stretch.source.frames(size, stretch.start, stretch.end), FRAMES)
    sides = {name: (one.stream(), Annotator(one.classes)) for name, one in trackers.items()}
    with replacing(path) as scratch, VideoWriter(scratch, stretch.source.frame_rate) as writer:
        for frame in frames:
            panels = []
            for name, (stream, annotator) in sides.items():
                result = stream.update_frame(frame)
                panels.append(caption(annotator.draw(result.picture(), result.tracks), [name]))
            writer.write(np.hstack(panels), frame.timestamp - stretch.start)
