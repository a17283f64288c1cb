"""Downloads weights once. A file is whole and checked, or absent."""

import logging
import os
import re
import shutil
from pathlib import Path
from urllib.parse import urlparse

from filelock import FileLock

from steadytrack.errors import InputError
from steadytrack.system.files import cache_entry, content_hash, replacing

# Model zoos end a name with the start of its SHA-256. Digits alone are a date or a count.
_HASH_IN_NAME = re.compile(r"-(?!\d+\.)([0-9a-f]{8,})\.pth$")

_log = logging.getLogger(__name__)


def fetch(url: str, sha256: str | None = None) -> Path:
    """The local copy of `url`, checked against `sha256` or against the hash in its name."""
    name = Path(urlparse(url).path).name or "weights"
    stated = _HASH_IN_NAME.search(name)
    expected = sha256 or (stated[1] if stated else "")

    # PyTorch keeps files by name alone. That is trusted with a hash, or where the user asks for it.
    torch_home = os.environ.get("TORCH_HOME")
    torch_copy = Path(torch_home or "~/.cache/torch", "hub", "checkpoints", name).expanduser()
    is_trusted = (expected or torch_home) and torch_copy.is_file()
    if is_trusted and content_hash(torch_copy).startswith(expected):
        return torch_copy

    path = torch_copy if torch_home and expected else cache_entry("weights", url) / name
    if not _is_there(path, expected):
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"):  # Of many ranks one downloads, and the others wait.
            if not _is_there(path, expected):
                _download(url, path, expected)
    return path


def discard_download(path: Path) -> None:
    """Remove a file that turned out not to be whole, if it is one that `fetch` keeps."""
    if path.parent.parent == cache_entry("weights").parent:
        path.unlink(missing_ok=True)


def _is_there(path: Path, expected: str) -> bool:
    return path.is_file() and content_hash(path).startswith(expected)


def _download(url: str, path: Path, expected: str) -> None:
    # Imported here, since most runs download nothing and these take a while.
    from http.client import HTTPException
    from urllib.request import urlopen

    # The query and the user's name may be secrets.
    parts = urlparse(url)
    shown = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    _log.info("Downloading %s", shown)
    with replacing(path) as scratch:
        try:
            with urlopen(url, timeout=30) as response, scratch.open("wb") as file:
                shutil.copyfileobj(response, file)
                missing_bytes = response.length
        except (OSError, HTTPException) as error:
            cause = error if isinstance(error, OSError) else type(error).__name__
            raise InputError(f"cannot download {shown} ({cause})") from None
        if missing_bytes:
            raise InputError(f"the download of {shown} was cut short")
        if not content_hash(scratch).startswith(expected):
            raise InputError(f"{shown} arrived with the wrong hash")
