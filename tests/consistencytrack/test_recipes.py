import json

import numpy as np
import pytest
import torch
from mmdet.registry import DATASETS

from steadytrack.cli import main
from steadytrack.mm.engine.configs import read_config


@pytest.fixture
def data(clip, tmp_path, monkeypatch):
    """A data folder in which every set of the recipes is the generated clip."""
    root = tmp_path / "data"
    for name in ("MOT17", "MOT17-stride5", "DanceTrack/train", "CrowdHuman/Images"):
        (root / name).mkdir(parents=True)
        (root / name / clip.name).symlink_to(clip)
    image, box = clip / "img1" / "000001.png", [6, 8, 46, 54]
    (root / "CrowdHuman/Images/one.jpg").symlink_to(image)
    record = dict(ID="one", gtboxes=[dict(tag="person", fbox=box)])
    (root / "CrowdHuman/annotation_train.odgt").write_text(json.dumps(record))
    coco = dict(
        images=[dict(id=1, file_name=str(image), width=128, height=96)],
        annotations=[dict(id=1, image_id=1, category_id=1, bbox=box, area=2484)],
        categories=[dict(id=1, name="person")],
    )
    for name in ("CityPersons", "ETHZ"):
        (root / name / "annotations").mkdir(parents=True)
        (root / name / "annotations/train.json").write_text(json.dumps(coco))
    monkeypatch.setenv("STEADYTRACK_DATA", str(root))


@pytest.mark.parametrize(
    ("name", "length", "frames"),
    [
        ("consistencydet_yolox-x_1xb3-60e_mix-mot17half", 4 + 3, ()),
        ("consistencytrack-paper_yolox-x_1xb3-60e_mot17half", 4, (2,)),
        ("consistencydet_yolox-x_1xb3-40e_dancetrack", 6, ()),
        ("consistencytrack-paper_yolox-x_1xb3-40e_dancetrack", 6, (2,)),
    ],
)
def test_the_papers_recipes_load_their_data(data, name, length, frames):
    dataset = DATASETS.build(read_config(f"{name}.py").train_dataloader.dataset)
    assert len(dataset) == length
    assert dataset[length - 1]["inputs"].shape == (*frames, 3, 800, 1440)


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
    config.train_cfg.max_iters, config.param_scheduler = 2, None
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
