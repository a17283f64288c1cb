"""The default recipe, filled in with the user's detector and data."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmengine.config import Config
from mmengine.device import is_cuda_available

from steadytrack.mm.engine.configs import read_config
from steadytrack.mm.engine.model_card import nested_dicts
from steadytrack.structures.model_info import ModelInfo
from steadytrack.system.files import replacing
from steadytrack.system.threads import usable_cores
from steadytrack.workflows.finetune.data import Data, Portion

RECIPE = "_base_/recipe.py"

_CACHE_GB = 4.0  # for resized pictures, over all sources and workers
_MOST_WORKERS = 8
_NEW_CLASS_RATE = 10.0  # times the recipe's
_HEADER = """\
# Written by `steadytrack finetune`. To repeat its run, on one device or many:
#     mim train steadytrack THIS_FILE --work-dir DIR
"""


def recipe_config(data: Data, detector: ModelInfo, has_new_classes: bool) -> Config:
    """All but `load_from` and the number of steps."""
    recipe = with_detector(read_config(RECIPE), detector)
    train_pipeline, val_pipeline = recipe.pop("train_pipeline"), recipe.pop("val_pipeline")
    if has_new_classes:
        recipe["optim_wrapper"].update(
            constructor="NewClassesConstructor", paramwise_cfg=dict(class_lr_mult=_NEW_CLASS_RATE)
        )
        # The starting weights know nothing of a new class, so they are worth less.
        for hook in recipe["custom_hooks"]:
            if hook["type"] == "BlendWithStartHook":
                hook["lone_tolerance"] = 0.04
    _fill_training(recipe["train_dataloader"], data, train_pipeline)
    return Config({**recipe, **_validation(data, val_pipeline)})


def with_detector(config: Config, detector: ModelInfo) -> dict[str, Any]:
    """The recipe, or a config that inherits it, with this bare YOLOX and at its input size."""
    recipe = config.to_dict()
    for node in nested_dicts([recipe["train_pipeline"], recipe["val_pipeline"]]):
        if node.get("type") == "LoadResizedImage":
            node["scale"] = detector.input_size  # type: ignore[index]
    # The starting model's assigner may have settings that the recipe's does not take.
    model = Config({**copy.deepcopy(detector.config), "train_cfg": recipe["model"]["train_cfg"]})
    model.merge_from_dict(recipe.pop("recipe_model"))
    return {**recipe, "model": model.to_dict()}


def limit_scoring(config: Config, pictures: int) -> None:
    """Score at most this many pictures of each set."""
    for loader in (config.val_dataloader, config.test_dataloader):
        loader.dataset.max_pictures = pictures


def write_config(config: Config, path: Path) -> None:
    # MMEngine fills in {{...}} wherever it stands, even in a class's name or a path.
    text = config.pretty_text.replace("{{", "{\\x7b")
    with replacing(path) as scratch:
        scratch.write_text(_HEADER + text, encoding="utf-8")


def _fill_training(loader: dict[str, Any], data: Data, pipeline: list[dict]) -> None:
    """Each set has an equal share of a batch, as near as can be: a small one may matter most."""
    batch_size = loader["batch_size"]
    largest_first = sorted(data.training, key=lambda portion: -len(portion.pictures))
    count = min(len(largest_first), batch_size)
    groups = [largest_first[place::count] for place in range(count)]
    if is_cuda_available():
        loader["num_workers"] = min(usable_cores() - 1, _MOST_WORKERS)
    for node in nested_dicts(pipeline):
        if "cache_gb" in node:
            allowance = round(_CACHE_GB / count / max(loader["num_workers"], 1), 2)
            node["cache_gb"] = min(node["cache_gb"], allowance)  # type: ignore[index]
    loader["dataset"]["sources"] = [_dataset(group, data.classes, pipeline) for group in groups]
    loader["sampler"]["source_ratio"] = [len(range(at, batch_size, count)) for at in range(count)]


def _validation(data: Data, pipeline: list[dict]) -> dict[str, Any]:
    """Scores under `det/` for all the pictures, and under `set0/`, `set1/`... for each set."""
    for node in nested_dicts(pipeline):
        if "meta_keys" in node:
            node["meta_keys"] = (*node["meta_keys"], "source")  # type: ignore[index]
    loader = dict(
        batch_size=1,
        num_workers=0,
        sampler=dict(type="DefaultSampler", shuffle=False),
        dataset=dict(_dataset(data.validation, data.classes, pipeline), test_mode=True),
    )
    metric = dict(type="DetectionMetric", classwise=True)
    sources = range(len(data.validation)) if len(data.validation) > 1 else ()
    metrics = [metric, *(dict(metric, source=at, prefix=f"set{at}") for at in sources)]
    return dict(
        val_dataloader=loader,
        val_evaluator=metrics,
        val_cfg=dict(type="ValLoop"),
        test_dataloader=loader,
        test_evaluator=metrics,
        test_cfg=dict(type="TestLoop"),
    )


def _dataset(portions: Sequence[Portion], classes: Sequence[str], pipeline: list[dict]) -> dict:
    without = {str(other.path.absolute()) for portion in portions for other in portion.without}
    return dict(
        type="LabelledDataset",
        data_root=[str(portion.found.path.absolute()) for portion in portions],
        split=portions[0].split,
        without=sorted(without),
        metainfo=dict(classes=tuple(classes)),
        pipeline=pipeline,
    )
