"""Times the default recipe and stock MMDetection: one network, batch, window and frozen stage.

Ours also darkens its windows and runs the front end, and it folds BatchNorm, whose statistics it
keeps. It needs MOT17 under $STEADYTRACK_DATA and an idle machine, and writes
benchmarks/results/train_speed.csv. Every step is timed, so our cache is still filling.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from mmengine import Config
from results_file import write_results
from stock import SIZE, stock_config

from steadytrack.mm.engine.configs import read_config
from steadytrack.mm.engine.mixed_precision import has_native_bfloat16

STEPS = 40
# PyTorch and its libraries then work as on a processor without AVX-512, and so without bfloat16.
AVX2_ALONE = dict(
    ONEDNN_MAX_CPU_ISA="AVX2", ATEN_CPU_CAPABILITY="avx2", MKL_ENABLE_INSTRUCTIONS="AVX2"
)
TRAIN = """
import os, sys, torch
from mmdet.registry import RUNNERS
from mmengine import Config
if "ONEDNN_MAX_CPU_ISA" in os.environ:
    torch.cpu._is_avx512_bf16_supported = bool
RUNNERS.build(Config.fromfile(sys.argv[1])).train()
"""


def short_recipe() -> Config:
    config = Config(read_config("yolox-nano_1xb8-1500_any-night").to_dict())
    config.train_dataloader.dataset.sources[1:] = []
    config.train_dataloader.sampler.source_ratio = [1]
    config.train_cfg.max_iters = STEPS
    config.default_hooks.update(checkpoint=None, logger=dict(type="LoggerHook", interval=STEPS))
    config.log_processor.window_size = STEPS
    config.update(val_cfg=None, val_dataloader=None, val_evaluator=None)
    return config


def as_stock(config: Config) -> Config:
    """The runner stays ours, to load the COCO weights' person; it does nothing in a step."""
    ours, config.model = config.model, stock_config("yolox-nano").detector
    config.model.data_preprocessor = ours.data_preprocessor
    config.model.backbone.frozen_stages = ours.backbone.frozen_stages
    config.update(channels_last=False, custom_hooks=[])
    config.optim_wrapper = dict(
        type="OptimWrapper", optimizer=dict(type="SGD", lr=1e-3, momentum=0.9)
    )
    config.train_cfg.type = "IterBasedTrainLoop"
    window = next(step.size for step in config.train_pipeline if step.type == "ObjectWindow")
    pipeline = [
        dict(type="LoadImageFromFile"),
        dict(type="LoadAnnotations"),
        dict(type="RandomResize", scale=SIZE, ratio_range=(0.6, 1.4), keep_ratio=True),
        dict(type="RandomCrop", crop_size=window, allow_negative_crop=True),
        dict(type="YOLOXHSVRandomAug"),
        dict(type="RandomFlip", prob=0.5),
        dict(type="PackDetInputs"),
    ]
    loader = config.train_dataloader
    loader.dataset = dict(loader.dataset.sources[0], pipeline=pipeline)
    loader.sampler = dict(type="InfiniteSampler")
    return config


def images_a_second(config: Config, environment: dict[str, str]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        Config(dict(config.to_dict(), work_dir=folder)).dump(path := Path(folder, "config.py"))
        command = sys.executable, "-c", TRAIN, str(path)
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=os.environ | environment)
        logged = max(Path(folder).glob("2*/vis_data/scalars.json")).read_text().splitlines()
    return round(config.train_dataloader.batch_size / json.loads(logged[-1])["time"], 1)


def main() -> None:
    processors = {"without bfloat16": AVX2_ALONE}
    if has_native_bfloat16(torch.device("cpu")):
        processors["with bfloat16"] = {}
    rows = []
    for name, environment in processors.items():
        ours = images_a_second(short_recipe(), environment)
        stock = images_a_second(as_stock(short_recipe()), environment)
        rows.append(dict(processor=name, steadytrack=ours, MMDetection=stock))
        print(rows[-1], flush=True)
    write_results("train_speed", rows)


if __name__ == "__main__":
    main()
