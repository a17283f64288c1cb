import shutil
import signal
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
import torch
from support.blobs import SIZE, write_sequence, write_video
from support.commands import refusal, steadytrack
from support.jobs import small_config

from steadytrack import VideoTracker
from steadytrack.evaluation.summary import score_sequences
from steadytrack.formats.mot_files import read_results
from steadytrack.media.images import write_image
from steadytrack.media.video import Video
from steadytrack.mm.engine.checkpoints import read_checkpoint
from steadytrack.mm.engine.model_files import write_model
from steadytrack.workflows.adapt import student
from steadytrack.workflows.adapt.pseudo_labels import LabelledFrame
from steadytrack.workflows.finetune.detectors import open_detector
from steadytrack.workflows.finetune.pacing import Budget

TRAIN = student.train


@pytest.fixture
def adapt(blob_checkpoint, tmp_path, capsys):
    """Runs the command; gives what it printed, and whether the detector's weights changed."""

    def run(*options):
        write_video(tmp_path / "a.mp4", 60, seed=20)
        arguments = "--out", tmp_path / "out", "--checkpoint", blob_checkpoint
        steadytrack("adapt", tmp_path / "a.mp4", *arguments, *options)
        old, new = (
            read_checkpoint(path)["state_dict"]
            for path in (blob_checkpoint, tmp_path / "out" / "adapted.pth")
        )
        assert old.keys() == new.keys()
        changed = {name.split(".")[0] for name in old if not torch.equal(old[name], new[name])}
        return capsys.readouterr().out, changed

    return run


def for_steps(monkeypatch, count, afterwards=lambda detector: None):
    """Training by the clock would depend on the machine."""

    def briefly(detector, *arguments):
        steps = count and TRAIN(detector, *arguments)
        afterwards(detector)
        return steps

    monkeypatch.setattr(student, "_FEWEST_STEPS", count)
    monkeypatch.setattr(student, "_STEPS_A_FRAME", 0)
    monkeypatch.setattr(student, "train", briefly)


def test_the_adapted_checkpoint_tracks(adapt, tmp_path, monkeypatch):
    for_steps(monkeypatch, 3)
    printed, changed = adapt()
    assert changed == {"detector"} and "in 3 steps" in printed and "did not help" not in printed
    clip = list(Video(tmp_path / "out" / "before_and_after.mp4").frames())
    assert len(clip) == 60 and clip[0].source_size[0] == 2 * SIZE[0]
    labels = write_video(tmp_path / "b.mp4", 20, seed=21)
    out = tmp_path / "out"
    steadytrack("track", tmp_path / "b.mp4", "--out", out, "--checkpoint", out / "adapted.pth")
    assert score_sequences({"b": labels}, {"b": read_results(out / "b.txt")}).combined["IDF1"] > 80


@pytest.mark.parametrize("damage", [0.0, float("nan")], ids=["collapsed", "diverged"])
def test_a_worse_model_is_not_handed_back(adapt, monkeypatch, damage):
    for_steps(
        monkeypatch, 1, lambda detector: detector.backbone.stem.conv.conv.weight.data.mul_(damage)
    )
    printed, changed = adapt()
    assert "did not help" in printed and not changed


def test_a_training_that_diverges_midway_hands_back_the_old_weights(adapt, monkeypatch):
    def poison(runner, steps):
        if runner.iter == 1:
            runner.model.student.bbox_head.multi_level_conv_obj[0].bias.data.fill_(torch.nan)

    monkeypatch.setattr(student.pacing, "end_at", poison)
    printed, changed = adapt()
    assert "did not help" in printed and not changed


def test_with_no_time_it_says_so(adapt, tmp_path):
    printed, changed = adapt("--minutes", 0.001, "--size", "160x128")
    assert "in 0 steps" in printed and "did not help" in printed and not changed
    card = read_checkpoint(tmp_path / "out" / "adapted.pth")["meta"]["steadytrack"]
    assert tuple(card["input_size"]) == (160, 128)


def test_the_result_lies_between_the_first_weights_and_the_students(
    adapt, blob_checkpoint, tmp_path, monkeypatch
):
    def one_step(runner, budget):
        runner.load_or_resume()
        runner.model.student.backbone.stem.conv.conv.weight.data += 1e-4
        budget.count_step(1)

    monkeypatch.setattr(student.training, "train", one_step)
    adapt()
    old, new = (
        read_checkpoint(path)["state_dict"]
        for path in (blob_checkpoint, tmp_path / "out" / "adapted.pth")
    )
    stem, objectness = "backbone.stem.conv.conv.weight", "bbox_head.multi_level_conv_obj.0.bias"
    moved = new[f"detector.{stem}"] - old[f"detector.{stem}"]
    assert moved.min() > 0.5e-4 and moved.max() < 0.7e-4
    assert new[f"detector.{objectness}"] < old[f"detector.{objectness}"] - 0.1


