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
    frames = itertools.islice(stretch.source.raw_frames(stretch.start, stretch.end), FRAMES)
    copies = itertools.tee(frames, len(trackers))
    sides = [one.stream().follow(copy) for one, copy in zip(trackers.values(), copies, strict=True)]
    annotators = {name: Annotator(tracker.classes) for name, tracker in trackers.items()}
    size = next(iter(trackers.values())).size
    with replacing(path) as scratch, VideoWriter(scratch, stretch.source.frame_rate) as writer:
        for results in zip(*sides, strict=True):
            panels = [
                caption(annotator.draw(result.picture(size), result.tracks), [name])
                for (name, annotator), result in zip(annotators.items(), results, strict=True)
            ]
            writer.write(np.hstack(panels), results[0].timestamp - stretch.start)
