"""Each way of installing, used from outside the checkout. Run by `make test-install`.

The new environments borrow this one's dependencies, which are gigabytes, but not its steadytrack.
"""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from support.processes import run

pytestmark = pytest.mark.install

CHECKOUT = Path(__file__).parents[2]
BUILD_EVERY_CONFIG = """
import torch, steadytrack
from mmdet.registry import MODELS
from mmengine import Config, init_default_scope
from steadytrack.shipped import CONFIG_ROOT
init_default_scope("mmdet")
paths = [path for path in CONFIG_ROOT.rglob("*.py") if path.parent.name != "_base_"]
for path in paths:
    config = Config.fromfile(path)
    with torch.device("meta"):
        MODELS.build(config.model)
print("built", len(paths), "from", steadytrack.__file__)
"""


def new_environment(folder):
    venv.create(folder)
    site = Path(sysconfig.get_path("purelib", vars={"base": str(folder)}))
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if "steadytrack" not in entry.name and entry.name != "__pycache__":
            (site / entry.name).symlink_to(entry)
    return folder / "bin" / "python"


@pytest.fixture
def source(tmp_path):
    """A repository of the files that git would commit from this checkout."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=CHECKOUT, text=True).split("\0"):
        if (CHECKOUT / name).is_file():
            (tmp_path / "source" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, tmp_path / "source" / name)
    identity = "-c", "user.name=test", "-c", "user.email=test@example.invalid"
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "All"]):
        run("git", *command, cwd=tmp_path / "source")
    return tmp_path / "source"


@pytest.mark.parametrize("route", ["wheel", "git", "editable"])
def test_install(source, tmp_path, route):
    python = new_environment(tmp_path / "environment")
    (elsewhere := tmp_path / "elsewhere").mkdir()

    def inside(*command):
        return run(python, *command, cwd=elsewhere, PYTHONPATH="", timeout=900)

    offline = "--no-deps", "--no-build-isolation", "--no-index"
    target = {"git": [f"git+{source.as_uri()}"], "editable": ["--editable", source]}.get(route)
    if route == "wheel":
        run(sys.executable, "-m", "pip", "wheel", *offline, source, cwd=tmp_path)
        target = list(tmp_path.glob("*.whl"))
    inside("-m", "pip", "install", *offline, *target)
    if route != "editable":
        shutil.rmtree(source)

    shipped = [path for path in CHECKOUT.glob("configs/**/*.py") if path.parent.name != "_base_"]
    assert f"built {len(shipped)} from {tmp_path}" in inside("-c", BUILD_EVERY_CONFIG)
    assert "steadytrack" in inside("-m", "mim", "list")

    printed = inside(python.with_name("steadytrack"), "demo")
    assert "generated" in printed and "steadytrack track YOUR_VIDEO" in printed
    hota = float(printed.split("combined")[1].split()[0])
    assert hota > 50 and (elsewhere / "demo_output" / "night_street.mp4").stat().st_size > 50_000
    checkpoint = next(elsewhere.glob("demo_output/training/demo_crtrack/iter_*.pth"))
    test = "test", "steadytrack", "demo_crtrack.py", "--checkpoint", checkpoint
    assert "track/HOTA" in inside("-m", "mim", *test)
