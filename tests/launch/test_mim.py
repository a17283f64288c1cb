import pickle

import pytest
import torch
from support.commands import refusal, steadytrack
from support.processes import results_in, run, three_videos_config, training_config


def test_mim_lists_us(tmp_path):
    assert "steadytrack" in run("mim", "list", cwd=tmp_path)


def test_by_bare_name(blob_checkpoint, generated_data, tmp_path):
    scenes = generated_data / "night" / "MOT17"
    options = f"train_dataloader.dataset.sources.0.data_root={scenes}", "train_cfg.max_iters=2"
    start = f"load_from={blob_checkpoint}", "param_scheduler=None"
    where = "--work-dir", "work", "--cfg-options"
    run("mim", "train", "steadytrack", "demo_crtrack.py", *where, *options, *start, cwd=tmp_path)
    test = "mim", "test", "steadytrack", "demo_crtrack.py", "--checkpoint", "work/iter_2.pth"
    run(*test, *where, f"test_dataloader.dataset.data_root={scenes}", cwd=tmp_path)
    assert (tmp_path / "work" / "tracks" / "scene-a.txt").is_file()


@pytest.mark.parametrize(
    ("package", "method", "checkpoint", "score"),
    [
        ("mmdet", "crtrack", "best.pth", "det/mAP"),
        ("mmdet", "consistencytrack", "iter_3.pth", "track/HOTA"),
        ("steadytrack", "consistencytrack", "iter_3.pth", "track/HOTA"),
    ],
)
def test_by_path(generated_data, tmp_path, package, method, checkpoint, score):
    config = training_config(method, generated_data, tmp_path)
    run("mim", "train", package, config, cwd=tmp_path)
    checkpoint = tmp_path / "work" / checkpoint
    run("mim", "test", package, config, "--checkpoint", checkpoint, "--work-dir", "t", cwd=tmp_path)
    assert score in results_in(tmp_path / "t")[1]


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
    assert "set both" in refusal("train", config, "--cfg-options", "train_dataloader.batch_size=8")


def test_test_flags(blob_checkpoint, tmp_path):
    config = three_videos_config(tmp_path, lengths=[3])
    out = "--out", tmp_path / "all.pkl", "--show-dir", tmp_path / "pictures"
    steadytrack("test", config, blob_checkpoint, *out)
    assert len(pickle.loads((tmp_path / "all.pkl").read_bytes())) == 3
    assert len(list((tmp_path / "pictures" / "video0").glob("*.jpg"))) == 3
    assert "tta_model" in refusal("test", config, blob_checkpoint, "--tta")


def test_a_set_without_labels_gives_a_submission(blob_checkpoint, tmp_path):
    config = three_videos_config(tmp_path, lengths=[4])
    (tmp_path / "videos" / "video0" / "gt" / "gt.txt").unlink()
    steadytrack("test", config, blob_checkpoint)
    assert (tmp_path / "work" / "tracks" / "video0.txt").read_text().count("\n") == 8


def test_bad_input_gets_one_line(generated_data, tmp_path):
    config = training_config("crtrack", generated_data, tmp_path)
    data = "train_dataloader.dataset.sources.0.data_root"
    assert "no such config" in refusal("train", "absent.py")
    assert "KEY=VALUE" in refusal("train", config, "--cfg-options", "seed")
    assert "nowhere: no such folder" in refusal("train", config, "--cfg-options", f"{data}=nowhere")
