"""`track` under the real launchers. The model is an export, so that each rank starts quickly."""

import sys
import zipfile
from pathlib import Path

import pytest
from support.blobs import write_video
from support.processes import free_port, run


@pytest.mark.parametrize("launcher", ["torchrun", pytest.param("srun", marks=pytest.mark.slurm)])
def test_two_ranks_share_a_folder(tmp_path, launcher):
    with zipfile.ZipFile(Path(__file__).parents[1] / "released" / "written_by_0.1.0.zip") as files:
        files.extractall(tmp_path)
    for seed in range(3):
        write_video(tmp_path / "night" / f"{seed}.mp4", 6, seed)
    start = {
        "torchrun": ["torchrun", "--nproc-per-node", 2, "--master-port", free_port()],
        "srun": ["srun", "--partition=debug", "--ntasks=2", sys.executable],
    }[launcher]
    track = "-m", "steadytrack", "track", "night", "--model", "exported", "--out", "out"
    printed = run(*start, *track, cwd=tmp_path)
    assert printed.count("tracked in 6 frames") == 3 and printed.count("tracked in 18 frames") == 1
    assert sorted(path.stem for path in tmp_path.glob("out/*.txt")) == ["0", "1", "2"]
