"""Run by `make test-slurm`, which starts a real one-node cluster."""

import subprocess
import time

import pytest
import torch
from support.processes import (
    TOOLS,
    environment,
    free_port,
    results_in,
    run,
    three_videos_config,
    training_config,
)

pytestmark = pytest.mark.slurm

TWO_TASKS = "--partition", "debug", "--gpus", 2, "--gpus-per-node", 2, "--cpus-per-task", 1


def test_mim_trains_and_tests_on_two_tasks(generated_data, tmp_path):
    config = training_config("consistencytrack", generated_data, tmp_path, probe={})
    slurm = "--launcher", "slurm", *TWO_TASKS, "--port", free_port()
    run("mim", "train", "steadytrack", config, *slurm, cwd=tmp_path)
    assert (tmp_path / "work" / "rank1.pt").is_file()
    weights = "--checkpoint", tmp_path / "work" / "iter_3.pth"
    test = "mim", "test", "steadytrack", config, *weights, *slurm, "--work-dir", "t"
    assert run(*test, cwd=tmp_path).count("gloo threads at exit: 0") == 2
    assert "det/mAP" in results_in(tmp_path / "t")[1]


def test_the_scripts(blob_checkpoint, generated_data, tmp_path):
    shape = dict(GPUS=2, GPUS_PER_NODE=2, CPUS_PER_TASK=1, MASTER_PORT=free_port(), cwd=tmp_path)
    config = training_config("crtrack", generated_data, tmp_path, probe={})
    run(TOOLS / "slurm_train.sh", "debug", "train", config, tmp_path / "trained", **shape)
    assert (tmp_path / "trained" / "rank1.pt").is_file()
    config = three_videos_config(tmp_path, lengths=(4, 6, 8))
    run(TOOLS / "slurm_test.sh", "debug", "test", config, blob_checkpoint, **shape)
    assert results_in(tmp_path / "work")[1]["track/HOTA"] > 50


def wait_for(path, seconds=240):
    deadline = time.monotonic() + seconds
    while not path.exists():
        assert time.monotonic() < deadline, "".join(
            p.read_text() for p in path.parents[1].glob("*.out")
        )
        time.sleep(0.05)


def test_a_requeued_job_goes_on_from_its_checkpoint(generated_data, tmp_path):
    config, work = training_config("crtrack", generated_data, tmp_path, probe={}), tmp_path / "work"
    one_node = "--partition=debug", "--nodes=1", "--cpus-per-task=1"
    script = (
        TOOLS / "preemptible_train.sbatch",
        config,
        work,
        "--cfg-options",
        "train_cfg.max_epochs=8",
    )
    job = run("sbatch", "--parsable", *one_node, *script, cwd=tmp_path).strip()
    try:
        wait_for(work / "epoch_1.pth")
        run("scontrol", "requeue", job, cwd=tmp_path)
        # Slurm holds a requeued job back for two minutes, unless it is told otherwise.
        release = ["scontrol", "update", f"JobId={job}", "StartTime=now"]
        for _ in range(300):
            if "PENDING" in run("squeue", "-h", "-o", "%T", "-j", job, cwd=tmp_path):
                subprocess.run(release, env=environment(), check=True)
                break
            time.sleep(0.2)
        wait_for(work / "rank0.pt")
    finally:
        run("scancel", job, cwd=tmp_path)
    # Two steps an epoch: the second run took only those that the first had not saved.
    assert 0 < len(torch.load(work / "rank0.pt", weights_only=True)["steps"]) <= 14
    assert (work / "epoch_8.pth").is_file()
