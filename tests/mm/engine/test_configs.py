"""Every shipped config builds, and those of CRTrack and of mixing take steps or run."""

import math
from pathlib import Path

import pytest
import torch
import yaml
from mmdet.registry import MODELS
from mmengine.config import Config
from mmengine.model import is_model_wrapper
from mmengine.registry import init_default_scope
from support.blobs import SIZE
from support.jobs import Recorder, run_job, small_config
from support.processes import one_rank

from steadytrack.mm.engine.model_card import (
    as_meta,
    info_of_checkpoint,
    info_of_config,
    nested_dicts,
)
from steadytrack.system.shipped import CONFIG_ROOT, find_config

CONFIGS = sorted(path for path in CONFIG_ROOT.rglob("*.py") if path.parent.name != "_base_")


def test_names_are_unique_so_that_mim_finds_them():
    names = [path.name for path in CONFIG_ROOT.rglob("*.py")]
    assert len(names) == len(set(names))


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: path.stem)
def test_builds_and_so_does_what_its_checkpoints_carry(path):
    init_default_scope("mmdet")
    config = Config.fromfile(path)
    carried = info_of_checkpoint({"meta": as_meta(info_of_config(config))}, "it")
    with torch.device("meta"):
        built = [MODELS.build(Config({"m": m}).m) for m in (config.model, carried.config)]
    assert built[0].state_dict().keys() == built[1].state_dict().keys()


def test_the_model_index_names_shipped_configs():
    root = CONFIG_ROOT.parent
    for metafile in yaml.safe_load((root / "model-index.yml").read_text())["Import"]:
        models = yaml.safe_load((root / metafile).read_text())["Models"]
        assert models and all((root / model["Config"]).is_file() for model in models)


def test_a_users_config_inherits_ours_from_anywhere(tmp_path):
    mine = tmp_path / "mine.py"
    mine.write_text(
        "_base_ = __import__('steadytrack').find_config('crtrack_yolox-nano_night')\n"
        "model = dict(tracker=dict(max_age=99))\n"
    )
    assert Config.fromfile(mine).model.tracker.type == "SplitCosineOCSORTTracker"


def test_the_ablations_switch_one_part_each():
    def parts(name):
        config = Config.fromfile(find_config(name))
        assigner = config.model.detector.train_cfg.assigner
        return assigner.centre_weight, config.custom_hooks[0].get("adaptive", True)

    names = "_asa-centre0", "_asa-centre1", "_asa", "_asa-centre3", "_4xb4-30e_crowdhuman-llmot"
    expected = [(0, False), (1, False), (2, False), (3, False), (2, True)]
    assert [parts(f"semi-yolox-x{name}") for name in names] == expected


def assert_trains(config):
    runner = run_job(config, recorder := Recorder())
    runner.train()
    assert recorder.losses and all(math.isfinite(step["loss"]) for step in recorder.losses)
    return runner, recorder


@pytest.mark.parametrize(
    "name",
    [
        "yolox-nano_1xb8-8e_night",
        "semi-yolox-x_asa-centre0",
        "consistencydet_yolox-x_1xb3-60e_mix-mot17half",
        "semi-rtmdet-tiny",
        "semi-yolox-nano_two-classes",
        "semi-yolox-nano_front-end",
    ],
)
def test_detectors_train_under_a_launcher(generated_data, tmp_path, name):
    config = small_config(name, generated_data, tmp_path)
    config.train_cfg.max_epochs = 1
    with one_rank(config):
        runner, recorder = assert_trains(config)
    # DDP finds a parameter without a gradient only at the next step.
    assert is_model_wrapper(runner.model) and len(recorder.losses) > 1
    assert any(key.endswith("det/mAP") for key in recorder.validations[-1])


def test_a_model_with_nothing_to_learn_is_tested_under_a_launcher(
    blob_checkpoint, generated_data, tmp_path
):
    config = small_config("ocsort_yolox-x_llmot", generated_data, tmp_path, size=SIZE)
    config.load_from = str(blob_checkpoint)
    with one_rank(config):
        runner = run_job(config)
        assert not any(parameter.requires_grad for parameter in runner.model.parameters())
        assert runner.test()["track/IDF1"] > 70


def test_the_teacher_can_look_through_the_front_end():
    config = Config.fromfile(find_config("semi-yolox-nano_front-end"))
    for source in config.train_dataloader.dataset.sources:
        steps = [step["type"] for step in source.pipeline]
        assert steps[1:] == ["LoadResizedImage", "LowLightFrontEnd", "RandomWindow", "MultiBranch"]


def as_coco(config, data_root, work_dir):
    """Point one of MMDetection's COCO recipes at the generated labels, for two steps."""
    labels = str(data_root / "MOT17" / "annotations" / "half-val_cocoformat.json")
    for node in nested_dicts(config._cfg_dict):
        if node.get("type") == "CocoDataset":
            images = dict(img=str(data_root / "MOT17" / "train"))
            node.update(ann_file=labels, data_prefix=images, metainfo=dict(classes=("pedestrian",)))
        if node.get("type") == "CocoMetric":
            node["ann_file"] = labels
        if "num_classes" in node:
            node["num_classes"] = 1
    config.param_scheduler = None
    config.default_hooks.checkpoint = None
    return config


