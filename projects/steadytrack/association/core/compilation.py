"""How the core is compiled and cached."""

import contextlib
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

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
        compiled.enable_caching()
    return compiled
