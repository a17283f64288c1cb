import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def reference_data():
    """The folder of real sequences and weights; tests that need it skip without it."""
    folder = os.environ.get("STEADYTRACK_DATA")
    if not folder:
        pytest.skip("STEADYTRACK_DATA is not set")
    return Path(folder)
