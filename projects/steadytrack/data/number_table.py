"""Reads a text table of numbers the way people save one."""

import io
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from steadytrack.errors import InputError

_MAX_COLUMNS = 64
_FIRST_ROW = re.compile(r"""^[ \t"']*[-+]?\d[^\n]*""", re.MULTILINE)


class NumberTable(NamedTuple):
    """`values` is (rows, columns); `lines` is (rows,), each row's line in the file, from 1."""

    path: Path
    values: np.ndarray
    lines: np.ndarray

    def refuse(self, bad_rows: np.ndarray, cause: str) -> None:
        """Raise for the first row that the (rows,) mask marks, if any."""
        if bad_rows.any():
            raise InputError(f"{self.path}, line {self.lines[bad_rows.argmax()]}: {cause}")


def read_numbers(path: Path, min_columns: int) -> NumberTable:
    """Read rows of finite numbers, all of one length.

    Commas, semicolons, tabs or spaces may separate them. Empty rows, `#` comments, trailing
    separators and lines of text above the first row are passed over.
    """
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    first_row = _FIRST_ROW.search(text)
    if first_row is None:
        if len(text.strip().splitlines()) > 1:
            raise InputError(f"{path}: no row starts with a frame number")
        return NumberTable(path, np.empty((0, min_columns)), np.empty(0, int))

    cells = _parse(path, text, first_row)
    lines = cells.index.to_numpy() + 1
    filled = cells.notna().to_numpy()
    values = cells.apply(pd.to_numeric, errors="coerce").to_numpy(np.float64)
    lengths = filled.shape[1] - filled[:, ::-1].argmax(axis=1)
    width = int(np.bincount(lengths).argmax())
    table = NumberTable(path, values[:, :width], lines)
    table.refuse(lengths < min_columns, f"fewer than {min_columns} columns")
    table.refuse(lengths != width, f"other rows have {width} columns, and this one does not")
    unusable = ~np.isfinite(table.values)
    if unusable.any():
        row, column = np.argwhere(unusable)[0]
        cell = repr(str(cells.iat[row, column])) if filled[row, column] else "empty"
        table.refuse(unusable.max(axis=1), f"column {column + 1} is {cell}, not a number")
    return table


def _parse(path: Path, text: str, first_row: re.Match[str]) -> pd.DataFrame:
    """The cells of the rows that hold any, indexed by line from 0."""
    skipped = text.count("\n", 0, first_row.start())
    body = text[first_row.start() :]
    separator = next((mark for mark in ";\t," if mark in first_row[0].strip()), r"\s+")
    if separator == "\t" and ",\t" in first_row[0]:
        separator = ","
    if separator in ";\t":
        body = body.replace(",", ".")
    if "#" in body:
        # pandas would drop these lines, and with them the count of lines.
        body = re.sub(r"(?m)^[ \t]*#.*$", "", body)
    columns = min(len(re.split(separator, first_row[0])) + 4, _MAX_COLUMNS)
    try:
        cells = pd.read_csv(
            io.StringIO("\n" * skipped + body),
            sep=separator,
            names=range(columns),
            skip_blank_lines=False,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        raise InputError(f"{path}: {str(error).split('error: ')[-1].strip()}") from None
    return cells.dropna(how="all")
