import numpy as np
import pytest
import torch
from mmdet.registry import DATASETS, MODELS
from mmdet.structures import DetDataSample
from mmengine.structures import InstanceData

from steadytrack.cli import main
from steadytrack.errors import InputError


def test_a_nano_recipe_trains_tests_and_tracks(config, model, clip, tmp_path):
    start, recipe = tmp_path / "yolox.pth", tmp_path / "recipe.py"
    torch.save(model.detector.state_dict(), start)
    for source in config.train_dataloader.dataset.sources:
        source.data_root = str(clip)
        source.pipeline[1].views = [dict(scale=(128, 96), flip=False)]
    config.test_dataloader.num_workers = 0
    config.test_dataloader.dataset.update(data_root=str(clip), split="all")
    config.test_dataloader.dataset.pipeline[0].scale = (128, 96)
    config.update(load_from=str(start), work_dir=str(tmp_path))
    config.train_cfg.max_iters = 2
    config.dump(recipe)
    checkpoint = str(tmp_path / "iter_2.pth")

    main(["train", str(recipe)])
    main(["test", str(recipe), checkpoint])
    out = tmp_path / "tracked"
    main(["track", str(clip), "--checkpoint", checkpoint, "--out", str(out), "--no-video"])
    tested, tracked = (
        np.loadtxt(folder / "blocks.txt", delimiter=",", ndmin=2)
        for folder in (tmp_path / "tracks", out)
    )
    assert len(tested)
    np.testing.assert_allclose(tracked[:, :6], tested[:, :6], atol=0.1)


def test_two_classes_are_refused_wherever_they_are_named(config, model, clip):
    pairs = dict(config.train_dataloader.dataset.sources[0], data_root=str(clip))
    with pytest.raises(InputError, match="one class, and the dataset names 2"):
        DATASETS.build(dict(pairs, metainfo=dict(classes=("person", "dog"))))
    truth = InstanceData(bboxes=torch.tensor([[0.0, 0, 9, 9]] * 2), labels=torch.tensor([0, 1]))
    with pytest.raises(InputError, match="one class, and its labels have 2"):
        model.loss(torch.rand(1, 3, 64, 64), [DetDataSample(gt_instances=truth)])
    config.model.detector.bbox_head.num_classes = 2
    with pytest.raises(InputError, match="one class, and its detector has 2"):
        MODELS.build(config.model)
