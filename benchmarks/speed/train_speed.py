"""Trains beside stock MMDetection YOLOX: the same network, batch, crop, zoom, mirror and schedule.

It needs the night benchmark's frames under $STEADYTRACK_DATA and an idle machine, and writes
benchmarks/results/train_speed.csv. Every step is timed, those that fill our cache too.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import mmdet
import torch
from mmengine import Config
from results_file import write_results
from stock import SIZE, stock_config

from steadytrack.mm.engine.configs import read_config
from steadytrack.mm.inference.loading import load_model

STEPS, FRAME_STEP, WINDOW = 160, 6, (512, 352)  # about eight epochs, like the recipe
STOCK_PIPELINE = [
    dict(type="LoadImageFromFile"),
    dict(type="LoadAnnotations"),
    dict(type="RandomResize", scale=SIZE, ratio_range=(0.7, 1.4), keep_ratio=True),
    dict(type="RandomCrop", crop_size=WINDOW, allow_negative_crop=True, bbox_clip_border=False),
    dict(type="RandomFlip", prob=0.5),
    dict(type="PackDetInputs"),
]


def short_recipe(frozen_stages: int) -> Config:
    config = Config(read_config("yolox-nano_1xb8-8e_night").to_dict())
    config.model.backbone.frozen_stages = frozen_stages
    config.train_dataloader.dataset.sources[0].frame_step = FRAME_STEP
    config.train_cfg = dict(type="ResumableIterLoop", max_iters=STEPS, val_interval=STEPS)
    config.param_scheduler[-1].update(by_epoch=False, convert_to_iter_based=False)
    config.default_hooks.update(checkpoint=None, logger=dict(type="LoggerHook", interval=STEPS))
    config.log_processor.update(by_epoch=False, window_size=STEPS)
    config.custom_hooks[0].momentum = 0.05
    return config


def as_stock(config: Config, folder: Path) -> Config:
    # Stock loading would drop the class layer of the COCO weights, so it is given their person.
    people = load_model("yolox-nano", config.load_from, ["person"])[0].detector
    config.load_from = str(folder / "people.pth")
    torch.save(dict(state_dict=people.state_dict()), config.load_from)
    ours, config.model = config.model, stock_config("yolox-nano").detector
    config.model.data_preprocessor = ours.data_preprocessor
    config.model.backbone.frozen_stages = ours.backbone.frozen_stages
    config.pop("runner_type")
    config.optim_wrapper.type = "OptimWrapper"
    config.train_cfg.type = "IterBasedTrainLoop"
    config.custom_hooks[0].update(ema_type="ExponentialMovingAverage", update_buffers=True)
    loader = config.train_dataloader
    loader.dataset = dict(loader.dataset.sources[0], pipeline=STOCK_PIPELINE)
    loader.update(num_workers=2, persistent_workers=True)
    loader.sampler = dict(type="InfiniteSampler")
    return config


def measure(side: str, frozen_stages: int, folder: Path) -> dict:
    config, command = short_recipe(frozen_stages), ["-m", "steadytrack", "train"]
    if side == "MMDetection":
        config = as_stock(config, folder)
        command = [str(Path(mmdet.__file__).parent / ".mim/tools/train.py")]
    Config(config.to_dict()).dump(path := folder / "config.py")
    arguments = [sys.executable, *command, str(path), "--work-dir", str(folder)]
    subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL)
    *_, steps, scores = map(json.loads, max(folder.glob("2*/vis_data/scalars.json")).open())
    return {
        "side": side,
        "frozen_stages": frozen_stages,
        "images a second": round(config.train_dataloader.batch_size / steps["time"], 1),
        "development mAP": round(scores["det/mAP"], 1),
    }


def main() -> None:
    rows = []
    for frozen_stages in (1, -1):
        for side in ("steadytrack", "MMDetection"):
            with tempfile.TemporaryDirectory() as folder:
                rows.append(measure(side, frozen_stages, Path(folder)))
            print(rows[-1], flush=True)
    write_results("train_speed", rows)


if __name__ == "__main__":
    main()
