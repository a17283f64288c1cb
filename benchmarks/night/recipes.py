"""Trains the default recipe on several kinds of labels, and stock MMDetection beside it.

Each training is defined by its steps, starts from the COCO YOLOX-nano, and is scored by
real_night.py. It trains into work_dirs/recipes, and writes benchmarks/results/recipes.csv, which
has the CPU seconds of each.
"""

import argparse
import time
from pathlib import Path

import mmdet
import real_night
from footage import DATA
from mmdet.registry import RUNNERS
from mmengine import Config
from results import record

from steadytrack.mm.engine.configs import read_config

SHIPPED = "yolox-nano_1xb8-1500_any-night"
NIGHT_AND_PHOTOGRAPHS = [str(DATA / "bdd-night"), str(DATA / "voc-people" / "train.json")]


def shipped() -> Config:
    return Config(read_config(SHIPPED).to_dict())


def mot17_alone() -> Config:
    config = shipped()
    config.train_dataloader.dataset.sources[1:] = []
    config.train_dataloader.sampler.source_ratio = [1]
    return config


def night_labels(steps: int) -> Config:
    """People and cars, as `finetune` takes these two sets; cars have no labels in the second."""
    config = shipped()
    config.model.bbox_head.num_classes = 2
    shared = dict(metainfo=dict(classes=("person", "car")), pipeline=config.train_pipeline)
    config.train_dataloader.dataset.sources = [
        dict(shared, type="LabelledDataset", data_root=root) for root in NIGHT_AND_PHOTOGRAPHS
    ]
    config.train_cfg.max_iters = steps
    return config


def stock(steps: int) -> Config:
    """MMDetection's YOLOX-nano config, with a short schedule and its rate scaled to one device.

    It is given people alone, the COCO weights' person, and our frozen first stage.
    """
    folder = Path(mmdet.__file__).parent / ".mim" / "configs" / "yolox"
    config = Config(Config.fromfile(folder / "yolox_nano_8xb8-300e_coco.py").to_dict())
    config.update(runner_type="SteadyRunner", load_from="yolox-nano", randomness=dict(seed=0))
    config.model.bbox_head.num_classes, config.model.backbone.frozen_stages = 1, 1
    loader = config.train_dataloader
    loader.update(num_workers=0, persistent_workers=False, sampler=dict(type="InfiniteSampler"))
    loader.dataset.dataset = dict(
        type="LabelledDataset",
        data_root=NIGHT_AND_PHOTOGRAPHS,
        metainfo=dict(classes=("person",)),
        pipeline=loader.dataset.dataset.pipeline,
    )
    config.train_cfg = dict(type="IterBasedTrainLoop", max_iters=steps)
    config.optim_wrapper.optimizer.lr /= 8
    config.param_scheduler = [
        dict(type="mmdet.QuadraticWarmupLR", by_epoch=False, end=20),
        dict(type="CosineAnnealingLR", eta_min_ratio=0.05, by_epoch=False, begin=20),
    ]
    config.custom_hooks = [hook for hook in config.custom_hooks if hook.type == "EMAHook"]
    config.default_hooks.checkpoint.update(by_epoch=False, interval=steps)
    config.log_processor.by_epoch = False
    return config


# Each with the parts of the benchmark that it is scored on.
TRAININGS = {
    "daylight": (shipped, real_night.PARTS),
    "night-labels": (lambda: night_labels(2400), ("pictures", "clips")),
    "night-labels-short": (lambda: night_labels(600), ("pictures",)),
    "mot17-alone": (mot17_alone, ("pictures",)),
    "stock": (lambda: stock(600), ("pictures",)),
}


def train(name: str) -> Path:
    config = TRAININGS[name][0]()
    config.work_dir, config.experiment_name = str(Path("work_dirs", "recipes", name)), name
    for stage in ("val", "test"):
        config.update({f"{stage}_{part}": None for part in ("cfg", "dataloader", "evaluator")})
    start, steps = time.process_time(), config.train_cfg.max_iters
    RUNNERS.build(config).train()
    seconds = round(time.process_time() - start)
    record("recipes", dict(weights=name), {"steps": steps, "CPU seconds": seconds})
    return Path(config.work_dir, f"iter_{steps}.pth")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=TRAININGS, default=TRAININGS)
    read_config(SHIPPED)  # This registers our parts.
    for name in parser.parse_args().only:
        real_night.measure(name, train(name), TRAININGS[name][1])
