"""NAME.cvat.zip and NAME.review.csv: labels to correct, and the frames to check first."""

import argparse

from steadytrack.formats.cvat_archive import write_archive
from steadytrack.outputs.review import doubtful_frames, write_review_list
from steadytrack.outputs.writer import Run, Writer
from steadytrack.pipeline.results import TrackedFrame
from steadytrack.structures.box_table import BoxTable


class LabellingFiles(Writer):
    suffixes = (".cvat.zip", ".review.csv")
    needs_footage = False

    @classmethod
    def add_arguments(cls, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "--cvat", action="store_true", help="also write labels for CVAT, and frames to check"
        )

    @classmethod
    def is_wanted(cls, options: argparse.Namespace) -> bool:
        return options.cvat

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._tables: list[BoxTable] = []

    def write(self, result: TrackedFrame) -> None:
        if len(result.tracks):
            self._tables.append(result.without_picture().as_table())

    def close(self) -> None:
        archive, review_list = map(self.run.path, self.suffixes)
        tracks = BoxTable.concatenate(self._tables)
        write_archive(archive, tracks, self.run.classes)
        write_review_list(review_list, doubtful_frames(tracks, self.run.frame_rate))
