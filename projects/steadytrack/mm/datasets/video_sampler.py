"""Shares videos among ranks for testing."""

import itertools
from collections.abc import Iterator
from typing import Any

from mmdet.datasets import BaseVideoDataset
from mmdet.registry import DATA_SAMPLERS
from mmengine.dist import get_dist_info
from torch.utils.data import Sampler


def share_out(lengths: list[int], ranks: int) -> list[list[int]]:
    """The videos of each rank: longest first, each to the rank with the fewest frames so far."""
    shares: list[list[int]] = [[] for _ in range(ranks)]
    for video in sorted(range(len(lengths)), key=lambda video: -lengths[video]):
        min(shares, key=lambda share: sum(lengths[taken] for taken in share)).append(video)
    return [sorted(share) for share in shares]


@DATA_SAMPLERS.register_module()
class WholeVideoSampler(Sampler):
    """Yields this rank's videos frame by frame. A rank may have none.

    It takes `MOTVideoDataset` or one of MMDetection's video datasets.
    """

    def __init__(self, dataset: Any, seed: int | None = None) -> None:
        videos: list[list[Any]]
        if isinstance(dataset, BaseVideoDataset):
            videos = [
                [(video, frame) for frame in range(dataset.get_len_per_video(video))]
                for video in range(len(dataset))
            ]
        else:
            runs = itertools.groupby(
                range(len(dataset)), key=lambda item: dataset.get_data_info(item)["video_id"]
            )
            videos = [list(items) for _, items in runs]
        rank, world_size = get_dist_info()
        share = share_out([len(video) for video in videos], world_size)[rank]
        self.indices = [index for video in share for index in videos[video]]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.indices)

    def __len__(self) -> int:
        return len(self.indices)
