"""`steadytrack train` and `steadytrack test`."""

import os
import pickle
import re
import signal
import subprocess
import sys
import time

import pytest
import torch
from mmengine.config import Config
from support.blobs import write_sequence, write_video
from support.commands import refusal, steadytrack
from support.processes import CHECKOUT, environment, three_videos_config, training_config
from support.readmes import shortening

from steadytrack.mm.engine.checkpoints import latest_checkpoint, read_checkpoint


def test_train_flags(generated_data, tmp_path):
    config = training_config("crtrack", generated_data, tmp_path)
    work, scaled = tmp_path / "elsewhere", "auto_scale_lr.base_batch_size=8"
    flags = "--work-dir", work, "--amp", "--auto-scale-lr", "--resume", "--local_rank", 0
    for epochs in (1, 2):
        steadytrack(
            "train", config, *flags, "--cfg-options", scaled, f"train_cfg.max_epochs={epochs}"
        )
        if epochs == 1:
            first = (work / "epoch_1.pth").stat().st_mtime_ns
    assert (work / "epoch_1.pth").stat().st_mtime_ns == first

    rate = torch.load(work / "epoch_2.pth", weights_only=True)["optimizer"]["param_groups"][0]
    assert rate["initial_lr"] == pytest.approx(3e-4 * 4 / 8)
    assert "base_batch_size" in refusal("train", config, "--auto-scale-lr")
    stock = "runner_type=Runner", "load_from=None", "train_dataloader.batch_size=8"
    assert "set both" in refusal("train", config, "--cfg-options", *stock)


def test_test_flags(blob_checkpoint, tmp_path):
    config = three_videos_config(tmp_path, lengths=[3])
    out = "--out", tmp_path / "all.pkl", "--show-dir", tmp_path / "pictures"
    steadytrack("test", config, blob_checkpoint, *out)
    assert len(pickle.loads((tmp_path / "all.pkl").read_bytes())) == 3
    assert len(list((tmp_path / "pictures" / "video0").glob("*.jpg"))) == 3
    assert "tta_model" in refusal("test", config, blob_checkpoint, "--tta")


def test_bad_input_gets_one_line(generated_data, tmp_path):
    config = training_config("crtrack", generated_data, tmp_path)
    data = "train_dataloader.dataset.sources.0.data_root"
    assert "no such config" in refusal("train", "absent.py")
    assert "KEY=VALUE" in refusal("train", config, "--cfg-options", "seed")
    assert "nowhere: no such folder" in refusal("train", config, "--cfg-options", f"{data}=nowhere")


def test_resuming_with_another_batch_is_refused(generated_data, tmp_path):
    config = training_config("crtrack", generated_data, tmp_path)
    steadytrack("train", config, "--cfg-options", "train_cfg.max_epochs=1")
    doubled = "train_dataloader.batch_size=8", "train_dataloader.sampler.batch_size=8"
    message = refusal("train", config, "--resume", "--cfg-options", *doubled)
    assert "4 steps an epoch, and this run has 2" in message


def test_resuming_by_iteration_with_another_batch_takes_the_remaining_steps(
    blob_checkpoint, generated_data, tmp_path
):
    config = training_config("consistencytrack", generated_data, tmp_path, start=blob_checkpoint)
    steadytrack("train", config)
    halved = "train_dataloader.batch_size=3"
    steadytrack("train", config, "--resume", "--cfg-options", halved, "train_cfg.max_iters=5")
    saved = read_checkpoint(tmp_path / "work" / "iter_5.pth")
    assert {int(state["step"]) for state in saved["optimizer"]["state"].values()} == {5}


def test_checkpoints_name_no_local_path_and_the_config_stays_as_written(generated_data, tmp_path):
    config = training_config("crtrack", generated_data, tmp_path)
    config.write_text(text := f"# Mine.\n{config.read_text()}")
    best = (
        "default_hooks.checkpoint.save_best=student/det/mAP",
        "default_hooks.checkpoint.rule=less",
    )
    steadytrack("train", config, "--work-dir", tmp_path, "--cfg-options", *best)
    assert config.read_text() == text
    checkpoints = list(tmp_path.glob("*.pth"))
    assert len(checkpoints) == 4
    for path in checkpoints:
        assert os.fsencode(tmp_path.parent) not in path.read_bytes(), path.name
        assert os.fsencode(generated_data) not in path.read_bytes(), path.name


def test_sigterm_to_the_whole_job_leaves_a_checkpoint_to_resume_from(generated_data, tmp_path):
    config = training_config("crtrack", generated_data, tmp_path)
    options = "train_cfg.max_epochs=999", "train_dataloader.num_workers=1"
    command = sys.executable, "-m", "steadytrack", "train", config, "--cfg-options", *options
    job = subprocess.Popen(
        command, env=environment(), stderr=subprocess.PIPE, text=True, start_new_session=True
    )
    try:
        while not (tmp_path / "work" / "epoch_1.pth").exists() or not _children(job.pid):
            assert job.poll() is None, job.stderr.read()
            time.sleep(0.02)
        time.sleep(0.2)
        os.killpg(job.pid, signal.SIGTERM)
        errors = job.communicate(timeout=100)[1]
    finally:
        job.kill()
    assert "Traceback" not in errors and job.returncode in (130, 143), errors
    assert not list((tmp_path / "work").glob(".*"))
    assert read_checkpoint(latest_checkpoint(tmp_path / "work"))["optimizer"]["state"]


def _children(pid):
    with open(f"/proc/{pid}/task/{pid}/children") as listing:  # noqa: PTH123
        return listing.read().split()


def test_the_manuals_config_reads_only_the_users_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STEADYTRACK_DATA", "absent")
    write_sequence(tmp_path / "my" / "labelled" / "door", 10)
    write_video(tmp_path / "my" / "camera1.mp4", 3)
    write_sequence(tmp_path / "my" / "stills", 1)
    manual = (CHECKOUT / "docs" / "training.md").read_text()
    (tmp_path / "mine.py").write_text(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])
    options = "--cfg-options", *shortening("mine.py", "absent"), "load_from=None"
    steadytrack("train", "mine.py", *options)
    steadytrack("test", "mine.py", "--out", "found.pkl", *options)
    tested = [sample["img_path"] for sample in pickle.loads((tmp_path / "found.pkl").read_bytes())]
    assert len(tested) == 4 and all(path.startswith("my/labelled/door") for path in tested)
    assert Config.fromfile("mine.py").load_from.startswith("work_dirs/my_")
