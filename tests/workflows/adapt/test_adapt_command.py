import copy
import itertools
import shutil

import numpy as np
import pytest
import torch
from support.blobs import SIZE, write_sequence, write_video
from support.commands import refusal, steadytrack
from support.jobs import small_config

from steadytrack.evaluation.summary import score_sequences
from steadytrack.formats.mot_files import read_results
from steadytrack.media.images import write_image
from steadytrack.media.video import Video
from steadytrack.mm.engine.checkpoints import read_checkpoint
from steadytrack.mm.inference.loading import load_model
from steadytrack.workflows.adapt import student
from steadytrack.workflows.adapt.examples import Examples
from steadytrack.workflows.adapt.pseudo_labels import LabelledFrame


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
    train = student.train

    def briefly(detector, *arguments):
        yield from itertools.islice(train(detector, *arguments), count)
        afterwards(detector)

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


def test_with_no_time_it_says_so(adapt, tmp_path):
    printed, changed = adapt("--minutes", 0.001, "--size", "160x128")
    assert "in 0 steps" in printed and "did not help" in printed and not changed
    card = read_checkpoint(tmp_path / "out" / "adapted.pth")["meta"]["steadytrack"]
    assert tuple(card["input_size"]) == (160, 128)


def test_short_footage_is_learnt_before_the_time_is_up(adapt, monkeypatch):
    monkeypatch.setattr(student, "_FEWEST_STEPS", 2)
    monkeypatch.setattr(student, "_STEPS_A_FRAME", 0)
    assert "in 2 steps" in adapt("--minutes", 60)[0]


def test_the_result_lies_between_the_first_weights_and_the_students(blob_checkpoint):
    original = load_model(None, str(blob_checkpoint))[0].detector
    learnt = copy.deepcopy(original)
    learnt.backbone.stem.conv.conv.weight.data += 1
    student.mix_with_original(learnt, original)
    moved = learnt.backbone.stem.conv.conv.weight - original.backbone.stem.conv.conv.weight
    assert moved.min() > 0.5 and moved.max() < 0.7
    biases = [one.bbox_head.multi_level_conv_obj[0].bias for one in (learnt, original)]
    assert biases[0] < biases[1]


def test_labelled_sequences_join_the_examples(tmp_path):
    from mmengine.registry import DefaultScope

    import steadytrack.components  # noqa: F401

    nobody = np.empty((0, 4))
    empty = LabelledFrame(np.zeros((*SIZE[::-1], 3), np.uint8), nobody, np.empty(0), nobody)
    np.random.seed(0)
    for labelled in ([], [write_sequence(tmp_path / "a", 3)]):
        with DefaultScope.overwrite_default_scope("mmdet"):
            examples = Examples([empty], labelled, SIZE)
        people = sum(len(examples.draw()["data_samples"].gt_instances) for _ in range(12))
        assert bool(people) == bool(labelled)


def test_refusals(blob_checkpoint, tmp_path):
    write_image(tmp_path / "empty" / "1.png", np.full((*SIZE[::-1], 3), 90, np.uint8))
    own = shutil.copy(blob_checkpoint, tmp_path / "adapted.pth")
    command = "adapt", tmp_path / "empty", "--checkpoint", own, "--out"
    assert "would be overwritten" in refusal(*command, tmp_path)
    assert "followed nobody" in refusal(*command, tmp_path / "out")
    assert "no such folder" in refusal(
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
