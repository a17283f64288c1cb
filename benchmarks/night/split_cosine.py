"""How well each way of comparing two boxes tells the same person from another.

The measure is the AUC over labelled people in frames a second apart: the chance that a pair of the
same person is more alike than a pair of two. Each embedder is trained by the nano recipe, on the
first halves of MOT17 by day and darkened.
"""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path

import numba
import numpy as np
from footage import DATA, darkened
from mmdet.registry import RUNNERS
from mmengine import Config
from results import record
from scipy.stats import mannwhitneyu
from training import steadytrack

from steadytrack import Tracker
from steadytrack.association.core.appearance import similarity
from steadytrack.formats.finding import find_sequences
from steadytrack.formats.sequences import MOTSequence
from steadytrack.media.images import fitted_size, read_image, resize
from steadytrack.mm.engine.configs import read_config
from steadytrack.structures.box_table import PEDESTRIAN

WORK = Path("work_dirs", "split_cosine")
SIZE = 960, 544
LEAST_VISIBLE = 0.3
# The whole box has as many pixels and features as three stripes.
EMBEDDERS = {"stripes": (dict(), 64), "whole-box": (dict(stripes=1, size=(40, 76)), 192)}
COMPARISONS = {
    "stripes": {"split cosine": True, "mean of the stripes' cosines": False},
    "whole-box": {"one cosine": False},
}
# Each with the part that no embedder has seen.
FOOTAGE = {"MOT17": ("MOT17", "val-half"), "PETS09": ("MOT15/train/PETS09-S2L1", "all")}


def trained(name: str, seed: int):
    """CRTrack with its embedder trained. Its detector plays no part."""
    crops, features = EMBEDDERS[name]
    if not (night := DATA / "night" / "MOT17").exists():
        steadytrack("darken", DATA / "MOT17", night, "--seed", 0)
    config = read_config("crtrack_yolox-nano_night").to_dict()
    config["model"]["tracker"]["crops"], config["model"]["reid"]["features"] = crops, features
    (identities,) = config["train_dataloader"]["dataset"]["sources"]
    identities.update(crops=crops, data_root=[str(DATA / "MOT17"), str(night)])
    shutil.rmtree(folder := WORK / f"{name}-{seed}", ignore_errors=True)
    config.update(work_dir=str(folder), experiment_name=folder.name, log_level="WARNING")
    config.update(load_from="yolox-nano", randomness=dict(seed=seed))
    return RUNNERS.build(Config(config, format_python_code=False)).train().eval()


@cache
def sampled(footage: str, light: str) -> list[list[tuple[np.ndarray, np.ndarray, np.ndarray]]]:
    """For each sequence, one frame a second: its picture at `SIZE`, its boxes and their ids."""
    folder, split = FOOTAGE[footage]
    return [list(_frames(sequence, split, light)) for sequence in find_sequences(DATA / folder)]


def _frames(sequence: MOTSequence, split: str, light: str) -> Iterator[tuple]:
    for position in sequence.split(split, round(sequence.frame_rate)):
        image = read_image(sequence.images[position])
        image = image if light == "day" else darkened(sequence, position, light, seed=0)
        size = fitted_size(image.shape[1::-1], SIZE)
        labels = sequence.labels_at(range(position, position + 1))
        is_clear = (labels.scores != 0) & (labels.visibility >= LEAST_VISIBLE)
        people = labels[is_clear & (labels.classes == PEDESTRIAN)]
        yield resize(image, size), people.boxes * size[0] / image.shape[1], people.ids


@numba.njit
def _similarity(first: np.ndarray, second: np.ndarray, settings: np.ndarray) -> float:
    """The tracker's own, which only compiled code may call. Stripes are unit vectors."""
    return similarity(first, second, np.ones(len(first)), settings[0])


def auc(embedder, is_split: bool, sequences: list) -> float:
    settings = Tracker.from_preset("crtrack", split_cosine=is_split).settings.as_record()
    similarities = defaultdict(list)
    for frames in sequences:
        seen = [(embedder.embed(image, boxes), ids) for image, boxes, ids in frames if len(ids)]
        for (earlier, earlier_ids), (later, later_ids) in pairwise(seen):
            for first, second in np.ndindex(len(earlier), len(later)):
                alike = _similarity(earlier[first], later[second], settings)
                similarities[earlier_ids[first] == later_ids[second]].append(alike)
    same, different = similarities[True], similarities[False]
    wins = float(mannwhitneyu(same, different).statistic)
    return round(100 * wins / len(same) / len(different), 2)


def measure(name: str, seed: int) -> None:
    model = trained(name, seed)
    embedder = model.tracker.embedder(model.reid)
    for comparison, is_split in COMPARISONS[name].items():
        scores = {
            f"{footage} {light}": auc(embedder, is_split, sampled(footage, light))
            for footage in FOOTAGE
            for light in ("day", "night")
        }
        record("crtrack_appearance", dict(comparison=comparison, seed=seed), scores)
