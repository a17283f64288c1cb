import math

import numpy as np
import pytest
import torch
from mmdet.structures import DetDataSample
from mmengine.registry import init_default_scope
from mmengine.structures import InstanceData
from support.jobs import Recorder, run_job, semi_config, small_config

from crtrack import WindowedSemiSupervisedYOLOX
from steadytrack.errors import InputError


@pytest.fixture
def setup(generated_data, tmp_path):
    def build(**options):
        runner = run_job(semi_config(generated_data, tmp_path, **options))
        runner.model.init_weights()
        batch = runner.model.data_preprocessor(next(iter(runner.train_dataloader)), True)
        return runner.model, batch["inputs"], batch["data_samples"]

    return build


def teach(model, scores):
    """Make the teacher find a box with each score, and keep the images that it was shown."""
    shown = []

    def predict(images, samples, rescale):
        shown.append(images)
        boxes = torch.tensor([[10.0 + 9 * n, 8, 34 + 9 * n, 56] for n in range(len(scores))])
        for sample in samples:
            sample.pred_instances = InstanceData(
                bboxes=boxes.reshape(-1, 4),
                scores=torch.tensor(scores),
                labels=torch.zeros(len(scores)).long(),
            )
        return samples

    model.teacher.predict = predict
    return shown


@pytest.mark.parametrize(("stated", "weight"), [(None, 1 / 3), (2.0, 2.0)])
def test_equations_1_to_3(setup, stated, weight):
    model, inputs, samples = setup(**{"model.pseudo_score": 0.7, "model.unlabelled_weight": stated})
    shown = teach(model, [0.9, 0.69])
    # With fixed statistics, the joint pass equals one pass for each part.
    total, logged = model.parse_losses(model.eval().loss(inputs, samples))

    assert [len(inputs[branch]) for branch in ("sup", "unsup_student")] == [3, 1]
    assert shown[0].equal(inputs["unsup_teacher"])
    assert not inputs["unsup_student"].equal(inputs["unsup_teacher"])
    assert inputs["unsup_student"].mean() > 0.6 * inputs["unsup_teacher"].mean()
    assert samples["unsup_student"][0].gt_instances.bboxes.tolist() == [[10, 8, 34, 56]]
    labelled = sum(model.student.loss(inputs["sup"], samples["sup"]).values())
    unlabelled = sum(model.student.loss(inputs["unsup_student"], samples["unsup_student"]).values())
    assert total.item() == pytest.approx((weight * unlabelled + labelled).item(), rel=1e-4)
    assert logged["pseudo_boxes"] == 1


def test_one_loss_is_that_of_one_labelled_batch(setup):
    model, inputs, samples = setup(**{"model.one_loss": True})
    teach(model, [0.9])
    total, _ = model.parse_losses(model.eval().loss(inputs, samples))
    images = torch.cat([inputs["sup"], inputs["unsup_student"]])
    whole = model.student.loss(images, samples["sup"] + samples["unsup_student"])
    assert total.item() == pytest.approx(sum(whole.values()).item(), rel=1e-4)
    with pytest.raises(InputError, match="one_loss=False"):
        setup(**{"model.one_loss": True, "model.unlabelled_weight": 2.0})


def test_unsure_boxes_can_be_ignored(setup):
    model, inputs, samples = setup(**{"model.pseudo_score": 0.7, "model.ignore_score": 0.2})
    teach(model, [0.9, 0.5, 0.1])
    model.loss(inputs, samples)
    assert samples["unsup_student"][0].ignored_instances.scores.tolist() == [0.5]


@pytest.mark.parametrize("mixed_precision", [False, True])
def test_no_pseudo_boxes(setup, mixed_precision):
    model, inputs, samples = setup()
    with torch.autocast("cpu", torch.bfloat16, enabled=mixed_precision):
        with_boxes = model.loss(inputs, samples)
        teach(model, [])
        without = model.loss(inputs, samples)
    assert with_boxes["pseudo_boxes"] > 0 == without["pseudo_boxes"]
    assert without.keys() == with_boxes.keys()
    model.parse_losses(without)[0].backward()
    assert all(parameter.grad.isfinite().all() for parameter in model.student.parameters())


def test_a_long_run_of_no_pseudo_boxes_stops_training(generated_data, tmp_path):
    options = {"model.pseudo_score": 0.99, "model.max_empty_steps": 3}
    runner = run_job(semi_config(generated_data, tmp_path, **options), recorder := Recorder())
    with pytest.raises(InputError, match=r"nothing above pseudo_score=0\.99 for 3 steps"):
        runner.train()
    assert [step["pseudo_boxes"] for step in recorder.losses] == [0, 0]
    assert all(math.isfinite(step["loss"]) for step in recorder.losses)


def test_tensorboard_shows_losses_counts_scores_and_pseudo_labels(generated_data, tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    options = {
        "visualizer.vis_backends": [dict(type="TensorboardVisBackend")],
        "custom_hooks.1.interval": 1,
        "train_cfg.max_epochs": 1,
    }
    runner = run_job(semi_config(generated_data, tmp_path, **options))
    runner.train()
    runner.visualizer.close()
    tags = EventAccumulator(f"{runner.log_dir}/vis_data").Reload().Tags()
    expected = {
        "sup_loss_obj",
        "unsup_loss_obj",
        "pseudo_boxes",
        "teacher/det/mAP",
        "student/det/mAP",
    }
    assert expected <= set(tags["scalars"]) and tags["images"] == ["pseudo_labels"]


@pytest.mark.parametrize(("scores", "windows"), [([0.1, 0.01], 1), ([0.9, 0.1], 2), ([0.9] * 4, 3)])
def test_windows_hold_the_teachers_boxes_and_share_the_labelled_loss(tmp_path, scores, windows):
    config = small_config("semi-yolox-nano_1xb8-3e_night", tmp_path, tmp_path)
    view = [
        dict(type="ObjectWindow", size=(96, 64), zoom=(1, 1), far=0),
        dict(type="PackDetInputs"),
    ]
    init_default_scope("mmdet")
    model = WindowedSemiSupervisedYOLOX(config.model.detector, view, 0.3, 0.05, windows=3)
    teach(model, scores)
    batches = []
    model.student.loss = lambda images, samples: batches.append(samples) or {}
    model.is_teaching = True
    picture = DetDataSample(metainfo=dict(img=np.zeros((64, 96, 3), np.uint8)))
    images = torch.zeros(1, 3, 64, 96)
    model.loss(dict(sup=images, unsup_teacher=images), dict(sup=["own"], unsup_teacher=[picture]))

    ((labelled, *taught),) = batches
    counts = [(len(one.gt_instances), len(one.ignored_instances)) for one in taught]
    assert labelled == "own" and counts == [(scores.count(0.9), scores.count(0.1))] * windows
