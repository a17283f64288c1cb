import math

import pytest
import torch

from consistencytrack import DenseBoxes, SeededConsistencyHead
from consistencytrack.association_tower import association_loss
from consistencytrack.seeded_head import seed_targets
from consistencytrack.seeds import evidence
from consistencytrack.structures import Frame, FrameTruth

DENSE = torch.tensor([[10.0, 10, 30, 60, 0.9], [12, 10, 32, 60, 0.3], [70, 20, 90, 70, 0.4]])
OBJECTS = torch.tensor([[10.0, 10, 30, 70], [70, 20, 90, 80]])


def frame(dense=DENSE):
    features = torch.randn(4, 12, 16, generator=torch.Generator().manual_seed(0))
    return Frame((features,), features, dense, torch.tensor([128.0, 96] * 2))


def test_evidence_reads_the_dense_boxes_that_agree():
    said = evidence(DENSE[:1, :4], DENSE)[0]
    assert (4 * said[0]).sigmoid().item() == pytest.approx(0.9)
    assert said[1].item() == pytest.approx(math.log(1 + 0.9 + 0.3))
    # A quarter of the weight lies 2 pixels, a tenth of the width, to the right.
    assert said[8:].tolist() == pytest.approx([0.25, 0, 0.25, 0])
    assert evidence(DENSE[:, :4], DENSE[:0]).isfinite().all()


def test_an_untrained_head_returns_the_dense_boxes():
    head, dense = SeededConsistencyHead([4], 4, strides=[8]).eval(), DenseBoxes()
    found, expected = (one.detect(one.encode([frame()])[0], None) for one in (head, dense))
    assert len(expected[0]) == 2
    torch.testing.assert_close(found, expected)


def test_each_object_rewards_one_seed_and_ignored_regions_none():
    truth = FrameTruth(torch.tensor([[10.0, 10, 30, 60]]), torch.tensor([1]), DENSE[2:, :4])
    quality, counted, objects, weights = seed_targets(DENSE, DENSE[:, :4], truth)
    assert (quality.tolist(), counted.tolist()) == ([1, 0, 0], [True, True, False])
    assert torch.equal(objects[1], truth.boxes[0])
    assert weights[0] > weights[1] > weights[2] == 0


def test_association_loss_is_cross_entropy_both_ways():
    scores, same = torch.tensor([[0.5, 0.3]]), torch.tensor([[True, False]])
    # Forwards, logit 5 beats 3; backwards there is no other choice.
    expected = math.log1p(math.exp(-2)) / 2
    assert association_loss(scores, same).item() == pytest.approx(expected, abs=1e-5)
    assert association_loss(scores, torch.zeros_like(same)).item() == 0


def test_the_head_learns_to_correct_boxes_and_tell_people_apart():
    torch.manual_seed(0)
    head = SeededConsistencyHead([4], 4, strides=[8])
    optimizer = torch.optim.AdamW(head.parameters(), 2e-3)
    (seeded,), truth = head.encode([frame()]), FrameTruth(OBJECTS, torch.arange(2), OBJECTS[:0])
    for _ in range(40):
        optimizer.zero_grad()
        sum(head.loss([(seeded, seeded)], [(truth, truth)]).values()).backward()
        optimizer.step()
    found = head.eval().observe(seeded, seeded, None, None)
    torch.testing.assert_close(found.boxes[found.boxes[:, 0].argsort()], OBJECTS, atol=2.5, rtol=0)
    assert found.scores.min() > 0.8
    assert found.embeddings[0] @ found.embeddings[1] < 0.3
