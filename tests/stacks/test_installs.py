"""Each way of installing, used from outside the checkout. Run by `make test-install`.

The new environments borrow this one's dependencies, which are gigabytes, but not its steadytrack.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from support.blobs import write_video
from support.generated import write_public_downloads
from support.processes import CHECKOUT, free_port, run
from support.readmes import readme_commands, shortening, write_coco_weights

pytestmark = pytest.mark.install

BUILD_EVERY_CONFIG = """
import torch, steadytrack
from mmdet.registry import MODELS
from mmengine import Config, init_default_scope
from steadytrack.system.shipped import CONFIG_ROOT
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


def committed_copy(folder):
    """A repository of the files that git would commit from this checkout."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=CHECKOUT, text=True).split("\0"):
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    identity = "-c", "user.name=test", "-c", "user.email=test@example.invalid"
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "All"]):
        run("git", *command, cwd=folder)
    return folder


def install(route, folder):
    """A function that runs a program of a new environment, from a folder outside the checkout."""
    python = new_environment(folder / "environment")
    source = committed_copy(folder / "source")

    def inside(program, *arguments, cwd):
        start = [python.with_name(program)] if program == "steadytrack" else [python, "-m", program]
        return run(*start, *arguments, cwd=cwd, PYTHONPATH="", STEADYTRACK_DATA="data", timeout=900)

    offline = "--no-deps", "--no-build-isolation", "--no-index"
    target = {"git": [f"git+{source.as_uri()}"], "editable": ["--editable", source]}.get(route)
    if route == "wheel":
        run(sys.executable, "-m", "pip", "wheel", *offline, source, cwd=folder)
        target = list(folder.glob("*.whl"))
    inside("pip", "install", *offline, *target, cwd=folder)
    if route != "editable":
        shutil.rmtree(source)
    return inside


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory):
    return install("wheel", tmp_path_factory.mktemp("wheel"))


@pytest.mark.parametrize("route", ["wheel", "git", "editable"])
def test_every_config_is_installed_where_mim_looks(request, tmp_path, route):
    inside = request.getfixturevalue("from_wheel") if route == "wheel" else install(route, tmp_path)
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (elsewhere / "build_every_config.py").write_text(BUILD_EVERY_CONFIG)
    shipped = [path for path in CHECKOUT.glob("configs/**/*.py") if path.parent.name != "_base_"]
    printed = inside("build_every_config", cwd=elsewhere)
    assert f"built {len(shipped)} from {tmp_path.parent}" in printed
    assert "steadytrack" in inside("mim", "list", cwd=elsewhere)
    train = "train", "steadytrack", "demo_crtrack.py", "--gpus", 0, "--cfg-options", "seed"
    with pytest.raises(AssertionError, match="steadytrack: --cfg-options takes KEY=VALUE"):
        inside("mim", *train, cwd=elsewhere)


def test_the_demo(from_wheel, tmp_path):
    printed = from_wheel("steadytrack", "demo", cwd=tmp_path)
    assert "generated" in printed and "steadytrack track YOUR_VIDEO" in printed
    hota = float(printed.split("combined")[1].split()[0])
    assert hota > 50 and (tmp_path / "demo_output" / "night_street.mp4").stat().st_size > 50_000


@pytest.mark.parametrize(("paper", "phases"), [("crtrack", 3), ("consistencytrack", 1)])
def test_mim_trains_a_paper_on_two_ranks_then_tests_and_tracks(from_wheel, tmp_path, paper, phases):
    data, video = write_public_downloads(tmp_path / "data"), tmp_path / "yard.mp4"
    if reference := os.environ.get("STEADYTRACK_DATA"):
        shutil.copy(Path(reference, "yolox_nano_coco.pth"), data)
        shutil.copy(Path(reference, "one-person", "yard.mp4"), video)
    else:
        write_coco_weights(data / "yolox_nano_coco.pth", "yolox-nano_1xb8-8e_night")
        write_video(video, 10)

    commands = readme_commands(paper)
    for command in (command for command in commands if command[1] == "darken"):
        from_wheel(*command, cwd=tmp_path)
    for name in [command[2] for command in commands if command[1] == "train"][:phases]:
        options = "--cfg-options", *shortening(name, "data")
        two_ranks = "--launcher", "pytorch", "--gpus", 2, "--port", free_port()
        from_wheel("mim", "train", "steadytrack", f"{name}.py", *two_ranks, *options, cwd=tmp_path)
    (checkpoint,) = (tmp_path / "work_dirs" / name).glob("*.pth")
    weights = "--checkpoint", checkpoint
    test = "mim", "test", "steadytrack", f"{name}.py", *weights, *options
    assert "track/HOTA" in from_wheel(*test, cwd=tmp_path)
    from_wheel("steadytrack", "track", video, *weights, "--out", "tracks", cwd=tmp_path)
    assert (tmp_path / "tracks" / "yard.txt").is_file()