def test_stock_yolox_with_our_assigner_and_night_transform(generated_data, tmp_path):
    config = small_config("stock-yolox_assigner_night-transform", generated_data, tmp_path)
    config = as_coco(config, generated_data, tmp_path)
    config.train_cfg.max_epochs = 1
    runner, _ = assert_trains(config)
    assert type(runner.model.bbox_head).__name__ == "YOLOXHead"
    assert type(runner.model.bbox_head.assigner).__name__ == "ConsistentSamplingAssigner"
    assert "LowLightAugment" in [type(t).__name__ for t in runner.train_dataloader.dataset.pipeline]


def test_soft_teacher_with_our_hook(generated_data, tmp_path):
    config = small_config("soft-teacher_adaptive-teacher-hook", generated_data, tmp_path)
    config = as_coco(config, generated_data, tmp_path)
    detector = config.model.detector
    detector.backbone.update(depth=18, norm_eval=False)
    detector.neck.in_channels = [64, 128, 256, 512]
    detector.train_cfg.rcnn.sampler.num = detector.test_cfg.rpn.max_per_img = 8
    detector.train_cfg.rpn_proposal.max_per_img = 8
    config.train_dataloader.batch_size = config.train_dataloader.sampler.batch_size = 2
    config.train_dataloader.sampler.source_ratio = [1, 1]
    config.train_cfg.update(max_iters=1, val_interval=1)
    config.optim_wrapper.optimizer.lr = 1e-6
    _, recorder = assert_trains(config)
    assert len(recorder.validations) == 2 and (tmp_path / "best.pth").is_file()


@pytest.mark.parametrize(
    "name",
    [
        "crtrack_yolox-nano_night",
        "steadytrack_yolox-nano_night",
        "bytetrack-model_steadytracker",
        "ocsort-model_split-cosine-tracker",
        "bytetrack_semi-yolox-nano",
        "ocsort_semi-yolox-nano",
        "deepsort_semi-yolox-nano",
        "tracking-metric_motchallenge-dataset",
    ],
)
def test_trackers_follow_the_blobs(blob_checkpoint, generated_data, tmp_path, name):
    config = small_config(name, generated_data, tmp_path, size=SIZE)
    config.load_from = str(blob_checkpoint)
    if "deepsort" in name:
        config.model.tracker.reid.img_scale = (48, 16)
    assert run_job(config).test()["track/IDF1"] > 70
    assert len(list(Path(tmp_path, "tracks").glob("scene-?.txt"))) == 1


@pytest.mark.parametrize("name", ["steadytracker_rtmdet-tiny", "steadytracker_faster-rcnn"])
def test_our_tracker_over_other_detectors(generated_data, tmp_path, name):
    config = small_config(name, generated_data, tmp_path)
    # Untrained, these detectors score low and at random, so take anything.
    config.model.tracker.update(preset="ocsort", min_score=0, high_score=0, birth_score=0)
    for node in nested_dicts(config.model):
        node.update({key: 0.0 for key in node if key == "score_thr"})
        node.update({key: 5 for key in node if key == "max_per_img"})
    config.model.tracker.update(min_area=0, max_aspect=0)
    config.test_dataloader.dataset.frame_step = 3
    torch.manual_seed(0)
    runner = run_job(config)
    torch.save(runner.model.state_dict(), tmp_path / "random.pth")
    runner.load_checkpoint(str(tmp_path / "random.pth"))
    assert runner.test()["track/FP"] > 0


def test_under_another_default_scope_beside_a_second_plugin(
    request, blob_checkpoint, generated_data, tmp_path
):
    from mmengine.registry import MODELS as ROOT
    from mmengine.registry import Registry

    request.addfinalizer(lambda: init_default_scope("mmdet"))
    plugin = Registry("model", parent=ROOT, scope="second_plugin", locations=[])

    @plugin.register_module()
    class Holder(torch.nn.Module):
        def __init__(self, inner):
            super().__init__()
            self.inner = plugin.build(inner)

    init_default_scope("second_plugin")
    config = small_config("crtrack_yolox-nano_night", generated_data, tmp_path, size=SIZE)
    holder = ROOT.build(
        dict(type="Holder", inner=Config({"m": dict(config.model, _scope_="mmdet")}).m)
    )
    runner = run_job(Config(dict(config._cfg_dict, load_from=str(blob_checkpoint))))
    runner.model = holder.inner
    init_default_scope("mmdet")
    runner.load_or_resume()
    runner.test_loop  # noqa: B018  Built while MMDetection's scope is current.
    init_default_scope("second_plugin")
    assert runner.test()["track/IDF1"] > 70
