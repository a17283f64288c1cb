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
    """The same training under a teacher, with one unlabelled picture more in each batch."""
    parts = read_config(SELF_TRAINING).to_dict()["self_training"]
    config = supervised.to_dict()
    config["model"] = dict(parts["model"], detector=config["model"])
    config["custom_hooks"] += parts["hooks"]

    loader = config["train_dataloader"]
    sources = loader["dataset"]["sources"]
    for source in sources:
        source["pipeline"] = _into_branch(_LABELLED, source["pipeline"])
    parts["pipeline"][0]["scale"] = info_of_config(supervised).input_size
    sources.append(
        dict(
            type="UnlabelledDataset",
            data_root=[str(Path(source.location).absolute()) for source in footage],
            max_frames=max(_MOST_PICTURES // len(footage), _FEWEST_PICTURES),
            pipeline=_into_branch(_UNLABELLED, parts["pipeline"]),
        )
    )
    loader["sampler"]["source_ratio"].append(1)
    loader["batch_size"] = loader["sampler"]["batch_size"] = loader["batch_size"] + 1
    return Config(config)


def _into_branch(branch: str, pipeline: list[dict]) -> list[dict]:
    *steps, pack = pipeline
    return [*steps, {"type": "MultiBranch", "branch_field": list(_BRANCHES), branch: [pack]}]
