"""Tunes how a command's process manages memory."""

import atexit
import ctypes
import gc
import platform
import sys
from functools import cache
from importlib import import_module
from types import ModuleType

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def keep_freed_memory() -> None:
    """Make glibc reuse large blocks, for the rest of this process.

    By default it hands each activation back to the kernel and faults it in again at the next step,
    which takes a third of a small network's training time.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 2**30)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


@cache
def import_for_good(name: str) -> ModuleType:
    """Import a module, and keep the garbage collector off all that has been imported.

    Searching the libraries' objects for cycles, then and at exit, is a fifth of a short run.
    """
    gc.disable()
    try:
        return import_module(name)
    finally:
        gc.freeze()
        gc.enable()
        atexit.register(_prepare_for_exit)


def _prepare_for_exit() -> None:
    # Triton, which torch imports, prints a page of leaks unless its objects are collected.
    if "triton" in sys.modules:
        gc.unfreeze()
    else:
        gc.freeze()
