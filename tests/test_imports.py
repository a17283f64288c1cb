"""The import directions hold."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("package", "forbidden"),
    [
        ("steadytrack", {"crtrack", "consistencytrack"}),
        ("crtrack", {"consistencytrack"}),
        ("consistencytrack", {"crtrack"}),
        ("steadytrack/association", {"torch", "mmdet", "mmengine", "mmcv"}),
        ("steadytrack/front_end", {"torch", "mmdet", "mmengine", "mmcv"}),
    ],
)
def test_imports_run_one_way(package, forbidden):
    imported = set()
    for path in (ROOT / "projects" / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.split(".")[0])
    assert imported and not imported & forbidden


def test_labelling_with_an_export_needs_no_torch():
    check = "import sys, steadytrack.adaptation.model_labelled; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
