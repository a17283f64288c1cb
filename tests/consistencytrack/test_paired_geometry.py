import math

import pytest
import torch
from torchvision.ops import generalized_box_iou, roi_align

from consistencytrack.matcher import PairedCriterion
from consistencytrack.paired_boxes import giou_3d, overlap_areas, paired_nms
from consistencytrack.pooling import FeaturePyramid
from consistencytrack.structures import StageOutput

EXTENT = torch.full((4,), 100.0)


def random_boxes(*shape, reach=100.0, seed=0):
    generator = torch.Generator().manual_seed(seed)
    corner, sides = torch.rand(2, *shape, 2, generator=generator) * reach
    return torch.cat([corner - reach / 4, corner - reach / 4 + sides + 1], -1)


def still(*boxes):
    return torch.tensor(boxes, dtype=torch.float32).expand(2, -1, -1)


def test_giou_sums_areas_over_the_frames():
    first = torch.tensor([[0.0, 0, 2, 2], [0, 0, 1, 1]])
    second = torch.tensor([[1.0, 1, 3, 3], [2, 0, 3, 1]])
    # Intersections 1 + 0, unions 7 + 2, hulls 9 + 3.
    assert giou_3d(overlap_areas(first, second), 0).item() == pytest.approx(1 / 9 - 3 / 12)


def test_giou_of_still_objects_is_plain_giou():
    first, second = random_boxes(20), random_boxes(30, seed=1)
    areas = overlap_areas(first.expand(2, -1, -1)[:, :, None], second)
    torch.testing.assert_close(giou_3d(areas, 0), generalized_box_iou(first, second))


def test_paired_nms_keeps_objects_that_only_cross():
    here, near, far = [0, 0, 10, 10], [1, 0, 11, 10], [50, 0, 60, 10]
    pairs = torch.tensor([[here, near, here], [here, near, far]], dtype=torch.float32)
    assert paired_nms(pairs, torch.tensor([0.8, 0.9, 0.7]), 0.65).tolist() == [1, 2]
    assert paired_nms(pairs[:, :0], torch.zeros(0), 0.65).tolist() == []


def test_a_suppressed_pair_suppresses_nothing():
    chain = still([0, 0, 10, 10], [2, 0, 12, 10], [4, 0, 14, 10])
    assert paired_nms(chain, torch.tensor([0.9, 0.8, 0.7]), 0.65).tolist() == [0, 2]


