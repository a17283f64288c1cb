"""Trainings that are described by what they change in a shipped config, and are run once."""

import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from footage import DATA
from mmengine import Config

from steadytrack.mm.engine.configs import read_config

WORK = Path("work_dirs", "night")


def steadytrack(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "steadytrack", *map(str, arguments)], check=True)


def _use_all_of_the_data(config: Config) -> None:
    """The shipped configs read the public downloads; the benchmark's copy has two more folders."""
    scenes = [str(DATA / "night" / name) for name in ("MOT17", "MOT17-stride5")]
    labelled, *others = config.train_dataloader.dataset.sources
    labelled.data_root = scenes
    if labelled.type == "MOTFrameDataset":
        config.val_dataloader.dataset.data_root = scenes
    for source in others:
        if source.type == "UnlabelledDataset":
            source.data_root = [str(DATA / "night" / "MOT15"), str(DATA / "night-stills")]


@dataclass(frozen=True)
class Training:
    """`steps` of `config` under `changes`, from the result of `after` or else the COCO weights.

    Attributes:
        changes: by the dotted keys of `--cfg-options`.
        unlabelled: footage for `after` to label, as the config's second source.
    """

    name: str
    config: str
    steps: int
    after: "Training | None" = None
    changes: dict = field(default_factory=dict)
    unlabelled: tuple[Path, ...] = ()
    result: str = "iter_{steps}.pth"

    def checkpoint(self) -> Path:
        """Trains whatever is missing, going on from where it stopped."""
        folder = WORK / self.name
        if not (folder / f"iter_{self.steps}.pth").exists():
            config = self._config()
            folder.mkdir(parents=True, exist_ok=True)
            config.dump(folder / "config.py")
            steadytrack("train", folder / "config.py", "--work-dir", folder, "--resume")
        return folder / self.result.format(steps=self.steps)

    def _config(self) -> Config:
        config = Config(read_config(self.config).to_dict())
        interval = min(self.steps, 100) if "semi" in self.config else self.steps
        config.train_cfg = dict(
            type="ResumableIterLoop", max_iters=self.steps, val_interval=interval
        )
        config.param_scheduler[-1].update(by_epoch=False, convert_to_iter_based=False)
        config.default_hooks.checkpoint.update(by_epoch=False, interval=100)
        config.log_processor.by_epoch = False
        _use_all_of_the_data(config)
        config.merge_from_dict(self.changes)
        if self.after:
            config.load_from = str(self.after.checkpoint())
        if self.unlabelled:
            config.train_dataloader.dataset.sources[-1].data_root = str(self._labels(config))
        return config

    def _labels(self, config: Config) -> Path:
        folder = Path(config.load_from).with_name("model-labelled")
        if not folder.exists():
            scratch = folder.with_suffix(".part")
            shutil.rmtree(scratch, ignore_errors=True)
            options = "--checkpoint", config.load_from, "--out", scratch
            steadytrack("label", *self.unlabelled, *options)
            scratch.rename(folder)
        return folder
