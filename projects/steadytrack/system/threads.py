"""Spreading a stream of frames over threads, in order and in bounded memory."""

import itertools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import cv2

Item = TypeVar("Item")
Result = TypeVar("Result")
_END: Any = object()
_FEW_CORES = 4


def usable_cores() -> int:
    """The cores that this process may run on, which under Slurm are fewer than the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def share_cores_with_networks() -> None:
    """On few cores, stop OpenCV's own threads, for the rest of this process.

    They spin between calls, on cores that the networks need.
    """
    if usable_cores() <= _FEW_CORES:
        cv2.setNumThreads(1)


def read_ahead(items: Iterable[Item], depth: int) -> Iterator[Item]:
    """Yield `items`, which another thread keeps `depth` ahead."""
    iterator = iter(items)
    pulled = ordered_map(lambda _: next(iterator, _END), itertools.repeat(None), 1, depth)
    return itertools.takewhile(lambda item: item is not _END, pulled)


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int, depth: int
) -> Iterator[Result]:
    """`map` on threads, with at most `depth` results waiting.

    If `items` fails, the results of what it gave before are still yielded.
    """
    pool = ThreadPoolExecutor(workers)
    pending: deque[Future[Result]] = deque()
    iterator, failure = iter(items), None
    try:
        while True:
            try:
                pending.append(pool.submit(function, next(iterator)))
            except StopIteration:
                break
            except Exception as error:
                failure = error
                break
            if len(pending) > depth:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
        if failure:
            raise failure
    finally:
        pool.shutdown(cancel_futures=True)


def in_batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Lists of `size` items. The last may be short, and comes before any failure of `items`."""
    batch: list[Item] = []
    try:
        for item in items:
            batch.append(item)
            if len(batch) == size:
                yield batch
                batch = []
    except Exception:
        if batch:
            yield batch
        raise
    if batch:
        yield batch
