import runpy
from pathlib import Path

import pytest
from support.blobs import write_video
from support.jobs import TINY, Recorder, run_job, semi_config

from steadytrack import VideoTracker
from steadytrack.mm.engine.model_card import nested_dicts

STEP_TIME = Path(__file__).parents[2] / "benchmarks" / "speed" / "step_time.py"


def test_the_step_benchmark_runs_on_small_networks():
    def shrink(model):
        for node in nested_dicts(model):
            if node.get("type") == "YOLOX":
                for part, values in TINY.items():
                    node[part].update(values)
            if node.get("type") == "ConsistencyHead":
                node.update(in_channels=[32] * 3, channels=32, num_train_boxes=30)
                node.update(denoiser=dict(dynamic_channels=8), sampler=dict(num_boxes=20))

    rows = list(runpy.run_path(str(STEP_TIME))["measure"]((96, 64), 1, shrink))
    assert len(rows) == 7 and all(row["milliseconds"] > 0 for row in rows)


@pytest.mark.gpu
def test_both_methods_train_and_track_at_full_size_in_mixed_precision():
    rows = list(runpy.run_path(str(STEP_TIME))["measure"]((1440, 800), 2))
    assert len(rows) == 7 and all(row["device"] != "cpu" for row in rows)


@pytest.mark.gpu
def test_float16_training_with_no_pseudo_boxes(generated_data, tmp_path):
    options = {"optim_wrapper.type": "AmpOptimWrapper", "model.pseudo_score": 0.99}
    run_job(semi_config(generated_data, tmp_path, **options), recorder := Recorder()).train()
    assert all(0 < step["loss"] < 1e4 for step in recorder.losses)


@pytest.mark.gpu
def test_half_precision_batches_track_as_float32_does(blob_checkpoint, tmp_path):
    write_video(tmp_path / "a.mp4", 20)
    trackers = (VideoTracker(checkpoint=blob_checkpoint, runtime=r) for r in ("auto", "torch"))
    half, full = (list(tracker.track(tmp_path / "a.mp4"))[-1].tracks for tracker in trackers)
    assert half.ids.tolist() == full.ids.tolist() == [1, 2]
    assert abs(half.boxes - full.boxes).max() < 1
