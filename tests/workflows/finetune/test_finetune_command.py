import json
import re
import shutil
import signal
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from mmengine.config import Config
from mmengine.registry import init_default_scope
from mmengine.runner import Runner
from support.blobs import write_video
from support.commands import refusal, steadytrack
from support.finetuning import MANUAL, are_equal, manual_commands, slow_steps, weights
from support.jobs import run_job
from support.labelled import coco, mot, write, yolo_set
from support.processes import one_rank

from steadytrack.formats.mot_files import read_results
from steadytrack.media.images import read_image
from steadytrack.workflows.finetune.detectors import open_detector


def spoil(runner):
    for layer in runner.model.bbox_head.multi_level_conv_reg:
        layer.bias.data += 3


@pytest.fixture(scope="module")
def tuned(blob_checkpoint, tmp_path_factory):
    """The folder in which the manual's first command has run, on steps that slow down."""
    folder = tmp_path_factory.mktemp("finetune")
    yolo_set(folder / "night_street", range(24), range(24, 30), names=("Person", "car {{$HOME}}"))
    coco(folder / "people.json", folder / "people", range(30, 50), classes=("person",))
    with pytest.MonkeyPatch.context() as patch, slow_steps(lambda n: 40 if n < 4 else 60) as clock:
        patch.chdir(folder)
        steadytrack(*manual_commands()[0], "--checkpoint", blob_checkpoint)
    return SimpleNamespace(folder=folder, out=folder / "tuned", clock=clock)


def test_the_schedule_ends_with_the_minutes_though_the_pace_changes(tuned):
    assert abs(tuned.clock.time - 15 * 60) <= 60
    assert tuned.clock.rates[-1] < 0.3 * max(tuned.clock.rates)


def test_each_class_is_scored_in_each_set(tuned):
    report = json.loads((tuned.out / "scores.json").read_text())
    rows = {(row["name"], row["data"]): row for row in report["classes"]}
    people = [("Person", data) for data in ("", "night_street", "people.json")]
    assert list(rows) == [*people, ("car {{$HOME}}", "")]
    assert [row["boxes"] for row in rows.values()] == [8, 6, 2, 6]
    assert rows["Person", ""]["before"]["AP50"] > 50  # The model's "person" is the same class.
    assert all(read_image(tuned.out / name).std() > 10 for name in ("samples.jpg", "scores.png"))


def test_the_model_goes_straight_to_track_and_holds_no_path(tuned, monkeypatch):
    monkeypatch.chdir(tuned.folder)
    write_video(tuned.folder / "gate.mp4", 10, seed=20)
    steadytrack(*manual_commands()[1])
    assert len(read_results("tracks/gate.txt"))
    meta = torch.load("tuned/model.pth", weights_only=True)["meta"]
    assert meta["dataset_meta"]["classes"] == ("Person", "car {{$HOME}}")
    assert tuned.folder.parent.name not in repr(meta)


