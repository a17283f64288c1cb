"""The description of its model that a checkpoint carries, as plain data."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from mmdet.evaluation import coco_classes
from mmdet.registry import MODELS, TASK_UTILS
from mmengine.config import Config

from steadytrack.errors import InputError
from steadytrack.system.shipped import find_config

FORMAT_VERSION = 1
META_KEY = "steadytrack"
DEFAULT_INPUT_SIZE = (960, 544)

# MMEngine's registry calls any dotted name, so a carried config may name only these and our own.
_UPSTREAM_TYPES = frozenset(
    """
    YOLOX CSPDarknet YOLOXPAFPN YOLOXHead SimOTAAssigner
    RTMDet CSPNeXt CSPNeXtPAFPN RTMDetSepBNHead DynamicSoftLabelAssigner MlvlPointGenerator
    RetinaNet RetinaHead PseudoSampler
    FasterRCNN ResNet FPN RPNHead AnchorGenerator StandardRoIHead SingleRoIExtractor RoIAlign
    Shared2FCBBoxHead MaxIoUAssigner RandomSampler DeltaXYWHBBoxCoder DistancePointBBoxCoder
    ByteTrack OCSORT DeepSORT ByteTracker OCSORTTracker SORTTracker KalmanFilter SoftTeacher
    DetDataPreprocessor TrackDataPreprocessor MultiBranchDataPreprocessor BatchSyncRandomResize
    CrossEntropyLoss FocalLoss QualityFocalLoss IoULoss GIoULoss L1Loss SmoothL1Loss BboxOverlaps2D
    BN SyncBN GN LN Swish SiLU ReLU LeakyReLU GELU nms
    """.split()  # noqa: SIM905
)


@dataclass(frozen=True)
class ModelCard:
    """What it takes to rebuild a model: its config, its (width, height) input and its classes."""

    model: dict
    input_size: tuple[int, int]
    classes: tuple[str, ...]

    @classmethod
    def from_config(cls, config: Config) -> "ModelCard":
        dataset = (config.get("test_dataloader") or {}).get("dataset", {})
        scales = (node["scale"] for node in nested_dicts(dataset) if "scale" in node)
        width, height = next(scales, DEFAULT_INPUT_SIZE)
        return cls(_plain(config.model), (width, height), _class_names(config))

    @classmethod
    def from_checkpoint(cls, checkpoint: dict, name: str) -> "ModelCard":
        carried = checkpoint["meta"].get(META_KEY)
        if carried is None:
            raise InputError(f"{name} does not say which model it is for; name one with --model")
        if carried["version"] > FORMAT_VERSION:
            raise InputError(f"{name} was written by a later steadytrack; upgrade to open it")
        _refuse_unlisted(carried["model"], name)
        width, height = carried["input_size"]
        return cls(carried["model"], (width, height), tuple(carried["classes"]))

    def as_meta(self) -> dict[str, Any]:
        model = _plain(self.model, without=("init_cfg", "_scope_"))
        return {META_KEY: {**vars(self), "model": model, "version": FORMAT_VERSION}}


def _class_names(config: Config) -> tuple[str, ...]:
    count = next((n["num_classes"] for n in nested_dicts(config.model) if "num_classes" in n), 1)
    loaders = [config.get("test_dataloader"), config.get("train_dataloader")]
    stated = [node["classes"] for node in nested_dicts(loaders) if "classes" in node]
    for names in (*stated, ("person",), coco_classes()):
        if len(names) == count:
            return tuple(names)
    return tuple(f"class{number}" for number in range(1, count + 1))


def _refuse_unlisted(model: dict, name: str) -> None:
    # Loading the shipped runtime config imports, and so registers, the methods.
    packages = Config.fromfile(find_config("_base_/runtime.py")).custom_imports.imports
    own = {
        type_name
        for registry in (MODELS, TASK_UTILS)
        for type_name, built in registry.module_dict.items()
        if built.__module__.split(".")[0] in ("steadytrack", *packages)
        and not getattr(built, "brings_own_weights", False)  # Those download.
    }
    for node in nested_dicts(model):
        for key, value in node.items():
            unlisted = key == "type" and str(value).removeprefix("mmdet.") not in (
                _UPSTREAM_TYPES | own
            )
            reaches_out = isinstance(value, str) and any(mark in value for mark in "/\\:")
            if unlisted or reaches_out or key in ("init_cfg", "_scope_", "pretrained"):
                if value is None:
                    continue
                raise InputError(
                    f"{name}: the config that it carries has {key}={value!r}, which a checkpoint "
                    "may not ask for; if you trust the model, pass its config file with --model"
                )


def nested_dicts(value: Any) -> Iterator[Mapping]:
    """Every dict in a nest of dicts and lists, outermost first."""
    if isinstance(value, Mapping):
        yield value
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from nested_dicts(item)


def _plain(value: Any, without: tuple[str, ...] = ()) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(item, without) for key, item in value.items() if key not in without}
    if isinstance(value, list | tuple):
        return type(value)(_plain(item, without) for item in value)
    return value.__name__ if isinstance(value, type) else value
