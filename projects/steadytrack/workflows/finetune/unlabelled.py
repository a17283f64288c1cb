"""Adds unlabelled footage to a fine-tuning's config."""

from collections.abc import Sequence
from pathlib import Path

from mmengine.config import Config

from steadytrack.media.frames import Source
from steadytrack.mm.engine.configs import read_config
from steadytrack.mm.engine.model_card import info_of_config

SELF_TRAINING = "_base_/self_training.py"

_LABELLED, _UNLABELLED = _BRANCHES = "sup", "unsup_teacher"
# Over all sources, and from each. A step takes one picture, so a run seldom sees more.
_MOST_PICTURES, _FEWEST_PICTURES = 3000, 10


def with_unlabelled(supervised: Config, footage: Sequence[Source]) -> Config:
    """A fine-tuning's config, learning from `footage` too."""
    pictures = dict(
        type="UnlabelledDataset",
        data_root=[str(Path(source.location).absolute()) for source in footage],
        max_frames=max(_MOST_PICTURES // len(footage), _FEWEST_PICTURES),
    )
    parts = read_config(SELF_TRAINING).to_dict()["self_training"]
    size = info_of_config(supervised).input_size
    return under_teacher(supervised.to_dict(), parts, pictures, size)


def under_teacher(config: dict, parts: dict, pictures: dict, size: tuple[int, int]) -> Config:
    """The same training under a teacher, with one of the dataset `pictures` more in each batch.

    Args:
        parts: the wrapper, pipeline and hooks, as in `SELF_TRAINING`.
        size: the (width, height) that the teacher sees.
    """
    config["model"] = dict(parts["model"], detector=config["model"])
    config["custom_hooks"] += parts["hooks"]

    loader = config["train_dataloader"]
    sources = loader["dataset"]["sources"]
    for source in sources:
        source["pipeline"] = _into_branch(_LABELLED, source["pipeline"])
    parts["pipeline"][0]["scale"] = size
    sources.append(dict(pictures, pipeline=_into_branch(_UNLABELLED, parts["pipeline"])))
    loader["sampler"]["source_ratio"].append(1)
    loader["batch_size"] = loader["sampler"]["batch_size"] = loader["batch_size"] + 1
    return Config(config)


def _into_branch(branch: str, pipeline: list[dict]) -> list[dict]:
    *steps, pack = pipeline
    return [*steps, {"type": "MultiBranch", "branch_field": list(_BRANCHES), branch: [pack]}]
