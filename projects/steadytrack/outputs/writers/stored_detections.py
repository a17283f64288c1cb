"""NAME.det.txt and NAME.camera_motion.txt: what `track --detections` and `tune` read."""

import argparse

from steadytrack.formats.mot_files import format_rows
from steadytrack.outputs.text_files import LineWriter
from steadytrack.outputs.writer import Reads
from steadytrack.pipeline.results import TrackedFrame
from steadytrack.structures.box_table import BoxTable


class DetectionRows(LineWriter):
    suffixes = (".det.txt",)
    reads = Reads.DETECTIONS

    @classmethod
    def add_arguments(cls, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "--save-detections", action="store_true", help="also write what --detections reads"
        )

    @classmethod
    def is_wanted(cls, options: argparse.Namespace) -> bool:
        return options.save_detections

    def write(self, result: TrackedFrame) -> None:
        boxes, scores, labels = result.detections
        self.append(format_rows(BoxTable.of(result.index + 1, -1, boxes, scores, labels + 1)))


class CameraMotionRows(LineWriter):
    suffixes = (".camera_motion.txt",)
    reads = Reads.DETECTIONS

    @classmethod
    def is_wanted(cls, options: argparse.Namespace) -> bool:
        return DetectionRows.is_wanted(options)

    def write(self, result: TrackedFrame) -> None:
        if result.camera_motion is not None:
            numbers = ",".join(f"{value:.8g}" for value in result.camera_motion.ravel())
            self.append(f"{result.index + 1},{numbers}\n")
