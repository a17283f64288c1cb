import shutil

import pytest
import torch
from mmengine.hooks import Hook
from support.jobs import Recorder, run_job, semi_config, small_config

from crtrack import AdaptiveTeacherHook
from steadytrack.mm.datasets.mixture import MixedSources
from steadytrack.mm.engine.checkpoints import latest_checkpoint

BY_ITERATION = {"default_hooks.checkpoint.by_epoch": False}
SCHEDULES = {
    "by epoch": ({}, 5),
    "within an epoch": (BY_ITERATION, 3),
    "at an epoch's last step": (BY_ITERATION, 4),
    "by iteration": (
        {
            **BY_ITERATION,
            "train_cfg": dict(_delete_=True, type="ResumableIterLoop", max_iters=8, val_interval=2),
            "param_scheduler": [dict(type="CosineAnnealingLR", by_epoch=False)],
            "log_processor.by_epoch": False,
        },
        4,
    ),
}


class KilledError(Exception):
    pass


class KillAt(Hook):
    def __init__(self, step):
        self.step = step

    def before_train_iter(self, runner, **_):
        if runner.iter == self.step:
            raise KilledError


def outcome(runner):
    hook = next(hook for hook in runner.hooks if isinstance(hook, AdaptiveTeacherHook))
    return hook.best_score, runner.optim_wrapper.get_lr(), runner.iter


@pytest.mark.parametrize(("options", "killed_at"), SCHEDULES.values(), ids=SCHEDULES)
def test_a_resumed_run_is_the_unbroken_one(
    generated_data, tmp_path, monkeypatch, options, killed_at
):
    def job(folder, *hooks, **more):
        config = semi_config(generated_data, tmp_path / folder, **options, **more)
        runner = run_job(config, *hooks)
        # Scores that rise with the step make the student replace the teacher at each validation.
        scores = iter([0.0, 0.5] * 9)
        runner.val_evaluator.evaluate = lambda _: {"det/mAP": runner.iter + next(scores)}
        return runner

    unbroken = job("unbroken", whole := Recorder())
    unbroken.train()
    with pytest.raises(KilledError):
        job("broken", KillAt(killed_at)).train()

    read, get_item = [], MixedSources.__getitem__
    monkeypatch.setattr(MixedSources, "__getitem__", lambda *a: read.append(a) or get_item(*a))
    # The checkpoint's seed must win over the new run's.
    resumed = job("broken", rest := Recorder(), **{"resume": True, "randomness.seed": 99})
    resumed.train()

    saved_at = killed_at if options else 4
    assert rest.losses == whole.losses[saved_at:] and len(read) == 4 * (8 - saved_at)
    assert outcome(resumed) == outcome(unbroken)
    torch.testing.assert_close(
        resumed.model.state_dict(), unbroken.model.state_dict(), rtol=0, atol=0
    )


class MosaicWatch(Hook):
    """Whether each step's first image went through Mosaic, and whether the student used L1."""

    def __init__(self):
        self.steps = []

    def after_train_iter(self, runner, batch_idx, data_batch=None, outputs=None):
        mixed = len(data_batch["data_samples"]["sup"][0].gt_instances) > 2
        self.steps.append((runner.epoch, mixed, "loss_l1" in outputs))


def test_mosaic_goes_off_in_workers_and_stays_off_after_a_resume(generated_data, tmp_path):
    config = small_config("semi-yolox-s_4xb4-30e_crowdhuman-llmot", generated_data, tmp_path)
    config.train_dataloader.update(num_workers=1, persistent_workers=True)
    config.train_cfg.max_epochs, config.custom_hooks[1].num_last_epochs = 3, 2
    config.default_hooks.checkpoint.max_keep_ckpts = 3
    run_job(config, first := MosaicWatch()).train()
    config.update(resume=True, load_from=str(tmp_path / "epoch_2.pth"))
    run_job(config, second := MosaicWatch()).train()

    assert any(mixed for epoch, mixed, _ in first.steps if epoch == 0)
    assert {step[1:] for step in first.steps if step[0] > 0} == {(False, True)}
    assert set(second.steps) == {(2, False, True)}


def test_a_kill_while_saving_leaves_the_last_checkpoint(generated_data, tmp_path, monkeypatch):
    runner = run_job(semi_config(generated_data, tmp_path / "a", **{"train_cfg.max_epochs": 1}))
    runner.train()
    good = (tmp_path / "a" / "epoch_1.pth").read_bytes()

    def half_written(checkpoint, path, **_):
        with open(path, "wb") as file:  # noqa: PTH123
            file.write(good[:100])
        raise KilledError

    monkeypatch.setattr("mmengine.runner.runner.save_checkpoint", half_written)
    with pytest.raises(KilledError):
        runner.save_checkpoint(runner.work_dir, "epoch_1.pth")
    (tmp_path / "a" / "last_checkpoint").write_text("")
    shutil.move(tmp_path / "a", tmp_path / "moved")
    assert latest_checkpoint(tmp_path / "moved").read_bytes() == good
