"""Shipped configs, shrunk until a step takes milliseconds."""

import copy
import itertools
import os
from unittest import mock

from mmdet.registry import RUNNERS
from mmengine.hooks import Hook
from mmengine.runner import Runner

from steadytrack.mm.engine.configs import read_config
from steadytrack.mm.engine.model_card import nested_dicts

TINY = dict(
    backbone=dict(deepen_factor=0.33, widen_factor=0.125, use_depthwise=False),
    neck=dict(in_channels=[32, 64, 128], out_channels=32, num_csp_blocks=1, use_depthwise=False),
    bbox_head=dict(in_channels=32, feat_channels=32, stacked_convs=1, use_depthwise=False),
)
TINY_HEADS = dict(
    SeededConsistencyHead=dict(detail_channels=32),
    ConsistencyHead=dict(
        channels=32,
        roi_grid=(3, 3),
        num_train_boxes=24,
        denoiser=dict(dynamic_channels=8, feedforward_channels=32),
        sampler=dict(num_boxes=16),
    ),
)
_names = itertools.count()
# MMEngine lays a config's text out anew at every checkpoint, which takes longer than these tests.
mock.patch(
    "mmengine.config.config.FormatCode", lambda text, **_: (text, False), create=True
).start()


def shipped_config(name, data_root):
    with mock.patch.dict(os.environ, STEADYTRACK_DATA=str(data_root)):
        config = read_config(name)
    # Parts that a config uses twice are one object until they are copied.
    return type(config)(config.to_dict())


def small_config(name, data_root, work_dir, size=(96, 64)):
    """The config with the demo's network for any YOLOX, small images and no workers."""
    config = shipped_config(name, data_root)
    config.update(work_dir=str(work_dir), load_from=None, log_level="WARNING")
    shrink_networks(config.model)
    shrink_images(config, size)
    return config


def shrink_networks(model):
    for node in nested_dicts(model):
        kind = node.get("type")
        if kind == "YOLOX":
            for part, values in TINY.items():
                node[part].update(values)
            # Generated figures never overlap, and a network this small boxes some of them twice.
            node["test_cfg"]["nms"]["iou_threshold"] = 0.2
        if kind == "ResNet":
            node["init_cfg"] = None
        if kind == "ConsistencyTrack" and node["detector"]["type"] == "YOLOX":
            node["head"].update(TINY_HEADS[node["head"]["type"]], in_channels=[32] * 3)


def shrink_images(config, size):
    for node in nested_dicts(config._cfg_dict):
        kind = node.get("type")
        for view in node.get("views", ()) if kind == "ChooseCachedView" else ():
            view["scale"] = size
        for key in {"scale", "img_scale", "size"} & set(node) if kind else ():
            node[key] = [size, size] if kind == "RandomResize" else size
        if kind == "RandomAffine":
            node["border"] = (-size[0] // 2, -size[1] // 2)
        if kind == "BatchSyncRandomResize":
            node.update(random_size_range=(64, 96), interval=1)
        if "num_workers" in node:
            node.update(num_workers=0, persistent_workers=False)


def run_job(config, *hooks):
    """The config's runner, under a new name, since MMEngine keeps loggers and hubs by name."""
    config.experiment_name = config.visualizer.name = f"job{next(_names)}"
    with mock.patch.object(Runner, "_log_env"):
        runner = RUNNERS.build(config) if "runner_type" in config else Runner.from_cfg(config)
    for hook in hooks:
        runner.register_hook(hook, priority="LOWEST")
    return runner


class Recorder(Hook):
    """Keeps each step's losses and images, and each validation's scores."""

    def __init__(self):
        self.losses, self.batches, self.validations = [], [], []

    def after_train_iter(self, runner, batch_idx, data_batch=None, outputs=None):
        self.losses.append({name: float(value.detach()) for name, value in outputs.items()})
        self.batches.append(data_batch)

    def after_val_epoch(self, runner, metrics=None):
        self.validations.append(metrics)


def semi_config(data_root, work_dir, **options):
    """Phase two with 3 + 1 images a step, and a teacher that labels something from the start."""
    config = small_config("semi-yolox-nano_1xb8-3e_night", data_root, work_dir)
    config.merge_from_dict(
        {
            "train_dataloader.batch_size": 4,
            "train_dataloader.sampler.batch_size": 4,
            "train_cfg.max_epochs": 2,
            "model.pseudo_score": 1e-5,
            "model.ignore_score": None,
            "model.detector.test_cfg.score_thr": 1e-5,
            "model.detector.test_cfg.nms.iou_threshold": 0.1,
        }
    )
    config.merge_from_dict(copy.deepcopy(options))
    return config
