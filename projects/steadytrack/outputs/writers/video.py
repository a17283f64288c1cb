"""NAME.mp4: the footage with its tracks drawn on."""

import argparse

from steadytrack.outputs.annotated import AnnotatedVideo
from steadytrack.outputs.writer import Reads, Run, Writer
from steadytrack.pipeline.results import TrackedFrame


class VideoFile(Writer):
    suffixes = (".mp4",)
    reads = Reads.PICTURES

    @classmethod
    def add_arguments(cls, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--no-video", action="store_true", help="write no annotated video")

    @classmethod
    def is_wanted(cls, options: argparse.Namespace) -> bool:
        return not options.no_video

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._video = AnnotatedVideo(run.path(self.suffixes[0]), run)

    def write(self, result: TrackedFrame) -> None:
        self._video.write(result)

    def close(self) -> None:
        self._video.close()
