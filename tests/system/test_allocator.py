import subprocess
import sys

import pytest


def test_a_command_that_has_loaded_triton_ends_in_silence():
    pytest.importorskip("triton")
    program = """
from steadytrack.system.allocator import import_for_good
import_for_good("json")
import triton
"""
    assert not subprocess.run([sys.executable, "-c", program], capture_output=True).stderr
