"""Slurm and systemd send SIGTERM to data workers too, and PyTorch takes their death for a crash."""

import os
import signal
from collections.abc import Callable
from functools import partial

from torch.utils.data import DataLoader


def end_workers_quietly(loader: DataLoader) -> None:
    """Let workers leave on SIGTERM as they do on Ctrl-C, so that the main process can clean up."""
    loader.worker_init_fn = partial(_start_worker, loader.worker_init_fn)


def _start_worker(start: Callable[[int], None] | None, worker_id: int) -> None:
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    if start is not None:
        start(worker_id)
