"""The numbered folders in which runs keep their work, so that no run undoes another."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from steadytrack.system.files import replacing

MODEL, CONFIG, SCORES, PLOT = "model.pth", "config.py", "scores.json", "scores.png"
SHEET, RUNS = "samples.jpg", "runs"
OUTPUTS = (MODEL, CONFIG, SCORES, PLOT, SHEET, RUNS)

_UNFINISHED = "unfinished.txt"  # holds the fingerprint of all that the run depends on


@dataclass(frozen=True)
class Run:
    folder: Path

    @classmethod
    def unfinished(cls, out: Path, fingerprint: str) -> "Run | None":
        """The run that was stopped while it did this very job, if there is one."""
        markers = (out / RUNS).glob(f"*/{_UNFINISHED}")
        return next((cls(one.parent) for one in markers if one.read_text() == fingerprint), None)

    @classmethod
    def new(cls, out: Path) -> "Run":
        taken = [int(path.name) for path in (out / RUNS).glob("*") if path.name.isdecimal()]
        return cls(out / RUNS / str(max(taken, default=0) + 1))

    @property
    def start(self) -> Path:
        """The starting weights, with the user's classes."""
        return self.folder / "start.pth"

    @property
    def work_dir(self) -> Path:
        return self.folder / "log"

    def begin(self, fingerprint: str) -> None:
        """From now on the same job goes on in this folder."""
        with replacing(self.folder / _UNFINISHED) as scratch:
            scratch.write_text(fingerprint)

    def publish(self, model: Path, out: Path) -> None:
        """Make these weights, with this run's config and scores, the result in `out`."""
        sources = {name: self.folder / name for name in (CONFIG, SCORES, PLOT)} | {MODEL: model}
        for name, source in sources.items():
            with replacing(out / name) as scratch:
                shutil.copyfile(source, scratch)

    def finish(self) -> None:
        (self.folder / _UNFINISHED).unlink()
