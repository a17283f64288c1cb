"""Version 0.1.0, from the checkout's history, to run beside today's. It needs `motrics`."""

import subprocess
import tarfile
from pathlib import Path

RELEASE = "512f503"


def unpack_release(folder: Path) -> Path:
    """The folder to put on PYTHONPATH."""
    archive = "git", "archive", RELEASE, "-o", folder / "release.tar"
    subprocess.run(archive, cwd=Path(__file__).parents[2], check=True)
    with tarfile.open(folder / "release.tar") as files:
        files.extractall(folder / "release", filter="data")
    # Its stand-in for mmcv's ops is elsewhere than today's, which was hooked in at start-up.
    hook = (folder / "release" / "steadytrack_mmcv_ops.pth").read_text()
    projects = folder / "release" / "projects"
    unhook = "import sys; sys.meta_path[:] = [f for f in sys.meta_path if 'Mmcv' not in repr(f)]"
    (projects / "sitecustomize.py").write_text(f"{unhook}\n{hook}")
    return projects
