"""Footage without labels: any mix of videos and image folders."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from mmdet.registry import DATASETS

from steadytrack.media.frames import FrameFolder
from steadytrack.media.sources import find_sources
from steadytrack.media.unpacked import sampled_frames
from steadytrack.media.video import Video
from steadytrack.mm.datasets.damaged import SkippingDamaged
from steadytrack.mm.datasets.public_sets import data_roots, without_mot17_scenes


@DATASETS.register_module()
class UnlabelledDataset(SkippingDamaged):
    """Every video and image under `data_root`, a path or a list of paths. Labels are never read.

    Videos cannot be read in random order at speed, so their frames are unpacked once into the cache
    folder (`STEADYTRACK_CACHE`). MOT15's copies of MOT17 scenes are left out.

    Args:
        max_frames: the most frames taken from one video or folder, evenly spaced.
    """

    METAINFO: ClassVar = {"classes": ("person",)}

    def __init__(
        self, data_root: str | Sequence[str], max_frames: int = 2000, **kwargs: Any
    ) -> None:
        self.roots, self.max_frames = data_root, max_frames
        super().__init__(**kwargs)

    def load_data_list(self) -> list[dict]:
        sources = []
        for root in data_roots(self.roots):
            sources += without_mot17_scenes(find_sources(root), root)
        images: list[Path] = []
        for source in sources:
            if isinstance(source, FrameFolder):
                images += source.images[:: math.ceil(len(source.images) / self.max_frames)]
            elif isinstance(source, Video):
                images += sampled_frames(source, self.max_frames)
        return [dict(img_id=i, img_path=str(path), instances=[]) for i, path in enumerate(images)]
