"""Text as Windows, spreadsheets and editors save it."""

import zipfile
from pathlib import Path

from steadytrack.errors import InputError

TextFile = Path | zipfile.Path


def as_text(content: bytes) -> str:
    """Decode UTF-8, UTF-16 with its byte-order mark, or Windows-1252."""
    if not content:
        return ""
    from bs4.dammit import UnicodeDammit  # Slow to import, and tracking a video has no use for it.

    # This tries them in order. Statistical detectors misread short UTF-8 files.
    return UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def read_text(path: TextFile) -> str:
    """The text of a file, with "\\n" at the end of each line."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or 'no such file'}") from None
    return as_text(content).replace("\r\n", "\n").replace("\r", "\n")
