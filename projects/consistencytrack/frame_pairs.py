"""Pairs of frames for training, and their augmentation."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from mmcv.transforms import BaseTransform, Compose
from mmdet.datasets.transforms import PackDetInputs
from mmdet.registry import DATASETS, TRANSFORMS
from mmdet.structures import TrackDataSample
from mmengine.model import stack_batch

from consistencytrack.structures import require_one_class
from steadytrack.media.images import fitted_size, image_size
from steadytrack.mm.datasets.mot import MOTFrameDataset

MOSAIC_TILES = 4


@DATASETS.register_module()
class MOTPairDataset(MOTFrameDataset):
    """Each frame with another of its video, as a two-frame `TrackDataSample`.

    `pipeline` makes the same random draws for both frames, and must load annotations. Identities
    ride through it as class labels, so any MMDetection transform keeps them; they come out as
    `gt_instances.instances_ids`, unique across videos and mosaic tiles.

    Args:
        frame_gaps: the first frame comes one of these many frames before the second, within the
            split. A negative gap plays the video backwards, and 0 pairs a frame with itself.
        mosaic: a `Mosaic` after `pipeline`: four pairs in one layout.
        frame_pipeline: last transforms, drawn for each frame on its own.
    """

    def __init__(
        self,
        frame_gaps: Sequence[int] = (5,),
        mosaic: dict[str, Any] | None = None,
        frame_pipeline: Sequence[dict[str, Any]] = (),
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        require_one_class(len(self.metainfo["classes"]), "the dataset names")
        self.frame_gaps = list(frame_gaps)
        self.mosaic = TRANSFORMS.build(mosaic) if mosaic else None
        self.frame_pipeline = Compose([*map(TRANSFORMS.build, frame_pipeline), PackDetInputs()])

    def prepare_data(self, index: int) -> dict[str, Any]:
        others = np.random.randint(len(self), size=MOSAIC_TILES - 1 if self.mosaic else 0)
        seconds = [index, *others]
        firsts = [self._partner(second) for second in seconds]
        seed = np.random.randint(2**31)
        frames = [self.frame_pipeline(self._frame(items, seed)) for items in (firsts, seconds)]
        pair = TrackDataSample()
        pair.video_data_samples = [frame["data_samples"] for frame in frames]
        for sample in pair.video_data_samples:
            sample.gt_instances.instances_ids = sample.gt_instances.labels
            for instances in (sample.gt_instances, sample.ignored_instances):
                instances.labels = torch.zeros_like(instances.labels)
        return {"inputs": stack_batch([frame["inputs"] for frame in frames]), "data_samples": pair}

    def _partner(self, index: int) -> int:
        item = self.get_data_info(index)
        wanted = item["frame_id"] - np.random.choice(self.frame_gaps)
        return int(index - item["frame_id"] + np.clip(wanted, 0, item["video_length"] - 1))

    def _frame(self, items: Sequence[int], seed: int) -> dict[str, Any]:
        with _seeded(seed):
            first, *others = (self._tile(index, place) for place, index in enumerate(items))
            return self.mosaic({**first, "mix_results": others}) if self.mosaic else first

    def _tile(self, index: int, place: int) -> dict[str, Any]:
        item = self.get_data_info(index)
        video = zlib.crc32(f"{item['video_id']} {item['video_name']}".encode())
        for instance in item["instances"]:
            instance["bbox_label"] = (
                (video << 24) + instance["instance_id"]
            ) * MOSAIC_TILES + place
        return self.pipeline(item)


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Seed the global generator, which MMDetection's transforms use, for one block."""
    state = np.random.get_state()
    np.random.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(state)


@TRANSFORMS.register_module()
class ChooseCachedView(BaseTransform):
    """Resizes and mirrors the labels but loads no pixels: the model has the frame's features.

    Args:
        views: each a dict of `scale`, (width, height) to fit, and `flip`. The detector runs once
            for each frame in each view.
    """

    def __init__(self, views: Sequence[dict[str, Any]]) -> None:
        self.views = views

    def transform(self, results: dict) -> dict:
        view = self.views[np.random.randint(len(self.views))]
        original = image_size(results["img_path"])
        width, height = fitted_size(original, view["scale"])
        results["gt_bboxes"].rescale_((width / original[0], height / original[1]))
        if view["flip"]:
            results["gt_bboxes"].flip_((height, width))
        no_pixels = np.zeros((0, 0, 3), np.uint8)
        return {**results, "img": no_pixels, "img_shape": (height, width), "flip": view["flip"]}