def test_ctrl_c_keeps_what_was_learnt(adapt, monkeypatch):
    count_step = Budget.count_step

    def interrupted_at_the_second(budget, seconds):
        count_step(budget, seconds)
        if budget.steps == 2:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Budget, "count_step", interrupted_at_the_second)
    printed, changed = adapt()
    assert "in 2 steps" in printed and changed == {"detector"}


@pytest.mark.parametrize(("options", "tracked"), [((), [0, 1]), (("--classes", "crate"), [1])])
def test_the_users_classes_are_kept(blob_checkpoint, tmp_path, monkeypatch, options, tracked):
    own = open_detector(None, str(blob_checkpoint), ["person", "person"])
    for layer in own.module.bbox_head.multi_level_conv_cls:
        layer.bias.data[0] -= 5  # Every figure is then a crate.
    info = replace(own.info, classes=("trolley", "crate"))
    write_model(tmp_path / "own.pth", own.module.state_dict(), info)
    write_video(tmp_path / "a.mp4", 60, seed=20)
    for_steps(monkeypatch, 2)
    monkeypatch.setattr(student, "train", train := mock.Mock(wraps=student.train))
    model = "--checkpoint", tmp_path / "own.pth"
    steadytrack("adapt", tmp_path / "a.mp4", "--out", tmp_path / "out", *model, *options)

    lessons = train.call_args.args[2]
    assert lessons.tracked == tracked
    assert {label for frame in lessons.frames for label in frame.labels} == {1}
    tracker = VideoTracker(checkpoint=tmp_path / "out" / "adapted.pth")
    *_, last = tracker.track(tmp_path / "a.mp4")
    assert tracker.classes == info.classes and last.tracks.labels.tolist() == [1, 1]


@pytest.mark.parametrize("has_labels", [False, True])
def test_labelled_sets_fill_half_of_each_batch(blob_checkpoint, tmp_path, has_labels):
    nobody, no_ids = np.empty((0, 4)), np.empty(0, int)
    empty = LabelledFrame(np.zeros((*SIZE[::-1], 3), np.uint8), nobody, no_ids, no_ids, nobody)
    lessons = student.Lessons([empty], [0], [write_sequence(tmp_path / "a", 3)] * has_labels)
    info = open_detector(None, str(blob_checkpoint), ["person"]).info
    runner = student.training.quiet_runner(
        student.adapting_config(info, lessons, tmp_path), tmp_path / "work"
    )
    runner.train_dataloader.sampler.seek(0, 1)
    (batch,) = runner.train_dataloader
    samples = [sample for sample in batch["data_samples"]["sup"] if sample is not None]
    assert len(samples) == 4
    assert sum("img1" in sample.img_path for sample in samples) == 2 * has_labels


def test_refusals(blob_checkpoint, tmp_path):
    write_image(tmp_path / "empty" / "1.png", np.full((*SIZE[::-1], 3), 90, np.uint8))
    own = shutil.copy(blob_checkpoint, tmp_path / "adapted.pth")
    command = "adapt", tmp_path / "empty", "--checkpoint", own, "--out"
    assert "would be overwritten" in refusal(*command, tmp_path)
    assert "followed nobody" in refusal(*command, tmp_path / "out")
    assert "no such file or folder" in refusal(
        *command, tmp_path / "out", "--labelled", tmp_path / "absent"
    )
    small_config("bytetrack_semi-yolox-nano", tmp_path, tmp_path).dump(tmp_path / "model.py")
    assert "only a YOLOX" in refusal(*command, tmp_path / "out", "--model", tmp_path / "model.py")
    assert not (tmp_path / "out" / "adapted.pth").exists()


def test_a_good_result_survives_a_run_that_learns_nothing(
    adapt, blob_checkpoint, tmp_path, monkeypatch
):
    for_steps(monkeypatch, 1)
    adapt()
    good = (tmp_path / "out" / "adapted.pth").read_bytes()
    for_steps(monkeypatch, 0)
    assert "holds an earlier run's weights" in adapt()[0]
    write_video(tmp_path / "b.mp4", 2)
    other = "adapt", tmp_path / "b.mp4", "--out", tmp_path / "out", "--checkpoint", blob_checkpoint
    assert "another source" in refusal(*other)
    assert (tmp_path / "out" / "adapted.pth").read_bytes() == good
