import math

import numpy as np
import pytest
import torch
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmengine.structures import InstanceData
from support.blobs import write_sequence
from torch import nn

from crtrack import MOTIdentityDataset, SplitCosineOCSORTTracker, StripeEmbedder
from crtrack.embedder import identity_loss
from steadytrack.media.crops import StripeCrops

RED, GREEN, BLUE = (0, 0, 255), (0, 255, 0), (255, 0, 0)


class MeanColour(nn.Module):
    """Any model with this interface can be the `reid`."""

    def __init__(self):
        super().__init__()
        self.gain = nn.Parameter(torch.ones(1))

    def forward(self, crops, mode):
        return self.gain * crops.mean(dim=(2, 3))


def test_boxes_are_clipped_and_cut_into_equal_stripes():
    image = np.repeat(np.array([RED, GREEN, BLUE], np.uint8), 20, axis=0)[:, None].repeat(30, 1)
    crops = StripeCrops(size=(4, 20), mean=(5, 5, 5), std=(2, 2, 2), to_rgb=True)
    stripes = crops.network_input(crops.cut(image, np.array([[-9.0, -50, 20, 400]])))
    assert stripes.shape == (3, 3, 20, 4)
    assert stripes.mean(axis=(2, 3)).tolist() == (np.eye(3) * 127.5 - 2.5).tolist()


def test_identity_loss_by_hand():
    features = torch.tensor([[1.0, 0], [1, 0], [0, 1], [0, 1]])[:, None]
    loss = identity_loss(features, torch.tensor([5, 5, 9, 9]), temperature=0.5)
    assert loss.item() == pytest.approx(-math.log(math.exp(2) / (math.exp(2) + 2)))


def test_a_whole_person_is_its_stripes_joined():
    embedder, person = (
        StripeEmbedder(widths=(4, 8), features=5).eval(),
        255 * torch.rand(2, 3, 48, 16),
    )
    stripes = [embedder(stripe) for stripe in person.chunk(3, dim=2)]
    torch.testing.assert_close(embedder(person), torch.cat(stripes, dim=1))


def test_identities_come_from_first_halves_only(tmp_path):
    folder = write_sequence(tmp_path / "a", 20)
    with (folder / "gt" / "gt.txt").open("a") as labels:
        labels.writelines(f"{frame},3,0,0,9,30,1,1,-1,-1\n" for frame in range(12, 21))
    dataset = MOTIdentityDataset(str(folder), views=2, samples_per_second=30)
    assert [len(person) for person in dataset.people] == [9, 9]
    assert dataset[0]["inputs"].shape == (2 * 3, 3, 32, 32)


def ids_after_a_swap(**settings):
    """Two people stand side by side, and trade places."""
    tracker = SplitCosineOCSORTTracker(compensate_camera=False, crops=dict(size=(2, 2)), **settings)
    boxes = torch.tensor([[0.0, 0, 60, 90], [24, 0, 84, 90]])
    for index in range(6):
        image = np.zeros((90, 84, 3), np.uint8)
        image[:, :42], image[:, 42:] = (RED, BLUE) if index < 5 else (BLUE, RED)
        sample = DetDataSample(metainfo=dict(frame_id=index))
        sample.pred_instances = InstanceData(
            bboxes=boxes, scores=torch.full((2,), 0.9), labels=torch.zeros(2).long()
        )
        tracks = tracker.track(sample, image, MeanColour())
    return tracks.instances_id[tracks.bboxes[:, 0].argsort()].tolist()


def test_appearance_follows_people_who_trade_places():
    settings = dict(appearance_weight=2.0, split_threshold=0.8)
    assert ids_after_a_swap(**settings) == [2, 1]
    assert ids_after_a_swap(appearance_weight=0.0) == [1, 2]


def test_the_tracker_is_registered_with_the_papers_settings():
    settings = MODELS.build(dict(type="SplitCosineOCSORTTracker")).core.tracker.settings
    assert (settings.split_cosine, settings.appearance_weight, settings.high_score) == (
        True,
        0.75,
        0.6,
    )
