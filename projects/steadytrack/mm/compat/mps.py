"""On a Mac, MMEngine picks MPS, which lacks float64 and ops that MMDetection's training needs."""

import mmengine.device.utils


def prefer_cpu_to_mps() -> None:
    """Make MMEngine use the CPU instead, for the rest of this process."""
    if mmengine.device.utils.DEVICE == "mps":
        mmengine.device.utils.DEVICE = "cpu"
