"""The papers' READMEs as commands, and the `--cfg-options` that make each take a second."""

import re
import shlex
from collections.abc import Mapping
from pathlib import Path

import torch
from mmdet.registry import MODELS
from mmengine.registry import init_default_scope

from support.jobs import shipped_config, shrink_images, shrink_networks


def readme_commands(paper):
    """Each command of the README's bash blocks, in order, as its words."""
    text = (Path(__file__).parents[2] / "projects" / paper / "README.md").read_text()
    script = "".join(re.findall(r"```bash\n(.*?)```", text, re.DOTALL)).replace("\\\n", " ")
    return [words for line in script.splitlines() if (words := shlex.split(line, comments=True))]


def write_coco_weights(path, name):
    """Random weights where a recipe expects COCO's, for the network that `shortening` leaves."""
    init_default_scope("mmdet")
    model = shipped_config(name, "data").model
    if "nano" not in name:
        shrink_networks(model)
    model.bbox_head.num_classes = 80
    network = MODELS.build(model)
    network.init_weights()
    torch.save(dict(state_dict=network.state_dict()), path)
    return path


def shortening(name, data_root, downloaded=None):
    """Options for a few steps on small images. Only a YOLOX-X or -s gets a smaller network.

    The last checkpoint keeps the name that the whole schedule gives it, and the file `downloaded`
    takes the place of ByteTrack's weights, which are at a URL.
    """
    shipped, short = (shipped_config(name, data_root) for _ in range(2))
    shrink_images(short, (96, 64))
    if "yolox-x" in name or "yolox-s" in name:
        shrink_networks(short.model)
    if "://" in str(short.load_from):
        short.load_from = str(downloaded)
    if "max_epochs" in short.train_cfg:
        last, short.train_cfg.max_epochs = f"epoch_{short.train_cfg.max_epochs}.pth", 1
    else:
        last, short.train_cfg.max_iters = f"iter_{short.train_cfg.max_iters}.pth", 2
    short.default_hooks.checkpoint.filename_tmpl = last
    return list(_changes(shipped._cfg_dict, short._cfg_dict))


def _changes(before, after, path=()):
    if isinstance(after, Mapping):
        for key, value in after.items():
            yield from _changes((before or {}).get(key), value, (*path, key))
    elif isinstance(after, list) and any(isinstance(item, Mapping) for item in after):
        for index, item in enumerate(after):
            yield from _changes(before[index], item, (*path, str(index)))
    elif before != after:
        yield f"{'.'.join(path)}={after}"