@pytest.mark.parametrize(("grid", "samples"), [((7, 7), 2), ((5, 3), 1)])
def test_pooling_equals_roi_align_with_its_gradient(grid, samples):
    strides = (8, 16, 32)
    maps = [torch.randn(5, 416 // step, 544 // step, requires_grad=True) for step in strides]
    boxes = random_boxes(60, reach=700)
    scale = (boxes[:, 2:] - boxes[:, :2]).prod(1).sqrt()
    levels = (scale >= 224).long() + (scale >= 448)
    assert len(levels.unique()) == 3
    by_level = [
        roi_align(level[None], [boxes], grid, 1 / stride, samples, aligned=True)
        for level, stride in zip(maps, strides, strict=True)
    ]
    expected = torch.stack(by_level)[levels, torch.arange(60)].flatten(2).transpose(1, 2)
    tokens = FeaturePyramid(maps, strides).pool(boxes, grid, samples)
    torch.testing.assert_close(tokens, expected, atol=1e-4, rtol=0)
    torch.testing.assert_close(
        torch.autograd.grad(tokens.square().sum(), maps),
        torch.autograd.grad(expected.square().sum(), maps),
        atol=1e-3,
        rtol=1e-3,
    )


def test_pooling_survives_broken_boxes():
    boxes = torch.tensor([[math.nan] * 4, [-math.inf, 0, math.inf, 0], [9, 9, 0, 0]])
    assert FeaturePyramid([torch.ones(2, 4, 4)], [8]).pool(boxes, (2, 2), 2).isfinite().all()


def owners(predictions, objects):
    probabilities = torch.full((1, *predictions.shape[:2]), 0.5)
    return PairedCriterion().match(predictions[None], probabilities, objects, EXTENT)[0].tolist()


def test_an_object_takes_as_many_predictions_as_its_overlaps_sum_to():
    # IoUs 1, 0.9, 0.8 and 0: k = 2.
    predictions = still([0, 0, 10, 8], [0, 0, 10, 10], [0, 0, 10, 9], [60, 60, 70, 70])
    assert owners(predictions, still([0, 0, 10, 10])) == [-1, 0, 0, -1]


def test_a_prediction_must_be_inside_its_object_in_both_frames():
    perfect, loose, beside = [0, 0, 10, 10], [-15, -15, 25, 25], [6, 0, 16, 10]
    predictions = torch.tensor([[perfect, loose], [beside, loose]], dtype=torch.float32)
    assert owners(predictions, still(perfect)) == [-1, 0]


def test_an_object_that_loses_a_conflict_takes_a_free_prediction():
    objects = still([0, 0, 10, 10], [2, 0, 12, 10])
    assert owners(still([0, 0, 10, 10], [20, 0, 30, 10], [90, 90, 99, 99]), objects) == [0, 1, -1]
    assert owners(still([0, 0, 10, 10]), objects) == [0]


def losses(predictions, probabilities, objects, undecided=(), **settings):
    """The four sums, where the class and the association score are both `probabilities`."""
    logits = torch.tensor(probabilities).logit()
    output = StageOutput(predictions[None], logits.expand(1, 2, -1), logits[None])
    regions = torch.tensor(undecided).float().view(-1, 4)
    sums, matched = PairedCriterion(**settings).losses(output, objects, EXTENT, regions)
    assert matched.tolist() == [2]
    return sums[:, 0].tolist()


def as_object(probability):
    return -0.25 * (1 - probability) ** 2 * math.log(probability)


def as_background(probability):
    return -0.75 * probability**2 * math.log(1 - probability)


def test_loss_terms_follow_equation_12():
    sums = losses(still([0, 0, 10, 5], [80, 80, 90, 90]), [0.8, 0.3], still([0, 0, 10, 10]))
    focal = as_object(0.8) + as_background(0.3)
    assert sums == pytest.approx([2 * 2 * focal, 5 * 2 * 0.05, 2 * 0.5, 0], rel=1e-4)


def test_the_association_score_learns_whether_both_boxes_are_on_one_object():
    one, other = [0, 0, 10, 10], [50, 0, 60, 10]
    swapping = torch.tensor([[one, other], [one, one]]).float()
    sums = losses(swapping, [0.8, 0.3], still(one), association_weight=2.0)
    assert sums[3] == pytest.approx(-2 * (math.log(0.8) + math.log(0.7)), rel=1e-4)


def test_a_poor_match_learns_its_box_but_stays_background():
    sums = losses(still([0, 0, 10, 4]), [0.8], still([0, 0, 10, 10]), min_iou=0.5)
    assert sums[:3] == pytest.approx([4 * as_background(0.8), 10 * 0.06, 2 * 0.6], rel=1e-4)


def test_a_box_on_a_hidden_person_is_not_background():
    person, hidden = [0, 0, 10, 10], [80, 80, 90, 90]
    sums = losses(still(person, hidden), [0.8, 0.3], still(person), [hidden], association_weight=1)
    assert (sums[0], sums[3]) == pytest.approx((4 * as_object(0.8), -math.log(0.8)), rel=1e-4)


def test_every_level_is_pooled_side_by_side():
    strides, boxes = (8, 16), random_boxes(9, reach=100)
    maps = [torch.randn(5, 128 // step, 160 // step) for step in strides]
    by_level = [
        roi_align(level[None], [boxes], (4, 3), 1 / stride, 1, aligned=True)
        for level, stride in zip(maps, strides, strict=True)
    ]
    expected = torch.cat(by_level, dim=1).flatten(2).transpose(1, 2)
    tokens = FeaturePyramid(maps, strides).pool_every_level(boxes, (4, 3))
    torch.testing.assert_close(tokens, expected, atol=1e-4, rtol=0)
