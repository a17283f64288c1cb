"""What `make test-gpu` checks. Each case runs on the CPU too, as far as a CPU can go."""

import math
import os
import runpy
from contextlib import contextmanager
from datetime import timedelta

import numpy as np
import pytest
import torch
from mmdet.registry import OPTIM_WRAPPERS
from mmengine.optim import OptimWrapper
from support.blobs import SIZE, write_video
from support.jobs import Recorder, run_job, semi_config, shrink_networks, small_config
from support.processes import CHECKOUT, PAIRED, TOOLS, one_rank, results_in, run, training_config

from steadytrack import VideoTracker

on_gpu = pytest.mark.gpu
DEVICES = ["cpu", pytest.param("cuda", marks=on_gpu)]
PAPER = "consistencytrack-paper_yolox-x_1xb3-60e_mot17half"


@pytest.fixture
def use_device(monkeypatch):
    return lambda device: monkeypatch.setattr("mmengine.device.utils.DEVICE", device)


@OPTIM_WRAPPERS.register_module()
class Float16OnCpuOptimWrapper(OptimWrapper):
    """Meets the mixed types that `AmpOptimWrapper` does on a GPU."""

    @contextmanager
    def optim_context(self, model):
        with super().optim_context(model), torch.autocast("cpu", torch.float16):
            yield


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    "name", ["semi-yolox-x_4xb4-30e_crowdhuman-llmot", "crtrack_yolox-nano_night", PAPER, PAIRED]
)
def test_training_in_float16(blob_checkpoint, generated_data, tmp_path, use_device, name, device):
    use_device(device)
    config = small_config(name, generated_data, tmp_path)
    config.update(load_from=str(blob_checkpoint), param_scheduler=None)
    config.train_cfg = dict(type="ResumableIterLoop", max_iters=2 if device == "cpu" else 20)
    config.custom_hooks = [dict(type="AdaptiveTeacherHook")] if "semi" in name else []
    config.optim_wrapper.type = (
        "AmpOptimWrapper" if device == "cuda" else "Float16OnCpuOptimWrapper"
    )
    runner = run_job(config, recorder := Recorder())
    runner.train()
    assert next(runner.model.parameters()).device.type == device
    assert all(math.isfinite(step["loss"]) for step in recorder.losses)
    # The loss scaler skips a step whose gradients overflow; the first one taken leaves state.
    assert runner.optim_wrapper.optimizer.state


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", ["crtrack_yolox-nano_night", PAIRED])
def test_tracks_are_those_of_mmengines_own_loop_on_the_cpu(
    blob_checkpoint, generated_data, tmp_path, use_device, name, device
):
    def tracks(device, loop):
        use_device(device)
        config = small_config(name, generated_data, tmp_path / loop, size=SIZE)
        config.update(load_from=str(blob_checkpoint), test_cfg=dict(type=loop))
        if name == PAIRED:
            config.load_from = str(trained_head)
        run_job(config).test()
        return np.loadtxt(tmp_path / loop / "tracks" / "scene-a.txt", delimiter=",")

    trained_head = tmp_path / "iter_1.pth"
    if name == PAIRED:
        use_device(device)
        config = small_config(name, generated_data, tmp_path, size=SIZE)
        config.load_from, config.train_cfg.max_iters = str(blob_checkpoint), 1
        run_job(config).train()
    found, expected = tracks(device, "FusedTestLoop"), tracks("cpu", "TestLoop")
    assert len(expected) > 10 and found[:, :2].tolist() == expected[:, :2].tolist()
    np.testing.assert_allclose(found[:, 2:6], expected[:, 2:6], atol=0.5)


@pytest.mark.parametrize("device", DEVICES)
def test_the_papers_head_says_what_it_does_on_the_cpu(generated_data, tmp_path, use_device, device):
    """Untrained, its tracks would turn on ties, so this compares the scores of all its boxes."""
    use_device("cpu")
    model = run_job(small_config(PAPER, generated_data, tmp_path)).model.eval()
    images = 255 * torch.rand(1, 3, 64, 96)

    @torch.no_grad()
    def scores(device):
        (frame,) = model.to(device).head.encode(model.extract(images.to(device), False))
        output = model.head._sample([(frame, frame)], None, torch.Generator().manual_seed(0))
        return output.class_logits.cpu()

    torch.testing.assert_close(scores(device), scores("cpu"), rtol=0, atol=0.05)


@on_gpu
def test_half_precision_batches_track_as_float32_does(blob_checkpoint, tmp_path):
    write_video(tmp_path / "a.mp4", 20)
    trackers = (VideoTracker(checkpoint=blob_checkpoint, runtime=r) for r in ("auto", "torch"))
    half, full = (list(tracker.track(tmp_path / "a.mp4"))[-1].tracks for tracker in trackers)
    assert half.ids.tolist() == full.ids.tolist() == [1, 2]
    assert abs(half.boxes - full.boxes).max() < 1


@on_gpu
@pytest.mark.parametrize(
    ("method", "checkpoint"), [("crtrack", "best.pth"), ("consistencytrack", "iter_3.pth")]
)
def test_nccl_trains_and_tests(blob_checkpoint, generated_data, tmp_path, method, checkpoint):
    ranks = min(torch.cuda.device_count(), 2)
    gpus = dict(CUDA_VISIBLE_DEVICES=os.environ.get("CUDA_VISIBLE_DEVICES", "0,1"[: 2 * ranks - 1]))
    config = training_config(method, generated_data, tmp_path, start=blob_checkpoint)
    run(TOOLS / "dist_train.sh", config, ranks, "--amp", cwd=tmp_path, **gpus)
    test = config, tmp_path / "work" / checkpoint, ranks, "--work-dir", "tested"
    run(TOOLS / "dist_test.sh", *test, cwd=tmp_path, **gpus)
    assert "det/mAP" in results_in(tmp_path / "tested")[1]


@pytest.mark.parametrize(
    ("device", "size", "adjust"),
    [("cpu", (96, 64), shrink_networks), pytest.param("cuda", (1440, 800), id, marks=on_gpu)],
)
def test_the_step_benchmark(use_device, monkeypatch, device, size, adjust):
    use_device(device)
    monkeypatch.syspath_prepend(CHECKOUT / "benchmarks" / "speed")
    benchmark = runpy.run_path(str(CHECKOUT / "benchmarks" / "speed" / "step_time.py"))
    rows = list(benchmark["measure"](size, 1, adjust))
    assert len(rows) == 7 and all(row["milliseconds"] > 0 for row in rows)


def test_a_mac_trains_on_its_cpu(generated_data, tmp_path, use_device):
    use_device("mps")
    options = {"train_cfg.max_epochs": 1, "optim_wrapper.type": "AmpOptimWrapper"}
    model = run_job(semi_config(generated_data, tmp_path, **options)).train()
    assert next(model.parameters()).is_cpu and (tmp_path / "best.pth").is_file()


def test_nccl_waits_for_a_rank_with_long_videos(generated_data, tmp_path, use_device, monkeypatch):
    def stop_at_the_group(backend, timeout):
        raise ConnectionError(backend, timeout)

    use_device("cuda")
    monkeypatch.setattr(torch.cuda, "set_device", id)
    monkeypatch.setattr(torch.distributed, "init_process_group", stop_at_the_group)
    config = small_config(PAPER, generated_data, tmp_path)
    with one_rank(config), pytest.raises(ConnectionError) as stopped:
        run_job(config)
    assert stopped.value.args == ("nccl", timedelta(days=1))
