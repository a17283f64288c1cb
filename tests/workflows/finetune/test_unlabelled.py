import shutil
import signal
from pathlib import Path

import pytest
from mmengine.config import Config
from support.blobs import write_video
from support.commands import refusal, steadytrack
from support.finetuning import are_equal, manual_commands, slow_steps, weights
from support.jobs import run_job
from support.labelled import coco, mot
from support.processes import one_rank

from steadytrack.formats.mot_files import read_results
from steadytrack.media.images import read_image


@pytest.fixture
def finetune(blob_checkpoint, tmp_path, monkeypatch):
    """Ten steps of the command, on a video and on a folder with a damaged picture."""
    monkeypatch.chdir(tmp_path)
    mot(tmp_path / "walk", range(12), classes=("person",))
    write_video(tmp_path / "gate.mp4", 10, seed=20)
    shutil.copytree("walk/img1", "stills")
    Path("stills/000003.jpg").write_bytes(b"not a picture")

    def run(out="out", at_step=lambda runner: None):
        with slow_steps(90, at_step):
            options = "--unlabelled", "gate.mp4", "stills", "--checkpoint", blob_checkpoint
            steadytrack("finetune", "walk", "--out", out, *options)

    return run


def test_footage_is_taught_after_the_burn_in_and_the_result_tracks(finetune, capsys):
    batches = []

    def watch(runner):
        if runner.iter == 0:
            runner.model.student.backbone.register_forward_hook(
                lambda _, inputs, __: batches.append(len(inputs[0]))
            )

    finetune(at_step=watch)
    assert batches[:4] == [8] * 4 and min(batches[4:10]) > 8 and max(batches[4:10]) > 9
    assert "pseudo-boxes a picture" in capsys.readouterr().err
    steadytrack("track", "gate.mp4", "--out", "tracks", "--checkpoint", "out/runs/1/model.pth")
    assert len(read_results("tracks/gate.txt"))


def test_the_config_trains_under_a_launcher_and_ends_with_the_student_as_teacher(finetune):
    finetune()
    config = Config.fromfile("out/config.py")
    config.merge_from_dict({"work_dir": "again", "train_cfg.max_iters": 3})
    with one_rank(config):
        runner = run_job(config)
        model = runner.train().module
    assert runner.message_hub.get_scalar("train/pseudo_boxes").current() > 0
    assert are_equal(model.teacher.state_dict(), model.student.state_dict())


def test_a_run_stopped_while_teaching_goes_on_to_the_same_weights(finetune):
    with pytest.raises(SystemExit):
        finetune(at_step=lambda runner: runner.iter == 6 and signal.raise_signal(signal.SIGTERM))
    finetune()
    finetune("unbroken")
    assert are_equal(weights("out/runs/1/model.pth"), weights("unbroken/runs/1/model.pth"))


def test_the_manuals_command_runs(finetune, blob_checkpoint, tmp_path):
    coco(tmp_path / "people.json", tmp_path / "people", range(20), classes=("person",))
    with slow_steps(300):
        steadytrack(*manual_commands()[3], "--checkpoint", blob_checkpoint)
    assert read_image("taught/scores.png").std() > 10


def test_missing_footage_is_refused_before_anything_is_written(tmp_path):
    walk = mot(tmp_path / "walk", range(12), classes=("person",))
    command = "finetune", walk, "--out", tmp_path / "out", "--unlabelled", tmp_path / "absent.mp4"
    assert "absent.mp4" in refusal(*command) and not (tmp_path / "out").exists()
