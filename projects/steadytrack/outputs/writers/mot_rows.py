"""NAME.txt: the tracks as MOTChallenge rows."""

from steadytrack.formats.mot_files import format_rows
from steadytrack.outputs.text_files import LineWriter
from steadytrack.pipeline.results import TrackedFrame


class MOTRows(LineWriter):
    suffixes = (".txt",)
    needs_footage = False

    def write(self, result: TrackedFrame) -> None:
        if len(result.tracks):
            self.append(format_rows(result.without_picture().as_table()))
