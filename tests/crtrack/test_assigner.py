import math

import pytest
import torch
from mmdet.models.task_modules import SimOTAAssigner
from mmengine.config import ConfigDict
from mmengine.structures import InstanceData

from crtrack import ConsistentSamplingAssigner
from steadytrack.mm.models.yolox_head import IgnoringYOLOXHead


def truth(*boxes):
    return InstanceData(
        bboxes=torch.tensor(boxes).reshape(-1, 4), labels=torch.zeros(len(boxes)).long()
    )


def predictions(points, boxes, scores):
    priors = torch.tensor([[*point, 8.0, 8.0] for point in points])
    return InstanceData(priors=priors, bboxes=torch.tensor(boxes), scores=torch.tensor(scores))


def test_equation_6_by_hand():
    # IoU is 1/2. The point is (12, 16) px, so 2.5 strides, from the centre. The predicted centre is
    # 2.5 strides off, and its height is half the true one. The box's class is the first of two.
    found = predictions([(32, 56)], [[0.0, 0, 40, 40]], [[0.8, 0.1]])
    assigner = ConsistentSamplingAssigner(2, cls_weight=1.5, iou_weight=3, reg_weight=0.5)
    cost, overlap = assigner.costs(found, truth([0.0, 0, 40, 80]))
    classes, l1 = -math.log(0.8) - math.log(0.9), 2.5 + math.log(2)
    expected = 1.5 * classes + 3 * math.log(2) + 0.5 * l1 + 2 * 10**-0.5
    assert (cost.item(), overlap.item()) == pytest.approx((expected, 0.5), rel=1e-5)


@pytest.mark.parametrize(("centre_weight", "winner"), [(0, 0), (2, 1)])
def test_the_centre_term_favours_central_points(centre_weight, winner):
    found = predictions([(20, 58), (20, 40)], [[0.0, 0, 40, 70]] * 2, [[0.9], [0.8]])
    assigned = ConsistentSamplingAssigner(centre_weight).assign(found, truth([0.0, 0, 40, 80]))
    assert (assigned.gt_inds > 0).nonzero().flatten().tolist() == [winner]


@pytest.mark.parametrize(("negative_cost", "third"), [(1.0, -1), (0.5, 0)])
def test_top_k_and_the_rule_for_negatives(negative_cost, third):
    # IoUs of 1, 0.9, 0.8 and 0.25 sum to 2.95, so K is 2. The third costs 0.105 + 0.669 + 0.002.
    boxes = [[0.0, 0, 40, height] for height in (80, 72, 64, 20)]
    found = predictions([(20, 40)] * 4, boxes, [[0.9]] * 4)
    assigner = ConsistentSamplingAssigner(negative_cost=negative_cost)
    assert assigner.assign(found, truth([0.0, 0, 40, 80])).gt_inds.tolist() == [1, 1, third, 0]


@pytest.mark.parametrize("seed", range(5))
def test_without_its_additions_it_is_simota(seed):
    torch.manual_seed(seed)
    points = torch.cartesian_prod(*[torch.arange(4.0, 128, 8)] * 2)
    reach = 8 + 25 * torch.rand(len(points), 4)
    found = InstanceData(
        priors=torch.cat([points, torch.full_like(points, 8)], 1),
        bboxes=torch.cat([points - reach[:, :2], points + reach[:, 2:]], 1),
        scores=torch.rand(len(points), 3),
    )
    corners = 80 * torch.rand(6, 2)
    boxes = torch.cat([corners, corners + 30 + 18 * torch.rand(6, 2)], 1)
    labelled = InstanceData(bboxes=boxes, labels=torch.randint(3, (6,)))
    options = dict(center_radius=2.0, candidate_topk=8)
    ours = ConsistentSamplingAssigner(0, negative_cost=0, **options).assign(found, labelled)
    theirs = SimOTAAssigner(**options).assign(found, labelled)
    assert ours.gt_inds.equal(theirs.gt_inds) and ours.labels.equal(theirs.labels)


def test_a_huge_box_and_no_box():
    found = predictions([(4, 4)], [[0.0, 0, 8, 8]], [[0.5]])
    assigner = ConsistentSamplingAssigner()
    assert assigner.costs(found, truth([0.0, 0, 9000, 9000]))[0].isfinite().all()
    assert assigner.assign(found, truth()).gt_inds.tolist() == [0]


def objectness_gradient(assigner, labelled, ignored):
    """Four points, 8 px apart, each predicting the 32 px square around itself."""
    head = IgnoringYOLOXHead(1, 4, 4, strides=[8], train_cfg=ConfigDict(assigner=assigner))
    objectness = torch.full((1, 1, 1, 4), 3.0, requires_grad=True)
    boxes = torch.tensor([0, 0, math.log(4), math.log(4)]).view(1, 4, 1, 1).expand(1, 4, 1, 4)
    classes = torch.full((1, 1, 1, 4), 3.0)
    losses = head.loss_by_feat([classes], [boxes], [objectness], [labelled], [{}], [ignored])
    losses["loss_obj"].backward()
    return objectness.grad.flatten().sign().tolist()


def test_the_head_leaves_out_ignored_predictions_and_regions():
    assigner = dict(type="mmdet.ConsistentSamplingAssigner", negative_cost=2.0, candidate_topk=1)
    assert objectness_gradient(assigner, truth([-16.0, -16, 16, 16]), truth()) == [-1, 0, 1, 1]
    assert objectness_gradient(assigner, truth(), truth([10.0, -20, 99, 20])) == [1, 1, 0, 0]