def test_the_config_repeats_the_run_from_another_folder(tuned, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(tuned.out, "tuned")
    steadytrack(
        "train", *re.search(r"^mim train steadytrack (.*)", MANUAL, re.MULTILINE)[1].split()
    )
    again = weights(f"again/iter_{len(tuned.clock.rates)}.pth")
    first, start = (weights(tuned.out / "runs/1" / name) for name in ("model.pth", "start.pth"))

    def distance(one):
        return sum((one[name] - first[name]).float().square().sum() for name in first)

    assert distance(again) < 0.25 * distance(start)


def test_the_config_trains_and_scores_under_a_launcher(tuned, tmp_path):
    config = Config.fromfile(tuned.out / "config.py")
    config.merge_from_dict({"work_dir": str(tmp_path), "train_cfg.max_iters": 2})
    with one_rank(config):
        runner = run_job(config)
        runner.train()
    assert runner.distributed and runner.message_hub.get_scalar("val/set0/AP50").current() > 0


def test_a_rerun_that_learns_less_leaves_the_model(tuned, blob_checkpoint, monkeypatch, capsys):
    monkeypatch.chdir(tuned.folder)
    names = "model.pth", "config.py", "scores.json"
    good = [(tuned.out / name).read_bytes() for name in names]
    with slow_steps(900, spoil):
        steadytrack(*manual_commands()[0], "--checkpoint", blob_checkpoint)
    assert [(tuned.out / name).read_bytes() for name in names] == good
    printed = capsys.readouterr().out
    assert "holds an earlier run's weights" in printed and (tuned.out / "runs/2/model.pth").exists()
    assert re.search(r"people.json \(COCO\)\n.*\n  pictures +17 +2\n.*\n.*unlabelled", printed)
    assert "another source" in refusal("finetune", "people.json", "--out", "tuned")


def test_a_stopped_run_goes_on_to_the_weights_of_an_unbroken_one(
    blob_checkpoint, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    mot(tmp_path / "my_sequences" / "a", range(8), classes=("car",))
    labels = coco(tmp_path / "forklifts.json", tmp_path / "forklifts_", [8, 9], classes=("car",))
    write(labels, labels.read_text().replace('"car"', '"forklift"'))
    (tmp_path / "forklifts_").rename("images")
    command = [*manual_commands()[2], "--checkpoint", blob_checkpoint]

    def terminate(runner):
        if runner.iter in (2, 5):
            signal.raise_signal(signal.SIGTERM)

    with slow_steps(150, terminate), pytest.raises(SystemExit) as stopped:
        steadytrack(*command)
    assert stopped.value.code == 143 and not Path("forklifts/model.pth").exists()
    with slow_steps(150, terminate) as resumed, pytest.raises(SystemExit):
        steadytrack(*command)
    with slow_steps(150) as only_scoring:
        steadytrack(*command)
    assert not only_scoring.rates
    with slow_steps(150) as unbroken:
        steadytrack(*command, "--out", "unbroken")
    assert len(unbroken.rates) == 6 and resumed.rates == unbroken.rates[3:]
    assert are_equal(weights("forklifts/model.pth"), weights("unbroken/model.pth"))


def test_training_that_does_harm_leaves_the_starting_weights(blob_checkpoint, tmp_path, capsys):
    data = mot(tmp_path / "walk", range(12), classes=("person",))
    with slow_steps(900, spoil):
        steadytrack("finetune", data, "--out", tmp_path / "out", "--checkpoint", blob_checkpoint)
    assert "holds the starting weights" in capsys.readouterr().out
    start = open_detector(None, str(blob_checkpoint), ["person"]).module.state_dict()
    assert are_equal(weights(tmp_path / "out/model.pth"), start)


@pytest.mark.slow
def test_a_new_class_is_learnt_from_real_pictures(reference_data, tmp_path, capsys):
    parts = f"path: {reference_data / 'bdd-night'}\ntrain: images/train\nval: images/val\n"
    data = write(tmp_path / "data.yaml", parts + "names: [person, vehicle]")
    start = "--model", "yolox-nano", "--checkpoint", reference_data / "yolox_nano_coco.pth"
    with slow_steps(1):
        steadytrack("finetune", data, "--out", tmp_path / "out", "--minutes", 1, *start)
    person, vehicle = json.loads((tmp_path / "out/scores.json").read_text())["classes"]
    assert "vehicle is new, and starts as the model's car" in capsys.readouterr().err
    assert vehicle["after"]["AP50"] > vehicle["before"]["AP50"] > 20
    assert person["after"]["AP50"] > 0.7 * person["before"]["AP50"] > 15


def test_bad_input_is_refused_before_anything_is_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yolo_set(tmp_path / "set", range(6))
    yolo_set(tmp_path / "one", [0])
    for arguments, cause in [
        (["nowhere"], "nowhere: no such file"),
        (["set", "--classes", "car", "dog"], "no training picture has a box of 'dog'"),
        (["set", "--val", "set"], "no box is left to learn from"),
        (["set", "--val", mot(tmp_path / "numbered", [7])], "numbers but no names"),
        (["one"], "no box is left for validation"),
    ]:
        assert cause in refusal("finetune", *arguments, "--out", "out")
    assert not Path("out").exists()
    mine = write(tmp_path / "out/config.py", "mine")
    assert "config.py" in refusal("finetune", "set", "--out", "out") and mine.read_text() == "mine"


def test_the_manuals_dataset_works_under_the_stock_runner(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yolo_set(tmp_path / "night_street", range(8), [8])
    config = Config.fromstring(re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1], ".py")

    init_default_scope("mmdet")
    loader = Runner.build_dataloader(
        dict(config.train_dataloader, sampler=dict(type="DefaultSampler"))
    )
    assert [len(sample.gt_instances) for sample in next(iter(loader))["data_samples"]] == [2] * 8
