"""Times training beside stock MMDetection YOLOX: the same network, batch, crop, zoom and mirror.

It needs the night benchmark's frames under $STEADYTRACK_DATA and an idle machine, and writes
benchmarks/results/train_speed.csv. Both sides go round 48 frames, and are timed after the first
round, as in any epoch but the first.
"""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import mmdet
from mmengine import Config
from stock import SIZE, stock_config

from steadytrack.engine.configs import read_config

WARM_UP, STEPS, WINDOW = 7, 12, (512, 352)
STOCK_PIPELINE = [
    dict(type="LoadImageFromFile"),
    dict(type="LoadAnnotations"),
    dict(type="RandomResize", scale=SIZE, ratio_range=(0.7, 1.4), keep_ratio=True),
    dict(type="RandomCrop", crop_size=WINDOW, allow_negative_crop=True, bbox_clip_border=False),
    dict(type="RandomFlip", prob=0.5),
    dict(type="PackDetInputs"),
]


def images_a_second(ours: bool, folder: Path) -> float:
    config = read_config("yolox-nano_1xb8-8e_night")
    source, total = config.train_dataloader.dataset.sources[0], WARM_UP + STEPS
    source.indices = list(range(0, 48 * 16, 16))
    config.update(val_dataloader=None, val_cfg=None, val_evaluator=None, param_scheduler=None)
    config.train_cfg = dict(type="ResumableIterLoop", max_iters=total)
    config.default_hooks.update(checkpoint=None, logger=dict(type="LoggerHook", interval=total))
    config.log_processor.update(by_epoch=False, window_size=STEPS)
    config.model.train_cfg.assigner = dict(type="ConsistentSamplingAssigner")
    command = [sys.executable, "-m", "steadytrack", "train"]
    if not ours:
        preprocessor = config.model.data_preprocessor
        config.model = dict(stock_config("yolox-nano").detector, data_preprocessor=preprocessor)
        config.pop("runner_type")
        config.optim_wrapper.type = "OptimWrapper"
        config.train_cfg.type = "IterBasedTrainLoop"
        source.pipeline = STOCK_PIPELINE
        config.train_dataloader.dataset = source
        config.train_dataloader.sampler = dict(type="InfiniteSampler")
        command = [sys.executable, str(Path(mmdet.__file__).parent / ".mim/tools/train.py")]
    work = folder / str(ours)
    Config(config.to_dict()).dump(path := folder / f"{ours}.py")
    subprocess.run([*command, path, "--work-dir", work], check=True, stdout=subprocess.DEVNULL)
    logged = max(work.glob("2*/vis_data/scalars.json")).read_text().splitlines()
    return config.train_dataloader.batch_size / json.loads(logged[-1])["time"]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        ours, stock = (images_a_second(side, Path(folder)) for side in (True, False))
    rows = [
        ["steadytrack", "MMDetection", "ratio"],
        [f"{v:.2f}" for v in (ours, stock, ours / stock)],
    ]
    print(*rows, sep="\n")
    with (Path(__file__).parents[1] / "results" / "train_speed.csv").open("w") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    main()
