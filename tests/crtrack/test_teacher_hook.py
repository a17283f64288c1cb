from types import SimpleNamespace
from unittest import mock

import pytest
import torch
from mmengine.hooks import Hook
from support.blobs import write_sequence, write_video
from support.jobs import Recorder, run_job, semi_config
from torch import nn

from crtrack import AdaptiveTeacherHook
from steadytrack.errors import InputError
from steadytrack.mm.engine.checkpoints import read_checkpoint


def toy_runner():
    model = nn.ModuleDict(dict(teacher=nn.BatchNorm1d(1), student=nn.BatchNorm1d(1)))
    model.student.weight.data.fill_(3)
    model.student.running_mean.fill_(10)
    calls = dict(save_checkpoint=mock.Mock(), logger=mock.Mock(), val_loop=mock.Mock())
    return SimpleNamespace(model=model, iter=0, epoch=0, work_dir="", **calls)


def test_the_teacher_starts_as_the_student_and_follows_it_buffers_included():
    runner, hook = toy_runner(), AdaptiveTeacherHook(momentum=0.1)
    teacher, student = runner.model.teacher, runner.model.student
    hook.before_train(runner)
    assert (teacher.weight.item(), teacher.running_mean.item()) == (3, 10)
    student.weight.data.fill_(13)
    student.running_mean.fill_(0)
    hook.after_train_iter(runner, 0)
    assert (teacher.weight.item(), teacher.running_mean.item()) == pytest.approx((4, 9))


@pytest.mark.parametrize("adaptive", [True, False])
def test_algorithm_1(adaptive):
    runner, hook = toy_runner(), AdaptiveTeacherHook(adaptive=adaptive)
    # Teacher's score, student's score, best afterwards, whether the student becomes the teacher.
    epochs = [(40, 40, 40, False), (39, 39.5, 40, False), (43, 42, 43, False), (44, 45, 45, True)]
    for teacher, student, best, copied in epochs:
        hook.after_val_epoch(runner, {"teacher/det/mAP": teacher, "student/det/mAP": student})
        assert (runner.model.teacher.weight.item() == 3) == (copied and adaptive)
        assert hook.best_score == (best if adaptive else -float("inf"))
    assert runner.save_checkpoint.call_count == (3 if adaptive else 0)


def test_a_wrong_metric_name_is_explained():
    with pytest.raises(InputError, match="needs teacher/AP and student/AP"):
        AdaptiveTeacherHook(metric="AP").after_val_epoch(toy_runner(), {"det/mAP": 1})


def test_6_labelled_and_20_unlabelled_images_validate_once_an_epoch(generated_data, tmp_path):
    write_sequence(tmp_path / "labelled", 6)
    write_video(tmp_path / "unlabelled.mp4", 20)
    config = semi_config(generated_data, tmp_path / "work")
    labelled, unlabelled = config.train_dataloader.dataset.sources
    labelled.update(data_root=str(tmp_path / "labelled"), split="all")
    unlabelled.data_root = str(tmp_path / "unlabelled.mp4")
    run_job(config, recorder := Recorder()).train()
    # Algorithm 1 also scores the teacher once before training.
    assert (len(recorder.losses), len(recorder.validations)) == (4, 1 + 2)


def test_a_student_gone_nan_reaches_neither_teacher_nor_checkpoint(generated_data, tmp_path):
    class Poison(Hook):
        def before_train_iter(self, runner, **_):
            if runner.epoch == 1:
                runner.model.student.bbox_head.multi_level_conv_obj[0].bias.data.fill_(torch.nan)

    runner = run_job(semi_config(generated_data, tmp_path), Poison())
    with pytest.raises(InputError, match="diverged"):
        runner.train()
    assert all(tensor.isfinite().all() for tensor in runner.model.teacher.state_dict().values())
    with pytest.raises(InputError, match="diverged"):
        runner.save_checkpoint(str(tmp_path), "epoch_1.pth")
    assert sorted(path.name for path in tmp_path.glob("*.pth")) == ["best.pth", "epoch_1.pth"]
    saved = read_checkpoint(tmp_path / "epoch_1.pth")["state_dict"]
    assert all(tensor.isfinite().all() for tensor in saved.values())
