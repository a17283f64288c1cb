import pytest
import torch
from mmengine import ConfigDict
from mmengine.registry import init_default_scope
from mmengine.structures import InstanceData

from steadytrack.mm.models.fine_tuning_head import FineTuningYOLOXHead

PERSON, CAR = 0, 1
FAR_CORNER = (0, slice(None), 7, 7)


def gradients(meta, boxes=((8, 8, 24, 40),), ignored=(), logit=3.0):
    """Of the class and objectness logits, where the far corner is a confident car."""
    init_default_scope("mmdet")
    assigner = ConfigDict(assigner=dict(type="SimOTAAssigner"))
    head = FineTuningYOLOXHead(2, 8, feat_channels=8, strides=[8], train_cfg=assigner)
    classes, objectness = torch.full((1, 2, 8, 8), -9.0), torch.full((1, 1, 8, 8), -9.0)
    classes[0, CAR, 7, 7] = objectness[FAR_CORNER] = logit
    outputs = [part.requires_grad_() for part in (classes, torch.zeros(1, 4, 8, 8), objectness)]
    truth, regions = (
        InstanceData(
            bboxes=torch.tensor(some).float().view(-1, 4), labels=torch.zeros(len(some)).long()
        )
        for some in (boxes, ignored)
    )
    losses = head.loss_by_feat(*([part] for part in outputs), [truth], [meta], [regions])
    sum(losses.values()).backward()
    assert all(part.grad.isfinite().all() for part in outputs)
    return classes.grad, objectness.grad


def test_a_car_is_background_only_where_cars_are_labelled():
    for meta in ({}, dict(labelled_classes=(PERSON, CAR))):
        classes, objectness = gradients(meta)
        assert classes[FAR_CORNER][CAR] > 0.1 and objectness[FAR_CORNER] > 0.1
    classes, objectness = gradients(dict(labelled_classes=(PERSON,)))
    assert classes[FAR_CORNER][CAR] == 0 and objectness[FAR_CORNER] < 1e-3
    assert classes[0, PERSON].min() < -0.05 and objectness.min() < -0.05


def test_nothing_is_taught_in_an_ignore_region():
    classes, objectness = gradients({}, ignored=[(44, 44, 64, 64)])
    assert not classes[FAR_CORNER].any() and not objectness[FAR_CORNER].any()


@pytest.mark.parametrize("logit", [3.0, 200.0])
def test_a_picture_without_boxes_teaches_background_however_sure_the_model(logit):
    assert gradients({}, boxes=(), logit=logit)[1][FAR_CORNER] > 0.1
