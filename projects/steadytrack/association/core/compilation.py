"""How the core is compiled and cached.

`_nrt`, the wrapper flags and the cache class are private to Numba, so its version is bounded.
"""

import contextlib
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

# No "nnan" or "ninf": the core tests its input for both.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract"},
    "no_cfunc_wrapper": True,
    "_nrt": True,  # Numba's reference counting, which making an array needs
}

_SOURCE_DIGEST = zlib.crc32(
    b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
)


class _QuickCache(FunctionCache):
    """Loads machine code without first importing Numba's whole compiler, and SciPy with it."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def allocating_kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a function that only other compiled code may call."""
    options = {**_OPTIONS, "no_cpython_wrapper": True, **options}
    return numba.njit(**options)(function)


def kernel(function: Callable[..., Any]) -> Any:
    """The same for one that makes no array: inlined, and counting no references."""
    return allocating_kernel(function, _nrt=False, forceinline=True)


def entry_point(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a function that Python calls, and cache it on disk with all that it calls."""
    # Numba watches only the function's own file. The digest names the cache after the whole core.
    function.__qualname__ += f"_{_SOURCE_DIGEST:08x}"
    options = _OPTIONS | options
    compiled = numba.njit(**options)(function)
    with contextlib.suppress(RuntimeError):  # Neither the install nor the home folder is writable.
        compiled._cache = _QuickCache(function)
    return compiled
