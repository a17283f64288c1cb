"""Many sources under one model: recordings in turn, and each live one on a thread."""

import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace

from steadytrack.errors import InputError
from steadytrack.media.frames import printable
from steadytrack.outputs.summary import SourceSummary, totals
from steadytrack.system.claims import CannotWrite
from steadytrack.system.stopping import stop_requested, stopping_gently
from steadytrack.workflows.footage import Placed
from steadytrack.workflows.track.job import TrackingJob
from steadytrack.workflows.track.ranks import Rank

_ATTEND_EVERY = 0.03  # seconds
_MOST_NAMED = 5


def track_all(job: TrackingJob, footage: Sequence[Placed]) -> None:
    """Go on past a bad source, and raise an error that names it at the end."""
    rank = Rank.from_environment(job.out)
    with stopping_gently():
        batch = _Batch(job, is_single=len(footage) == 1)
        batch.run(rank.share_of(footage))
        summaries = rank.gather(batch.summaries)
        # The last rank to end speaks for all: torchrun would kill the rest if one failed sooner.
        if summaries is None:
            return
        for writer in job.writers:
            writer.finish(job.options, [summary for summary in summaries if summary.frames])
        if len(summaries) > 1:
            print(totals(summaries))
        if any(summary.frames for summary in summaries):
            print(f"Results are in {printable(str(job.out))}")
    failed = [summary for summary in summaries if summary.error]
    if failed and len(footage) == 1:
        raise InputError(failed[0].error)
    if failed:
        names = [summary.stem for summary in failed[:_MOST_NAMED]] + ["..."] * (
            len(failed) > _MOST_NAMED
        )
        raise InputError(f"{len(failed)} of {len(footage)} sources had faults: {', '.join(names)}")


class _Batch:
    def __init__(self, job: TrackingJob, is_single: bool) -> None:
        self._job, self._is_single = job, is_single
        self.summaries: list[SourceSummary] = []

    def run(self, footage: Sequence[Placed]) -> None:
        live = [placed for placed in footage if placed.source.is_live]
        if not live or len(footage) == 1:
            self._track_in_turn(footage)
            return
        self._job = replace(self._job, alone=False)
        queues = [[placed] for placed in live]
        queues.append([placed for placed in footage if not placed.source.is_live])
        with ThreadPoolExecutor(len(queues)) as pool:
            threads = [pool.submit(self._track_in_turn, queue) for queue in queues]
            while wait(threads, _ATTEND_EVERY).not_done:
                if any(thread.done() and thread.exception() for thread in threads):
                    stop_requested.set()
                for writer in self._job.writers:
                    writer.attend()
        for thread in threads:
            thread.result()

    def _track_in_turn(self, footage: Sequence[Placed]) -> None:
        for source, subfolder in footage:
            if stop_requested.is_set():
                return
            try:
                for summary in self._job.run(source, subfolder):
                    self._report(summary)
            except CannotWrite:
                raise
            except InputError as error:
                stem = (subfolder / source.name).as_posix()
                self._report(SourceSummary(source.name, stem, error=str(error)))

    def _report(self, summary: SourceSummary) -> None:
        self.summaries.append(summary)
        if summary.text:
            print(summary.text, flush=True)
        if summary.error and not self._is_single:
            print(f"steadytrack: {summary.error}", file=sys.stderr, flush=True)
