"""Our configs under MMDetection's own tools. `tests/stacks` and `test_slurm.py` run ours."""

import pytest
from support.processes import results_in, run, training_config


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "checkpoint", "score"),
    [("crtrack", "best.pth", "det/mAP"), ("consistencytrack", "iter_3.pth", "track/HOTA")],
)
def test_mmdetections_tools_train_and_test(generated_data, tmp_path, method, checkpoint, score):
    config = training_config(method, generated_data, tmp_path)
    run("mim", "train", "mmdet", config, cwd=tmp_path)
    checkpoint = tmp_path / "work" / checkpoint
    run("mim", "test", "mmdet", config, "--checkpoint", checkpoint, "--work-dir", "t", cwd=tmp_path)
    assert score in results_in(tmp_path / "t")[1]
