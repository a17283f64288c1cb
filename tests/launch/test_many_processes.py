import math

import pytest
import torch
from mmengine.config import Config
from support.jobs import run_job
from support.processes import TOOLS, results_in, run, three_videos_config, training_config

pytestmark = pytest.mark.slow


def train_on_two_ranks(method, data_root, folder, start=None, **probe):
    config = training_config(method, data_root, folder, probe, start)
    printed = run(TOOLS / "dist_train.sh", config, 2, cwd=folder)
    # A gloo thread that outlives the interpreter aborts a finished job, now and then.
    assert printed.count("gloo threads at exit: 0") == 2
    assert "warning" not in printed.lower(), printed
    ranks = [torch.load(folder / "work" / f"rank{rank}.pt", weights_only=True) for rank in (0, 1)]
    assert ranks[0]["steps"] and not ranks[0]["searches"]
    for steps in zip(*(rank["steps"] for rank in ranks), strict=True):
        assert steps[0]["losses"].keys() == steps[1]["losses"].keys()
        assert steps[0]["losses"]["loss"] != steps[1]["losses"]["loss"]
        assert all(math.isfinite(step["losses"]["loss"]) for step in steps)
    return ranks


def test_two_ranks_keep_one_teacher_though_one_has_no_pseudo_boxes(generated_data, tmp_path):
    first, second = train_on_two_ranks("crtrack", generated_data, tmp_path, silence_rank=1)
    torch.testing.assert_close(first["weights"], second["weights"], rtol=0, atol=0)
    assert first["best"] == second["best"] and math.isfinite(first["best"][0])
    assert second["steps"][0]["losses"]["unsup_loss_bbox"] == 0
    assert first["steps"][0]["losses"]["unsup_loss_bbox"] > 0
    for branch in ("sup", "unsup_student"):
        assert not set(first["steps"][0]["seen"][branch]) & set(second["steps"][0]["seen"][branch])


def test_two_ranks_train_consistencytrack(blob_checkpoint, generated_data, tmp_path):
    first, second = train_on_two_ranks(
        "consistencytrack", generated_data, tmp_path, blob_checkpoint
    )
    assert all(
        first["weights"][name].equal(second["weights"][name]) for name in first["parameters"]
    )


@pytest.fixture(scope="module")
def on_one_rank(blob_checkpoint, tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    path = three_videos_config(folder, lengths=(5, 40))
    config = Config.fromfile(path)
    config.load_from = str(blob_checkpoint)
    # MMDetection's metric would delete this with its output folder.
    (kept := folder / "work" / "tracks" / "precious.pth").parent.mkdir(parents=True)
    kept.touch()
    run_job(config).test()
    assert kept.exists()
    return path, results_in(folder / "work")


def test_more_ranks_than_videos_give_the_same_results(blob_checkpoint, on_one_rank, tmp_path):
    config, (tracks, scores) = on_one_rank
    job = config, blob_checkpoint, 3, "--work-dir", tmp_path
    assert run(TOOLS / "dist_test.sh", *job, cwd=tmp_path).count("gloo threads at exit: 0") == 3
    assert len(tracks) == 4 and min(scores["track/HOTA"], scores["track/offline/HOTA"]) > 50
    assert results_in(tmp_path) == (tracks, scores)
