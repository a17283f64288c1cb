"""Sharing sources among the processes that `srun` or `torchrun` starts."""

import json
import os
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TypeVar

from steadytrack.outputs.summary import SourceSummary
from steadytrack.system.claims import RECORDS, digest
from steadytrack.system.files import replacing

Item = TypeVar("Item")

# For each launcher: the variables with the rank, the number of ranks, and the launch's name. Only
# `srun` sets a step's; a batch script has the job's too, though it is one process.
_LAUNCHERS = (
    ("RANK", "WORLD_SIZE", ("TORCHELASTIC_RUN_ID", "MASTER_ADDR", "MASTER_PORT", "SLURM_JOB_ID")),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", ("SLURM_JOB_ID", "SLURM_STEP_ID")),
)


@dataclass(frozen=True)
class Rank:
    """This process among `count`. They meet only in `mailbox`, and none waits for another."""

    number: int = 0
    count: int = 1
    mailbox: Path = Path()

    @classmethod
    def from_environment(cls, out: Path) -> "Rank":
        for number, count, launch in _LAUNCHERS:
            if all(name in os.environ for name in (number, count, launch[0])):
                mailbox = out / RECORDS / digest([os.environ.get(name) for name in launch])
                rank = cls(int(os.environ[number]), int(os.environ[count]), mailbox)
                rank._letter(rank.number).unlink(missing_ok=True)  # from a launch that was killed
                return rank
        return cls()

    def share_of(self, items: Sequence[Item]) -> Sequence[Item]:
        return items[self.number :: self.count]

    def gather(self, own: list[SourceSummary]) -> list[SourceSummary] | None:
        """All the ranks' summaries, for the last one to end; None for the others."""
        if self.count == 1:
            return own
        letters = [self._letter(number) for number in range(self.count)]
        with replacing(letters[self.number]) as scratch:
            scratch.write_text(json.dumps([asdict(summary) for summary in own]))
        try:
            everyones = [json.loads(letter.read_text()) for letter in letters]
            letters[0].unlink()  # Of two ranks that end at once, only one can do this.
        except FileNotFoundError:
            return None
        shutil.rmtree(self.mailbox, ignore_errors=True)
        return [SourceSummary(**summary) for letter in everyones for summary in letter]

    def _letter(self, number: int) -> Path:
        return self.mailbox / f"rank{number}.json"
