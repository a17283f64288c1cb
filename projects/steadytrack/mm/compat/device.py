"""MMEngine picks one device as it is imported, and has no setting for another."""

from collections.abc import Iterator
from contextlib import contextmanager

import mmengine.device.utils


def prefer_cpu_to_mps() -> None:
    """For the rest of this process. MPS lacks float64, and ops that training needs."""
    if mmengine.device.utils.DEVICE == "mps":
        mmengine.device.utils.DEVICE = "cpu"


@contextmanager
def runners_on(device: str) -> Iterator[None]:
    """Runners that are built and run within this block use that device."""
    before, mmengine.device.utils.DEVICE = mmengine.device.utils.DEVICE, device
    try:
        yield
    finally:
        mmengine.device.utils.DEVICE = before
