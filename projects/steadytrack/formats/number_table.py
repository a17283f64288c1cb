"""Reads a text table of numbers the way people save one."""

import csv
import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from steadytrack.errors import InputError
from steadytrack.system.text import TextFile, read_text

_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?", re.IGNORECASE | re.ASCII)
_WORD = re.compile(r"""[^\s,;"']+""")
_PADDING = " \t\xa0,;"


class NumberTable(NamedTuple):
    """`values` is (rows, columns); `lines` is (rows,), each row's line in the file, from 1.

    `header` holds the names of the columns in lower case, if the file gives one for each.
    """

    path: TextFile
    values: np.ndarray
    lines: np.ndarray
    header: tuple[str, ...] = ()

    def refuse(self, bad_rows: np.ndarray, cause: str) -> None:
        """Raise for the first row that the (rows,) mask marks, if any."""
        if bad_rows.any():
            raise InputError(f"{self.path}, line {self.lines[bad_rows.argmax()]}: {cause}")


def read_numbers(path: TextFile, min_columns: int) -> NumberTable:
    """Read rows of finite numbers, all of one length.

    Commas, semicolons, tabs or spaces may separate them. Empty rows, `#` comments, trailing
    separators and lines of text above the first row are passed over.
    """
    stripped = [line.rstrip(_PADDING) for line in read_text(path).split("\n")]
    is_row = [line.lstrip()[:1] not in ("", "#") or _starts_with_error(line) for line in stripped]
    rows, lines = list(compress(stripped, is_row)), np.flatnonzero(is_row) + 1
    first = next((at for at, row in enumerate(rows) if _is_data(row)), None)
    if first is None:
        if len(rows) > 1:
            raise InputError(f"{path}: no row starts with a frame number")
        return NumberTable(path, np.empty((0, min_columns)), np.empty(0, int))

    separator = _separator(rows[first])
    header = _cells(rows[first - 1].lower(), separator) if first else []
    rows, table = rows[first:], NumberTable(path, np.empty(0), lines[first:])
    if separator in (";", "\t") and any("," in row for row in rows):
        has_point = np.array(["." in row for row in rows])
        table.refuse(has_point, "both points and commas in the numbers; remove thousands marks")
        rows = [row.replace(",", ".") for row in rows]
    try:
        values = _parse(rows, separator)
    except ValueError:
        raise _fault(table, rows, separator, min_columns) from None
    if len(values) != len(rows) or values.shape[1] < min_columns or not np.isfinite(values).all():
        raise _fault(table, rows, separator, min_columns)
    return table._replace(values=values, header=tuple(header) * (len(header) == values.shape[1]))


def _parse(rows: list[str], separator: str | None) -> np.ndarray:
    """(rows, columns) floats. Reading whole numbers as such is four times as fast."""
    load: Callable[..., Any] = partial(
        np.loadtxt, delimiter=separator, quotechar='"', comments=None
    )
    sample = load(rows[:: len(rows) // 64 + 1], dtype=str, ndmin=2)
    is_whole: Any = np.char.isdecimal(np.char.lstrip(sample, " -")).all(axis=0)
    with suppress(ValueError), warnings.catch_warnings():
        # NumPy 1 only warns when it cuts 1.5 down to 1.
        warnings.simplefilter("error", DeprecationWarning)
        columns = load(rows, [("", np.int64 if whole else float) for whole in is_whole], ndmin=1)
        return np.array([columns[name] for name in columns.dtype.names], float).T
    return load(rows, ndmin=2)


def _starts_with_error(line: str) -> bool:
    """A spreadsheet's `#N/A` or `#REF!` begins a damaged row, not a comment."""
    return re.match(r"\s*#(N/A|NV|[A-Z/0]+[!?])([,;\t]| +[-\d])", line) is not None


def _is_data(row: str) -> bool:
    """Mostly numbers, so that a damaged first row is not passed over as a title."""
    words = _WORD.findall(row)
    # pandas heads unnamed columns with their numbers.
    counts_columns = words == [str(column) for column in range(len(words))]
    return not counts_columns and 2 * sum(bool(_NUMBER.fullmatch(w)) for w in words) > len(words)


def _separator(row: str) -> str | None:
    """None stands for any white space."""
    if ";" not in row and ",\t" in row:
        return ","
    return next((mark for mark in ";\t," if mark in row.strip()), None)


def _cells(row: str, separator: str | None) -> list[str]:
    # One row at a time, and cut short, so that a stray quote or a huge cell breaks nothing.
    text = row[: csv.field_size_limit()].replace("\0", " ")
    cells = next(csv.reader([text], delimiter=separator)) if separator else text.split()
    return [cell.strip() for cell in cells]


def _fault(table: NumberTable, rows: list[str], separator: str | None, least: int) -> InputError:
    """Why the rows are not a table. NumPy's own message knows neither the file nor its lines."""
    lengths = np.array([len(_cells(row, separator)) for row in rows])
    width = int(np.bincount(lengths).argmax())
    table.refuse(lengths < least, f"fewer than {least} columns")
    table.refuse(lengths != width, f"other rows have {width} columns, and this one does not")
    for line, row in zip(table.lines, rows, strict=True):
        where = f"{table.path}, line {line}"
        if row.count('"') % 2:
            return InputError(f"{where}: a quotation mark is not closed")
        for column, cell in enumerate(_cells(row, separator), 1):
            if not _NUMBER.fullmatch(cell) or not np.isfinite(float(cell)):
                shown = repr(cell[:40]) if cell else "empty"
                return InputError(f"{where}: column {column} is {shown}, not a number")
    return InputError(f"{table.path}: not a table of numbers")
