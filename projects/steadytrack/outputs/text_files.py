"""Text files that stay whole when the disk fills."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from steadytrack.outputs.writer import Run, Writer

_BLOCK = 4096


class LineWriter(Writer):
    """Adds lines to one file, frame by frame, so that a run that is killed keeps its work."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._file = run.path(self.suffixes[0]).open("wb", buffering=0)

    def append(self, text: str) -> None:
        """Write all of a frame's text or, on a full disk, none: half a row would be misread."""
        left = data = text.encode()
        try:
            while left:
                left = left[self._file.write(left) :]
        except OSError:
            if written := len(data) - len(left):
                self._file.truncate(self._file.tell() - written)
            raise

    def close(self) -> None:
        self._file.close()


class ReservedTable:
    """A CSV file that is written at the end, into room that was set aside as its rows arose."""

    def __init__(self, path: Path, header: Sequence[str]) -> None:
        self._path, self._header = path, header
        self._scratch = path.with_name(f".{path.name}.part")
        self._scratch.write_bytes(b"")
        self._held = self._promised = 0
        self.reserve(len(",".join(header)) + 2)

    def reserve(self, size: int) -> None:
        """Set aside `size` more bytes. If the disk is full, this is what raises."""
        while self._held < self._promised + size:
            with self._scratch.open("ab") as file:
                file.write(b" " * _BLOCK)
            self._held += _BLOCK
        self._promised += size

    def write(self, rows: Iterable[Sequence[object]]) -> None:
        text = io.StringIO()
        csv.writer(text).writerows([self._header, *([as_text(c) for c in row] for row in rows)])
        with self._scratch.open("r+b") as file:
            file.write(text.getvalue().encode(errors="replace"))
            file.truncate()
        self._scratch.replace(self._path)


def as_text(cell: object) -> object:
    """Keeps a spreadsheet from running the cell as a formula."""
    is_formula = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if is_formula else cell
