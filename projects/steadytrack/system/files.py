"""Files that we write: never half of one, and a cache for those that can be made again."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.stem}.{os.getpid()}.part{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def cache_entry(kind: str, *made_from: object) -> Path:
    """The folder for something that can be made again, named after all that it depends on."""
    root = Path(os.environ.get("STEADYTRACK_CACHE") or user_cache_path("steadytrack"))
    return root / kind / hashlib.sha256(ascii(made_from).encode()).hexdigest()[:24]


def file_identity(path: Path) -> tuple[str, int, int]:
    """Changes whenever the file does."""
    status = path.stat()
    return str(path.resolve()), status.st_size, status.st_ctime_ns


def content_hash(path: Path) -> str:
    """The SHA-256 of a file, in hexadecimal."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()
