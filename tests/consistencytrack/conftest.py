import copy

import cv2
import numpy as np
import pytest
from mmdet.registry import MODELS
from mmengine.registry import DefaultScope

import consistencytrack  # noqa: F401
from steadytrack.mm.engine.configs import read_config

COLOURS = [(255, 40, 40), (40, 255, 40)]
STARTS = np.array([[6, 8, 52, 62], [76, 34, 122, 88]])
STEPS = np.array([[1, 2, 1, 2], [-2, -1, -2, -1]])


@pytest.fixture(autouse=True)
def _scope_and_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("STEADYTRACK_CACHE", str(tmp_path / "cache"))
    with DefaultScope.overwrite_default_scope("mmdet"):
        yield


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """A MOTChallenge sequence of 128 × 96: two coloured blocks move for six frames."""
    root = tmp_path_factory.mktemp("clips") / "blocks"
    (root / "img1").mkdir(parents=True)
    (root / "gt").mkdir()
    rows = []
    for frame in range(6):
        image = np.zeros((96, 128, 3), np.uint8)
        for identity, (x1, y1, x2, y2) in enumerate(STARTS + frame * STEPS):
            image[y1:y2, x1:x2] = COLOURS[identity]
            rows.append(f"{frame + 1},{identity + 1},{x1},{y1},{x2 - x1},{y2 - y1},1,1,1\n")
        cv2.imwrite(str(root / "img1" / f"{frame + 1:06d}.png"), image)
    (root / "gt" / "gt.txt").write_text("".join(rows))
    return root


@pytest.fixture(scope="session")
def nano_configs():
    return {
        "seeded": read_config("consistencytrack_yolox-nano_1xb6-3k_mot17half.py"),
        "paper": read_config("consistencytrack-paper_yolox-nano_1xb3-3k_mot17half.py"),
    }


@pytest.fixture(params=["seeded", "paper"])
def config(request, nano_configs):
    """Each nano recipe, with thresholds so low that untrained weights find something."""
    config = copy.deepcopy(nano_configs[request.param])
    config.model.tracker.update(min_score=0.0, high_score=0.0, birth_score=0.0)
    if request.param == "paper":
        config.model.tracker.update(first_frame_score=0.0, min_area=0.0, max_aspect=0.0)
        config.model.head.num_train_boxes = 12
        config.model.head.sampler = dict(
            num_boxes=12, association_threshold=0.0, min_probability=0.0
        )
    else:
        config.model.detector.test_cfg.score_thr = 0.0
        config.model.head.update(min_seed_score=0.0, max_seeds=12)
    return config


@pytest.fixture
def model(config):
    return MODELS.build(config.model)
