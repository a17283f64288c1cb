"""The one rule for outputs: a run replaces only what an earlier run on the same source wrote.

A run claims its names before it starts. The claim is kept in `.steadytrack/` beside the files, with
the size and time of each, so a file that somebody has changed since is no longer ours.
"""

import errno
import hashlib
import itertools
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from steadytrack.errors import InputError
from steadytrack.system.files import replacing

FORMAT_VERSION = 1
RECORDS = ".steadytrack"

_BEING_WRITTEN = "being written"
_CANNOT_WRITE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EPERM)


class NameTaken(InputError):
    """A name belongs to somebody else, or to a run that is still going."""


class CannotWrite(InputError):
    """The disk is full, or the folder is not ours to write in."""


class Claim:
    """The right to write `names`, files or folders, in `folder`. Use it in a `with` block.

    Making one checks the names and changes none of them. Call `begin` before the first is written.

    Args:
        title: tells this claim from others in the folder.
        source: what the outputs are made from, as plain data or paths. Only its hash is kept. None
            is for a source that cannot be read again, such as a stream: nothing replaces its files.
        inputs: what the run reads, which is never replaced or removed.

    Attributes:
        is_rerun: whether an earlier run on this source has written here.
        earlier_result: what that run gave to `finish`, if its files are all as it left them.
    """

    def __init__(
        self,
        folder: Path,
        title: str,
        names: Sequence[str],
        source: object,
        inputs: Iterable[str | Path | None] = (),
    ) -> None:
        self.folder, self.title, self._names = folder, title, list(names)
        self._record = folder / RECORDS / f"{title}.json"
        self._source = None if source is None else digest(source)
        self._inputs = [Path(path).resolve() for path in inputs if path]
        self._has_begun, self._result = False, None
        self._lock = FileLock(self._record.with_suffix(".lock"), timeout=0, thread_local=False)
        self._check()  # Before the lock too, so that a refusal leaves nothing in the folder.
        require_writable(folder)
        self._record.parent.mkdir(exist_ok=True)
        try:
            self._lock.acquire()
        except Timeout:
            raise NameTaken(f"another run is writing {title} in {folder}") from None
        try:
            self._check()
        except BaseException:
            self._lock.release()
            raise

    @classmethod
    def numbered(
        cls,
        folder: Path,
        stem: str,
        suffixes: Sequence[str],
        source: object,
        inputs: Sequence[str | Path | None] = (),
    ) -> "Claim":
        """The first of STEM, STEM-2, STEM-3... that is free with each suffix. It is the title."""
        titles = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        while True:
            title = next(titles)
            with suppress(NameTaken):
                return cls(folder, title, [title + suffix for suffix in suffixes], source, inputs)

    def begin(self, keep_earlier: bool = False) -> None:
        """Remove what the earlier run wrote, unless this one builds on it or replaces it later."""
        removed = [] if keep_earlier else [n for n in self._earlier if not self._is_input(n)]
        self._write_record(self._earlier | dict.fromkeys(self._names, _BEING_WRITTEN))
        self._has_begun = True
        for name in removed:
            path = self.folder / name
            shutil.rmtree(path) if path.is_dir() else path.unlink()
            del self._earlier[name]

    def finish(self, result: Any) -> None:
        """Say that the run is whole, with plain data for the `earlier_result` of the next."""
        self._result = result

    def __enter__(self) -> "Claim":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._has_begun:
            written = [name for name in self._names if (self.folder / name).exists()]
            # On a full disk the first record stays, and that still makes the files ours.
            with suppress(OSError):
                self._write_record(self._earlier | {n: _state(self.folder / n) for n in written})
        self._lock.release()
        # The system's error for a full disk names no file, or only a scratch one.
        if isinstance(error, OSError) and error.errno in _CANNOT_WRITE:
            named = Path(error.filename or self.folder).resolve()
            if named.is_relative_to(self.folder.resolve()):
                raise CannotWrite(f"cannot write in {self.folder}: {error.strerror}") from None

    def _check(self) -> None:
        record = _read_record(self._record)
        self.is_rerun = self._source is not None and record.get("source") == self._source
        intact = _intact_files(self.folder, record)
        if intact and not self.is_rerun:
            raise NameTaken(
                f"{self.folder / next(iter(intact))} was made from another source; remove it, or "
                "write elsewhere"
            )
        for name in self._names:
            path = self.folder / name
            if path.exists() and self._is_input(name):
                raise NameTaken(f"{path} is an input and would be overwritten; write elsewhere")
            if os.path.lexists(path) and name not in intact:
                raise NameTaken(
                    f"{path} was not written by steadytrack from this source, or has changed, "
                    "so it is not replaced; remove it, or write elsewhere"
                )
        self._earlier = intact
        is_whole = self.is_rerun and intact == record["files"]
        self.earlier_result = record.get("result") if is_whole else None

    def _is_input(self, name: str) -> bool:
        path = (self.folder / name).resolve()
        return any(read.is_relative_to(path) for read in self._inputs)

    def _write_record(self, files: dict[str, str]) -> None:
        record = dict(version=FORMAT_VERSION, source=self._source, files=files, result=self._result)
        with replacing(self._record) as scratch:
            scratch.write_text(json.dumps(record))


def require_writable(folder: Path) -> None:
    """Make the folder, and fail now rather than after a model has been loaded."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise CannotWrite(f"cannot write in {folder}: {error.strerror}") from None


def written_in(folder: Path) -> set[str]:
    """The names in `folder` that runs have written, and that nobody has changed since."""
    records = map(_read_record, (folder / RECORDS).glob("*.json"))
    return {name for record in records for name in _intact_files(folder, record)}


def digest(value: object) -> str:
    """A short hash of plain data and paths. A path counts as the same from any working folder."""
    text = json.dumps(value, sort_keys=True, default=lambda path: str(Path(path).resolve()))
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _read_record(path: Path) -> dict:
    """Empty if it is absent, damaged or of another version: then no file is known to be ours."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        record = json.loads(path.read_bytes())
        if record["version"] == FORMAT_VERSION and isinstance(record["files"], dict):
            return record
    return {}


def _intact_files(folder: Path, record: dict) -> dict[str, str]:
    intact = {}
    for name, state in record.get("files", {}).items():
        path = folder / name
        is_in_folder = path.parent == folder and name != ".." and not path.is_symlink()
        if is_in_folder and path.exists() and state in (_BEING_WRITTEN, _state(path)):
            intact[name] = state
    return intact


def _state(path: Path) -> str:
    """Changes when the file does, or any file in the folder but those that a desktop hides."""
    files = sorted(path.rglob("[!.]*")) if path.is_dir() else [path]
    statuses = ((file.name, file.stat()) for file in files if file.is_file())
    return digest([(name, status.st_size, status.st_mtime_ns) for name, status in statuses])
