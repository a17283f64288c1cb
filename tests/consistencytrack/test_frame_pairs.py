import numpy as np
import pytest
import torch

from consistencytrack import MOTPairDataset

LOADING = [dict(type="LoadImageFromFile"), dict(type="LoadAnnotations")]


def pairs(clip, pipeline=LOADING, **kwargs):
    np.random.seed(0)
    return MOTPairDataset(data_root=str(clip), pipeline=pipeline, **kwargs)


def numbers(item):
    return [int(sample.img_path[-10:-4]) for sample in item["data_samples"]]


@pytest.mark.parametrize(
    ("gap", "index", "expected"), [(2, 3, [2, 4]), (2, 0, [1, 1]), (-2, 2, [4, 3]), (0, 1, [2, 2])]
)
def test_partners_stay_inside_the_split(clip, gap, index, expected):
    assert numbers(pairs(clip, frame_gaps=[gap], split="train-half")[index]) == expected


def test_shared_augmentation_is_one_draw_for_both_frames(clip):
    dataset = pairs(clip, [*LOADING, dict(type="RandomFlip", prob=0.5)], frame_gaps=[1])
    flips = {tuple(sample.flip for sample in dataset[3]["data_samples"]) for _ in range(12)}
    assert flips == {(True, True), (False, False)}


def test_a_mosaic_has_one_layout_and_distinct_identities(clip):
    item = pairs(clip, frame_gaps=[0], mosaic=dict(type="Mosaic", img_scale=(128, 96)))[0]
    first, second = (sample.gt_instances for sample in item["data_samples"])
    assert torch.equal(*item["inputs"])
    assert torch.equal(first.instances_ids, second.instances_ids)
    assert len(first.instances_ids.unique()) == len(first) > 2
    assert not first.labels.any()


def test_identities_follow_their_blocks_through_separate_warps(clip):
    warp = dict(type="RandomAffine", max_rotate_degree=0, max_translate_ratio=0.7)
    dataset, colours, dropped = pairs(clip, frame_gaps=[0], frame_pipeline=[warp]), {}, False
    for _ in range(8):
        item = dataset[0]
        assert not torch.equal(*item["inputs"])
        for image, sample in zip(item["inputs"], item["data_samples"], strict=True):
            labels = sample.gt_instances
            dropped |= len(labels) < 2
            for (x, y), identity in zip(labels.bboxes.centers, labels.instances_ids, strict=True):
                if image[:, int(y), int(x)].max() == 255:
                    colour = image[:, int(y), int(x)].argmax()
                    assert colours.setdefault(identity.item(), colour) == colour
    assert dropped
    assert len(colours) == 2
