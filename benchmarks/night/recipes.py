"""Trains the default recipe on several kinds of labels, and stock MMDetection beside it.

Each starts from the COCO YOLOX-nano, and is scored by real_night.py. Those that are given minutes
need an idle machine. It trains into work_dirs/recipes, and writes benchmarks/results/recipes.csv.
"""

import argparse
import json
import shutil
import time
from functools import partial
from pathlib import Path

import mmdet
import real_night
from footage import DATA
from mmdet.registry import RUNNERS
from mmengine import Config
from mmengine.runner import Runner
from results import record
from training import steadytrack

from steadytrack.mm.engine.configs import read_config

SHIPPED = "yolox-nano_1xb8-1500_any-night"
NIGHT_AND_PHOTOGRAPHS = [str(DATA / "bdd-night"), str(DATA / "voc-people" / "train.json")]
PACING_STEPS = 60  # Its input size changes every ten.


def finetune(data: list[str], minutes: float, folder: Path) -> tuple[Path, int]:
    shutil.rmtree(folder, ignore_errors=True)
    steadytrack("finetune", *data, "--out", folder, "--minutes", minutes)
    return folder / "model.pth", json.loads((folder / "scores.json").read_text())["steps"]


def shipped(folder: Path) -> tuple[Path, int]:
    config = Config(read_config(SHIPPED).to_dict())
    return _last_checkpoint(_trained(config, folder))


def stock_for(minutes: float, folder: Path) -> tuple[Path, int]:
    """A few steps find its pace, so that its schedule ends with the minutes."""
    pacing = _trained(stock(PACING_STEPS), folder / "pacing")
    pace = pacing.message_hub.get_scalar("train/time").mean(PACING_STEPS - 4)
    return _last_checkpoint(_trained(stock(round(60 * minutes / pace)), folder))


def _trained(config: Config, folder: Path) -> Runner:
    config.work_dir, config.experiment_name = str(folder), folder.name
    for stage in ("val", "test"):
        config.update({f"{stage}_{part}": None for part in ("cfg", "dataloader", "evaluator")})
    runner = RUNNERS.build(config)
    runner.train()
    return runner


def _last_checkpoint(runner: Runner) -> tuple[Path, int]:
    return Path(runner.work_dir, f"iter_{runner.iter}.pth"), runner.iter


def stock(steps: int) -> Config:
    """MMDetection's YOLOX-nano config, with a short schedule and its rate scaled to one device.

    It is given people alone, the COCO weights' person, and our frozen first stage.
    """
    folder = Path(mmdet.__file__).parent / ".mim" / "configs" / "yolox"
    config = Config(Config.fromfile(folder / "yolox_nano_8xb8-300e_coco.py").to_dict())
    config.update(runner_type="SteadyRunner", load_from="yolox-nano", randomness=dict(seed=0))
    config.model.bbox_head.num_classes, config.model.backbone.frozen_stages = 1, 1
    loader = config.train_dataloader
    loader.update(num_workers=1, persistent_workers=False, sampler=dict(type="InfiniteSampler"))
    loader.dataset.dataset = dict(
        type="LabelledDataset",
        data_root=NIGHT_AND_PHOTOGRAPHS,
        metainfo=dict(classes=("person",)),
        pipeline=loader.dataset.dataset.pipeline,
    )
    config.train_cfg = dict(type="IterBasedTrainLoop", max_iters=steps)
    config.optim_wrapper.optimizer.lr /= 8
    config.param_scheduler = [
        dict(type="mmdet.QuadraticWarmupLR", by_epoch=False, end=steps // 16),
        dict(type="CosineAnnealingLR", eta_min_ratio=0.05, by_epoch=False, begin=steps // 16),
    ]
    config.custom_hooks = [hook for hook in config.custom_hooks if hook.type == "EMAHook"]
    config.default_hooks.checkpoint.update(by_epoch=False, interval=steps)
    config.log_processor.by_epoch = False
    return config


# Each with the parts of the benchmark that it is scored on.
TRAININGS = {
    "daylight": (shipped, real_night.PARTS),
    "night-labels": (partial(finetune, NIGHT_AND_PHOTOGRAPHS, 15), ("pictures", "clips")),
    "night-labels-short": (partial(finetune, NIGHT_AND_PHOTOGRAPHS, 5), ("pictures",)),
    "mot17-alone": (partial(finetune, [str(DATA / "MOT17")], 15), ("pictures",)),
    "stock": (partial(stock_for, 15), ("pictures",)),
}


def train(name: str) -> Path:
    start = time.monotonic()
    checkpoint, steps = TRAININGS[name][0](Path("work_dirs", "recipes", name))
    minutes = round((time.monotonic() - start) / 60, 1)
    record("recipes", dict(weights=name), dict(steps=steps, minutes=minutes))
    return checkpoint


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=TRAININGS, default=TRAININGS)
    read_config(SHIPPED)  # This registers our parts.
    for name in parser.parse_args().only:
        real_night.measure(name, train(name), TRAININGS[name][1])
