"""Training batches drawn from several sources in a fixed ratio, repeatably."""

import bisect
import itertools
import math
import random
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from mmdet.registry import DATA_SAMPLERS, DATASETS
from mmengine.dist import get_dist_info, sync_random_seed
from torch.utils.data import Dataset, Sampler

from steadytrack.errors import InputError


class Draw(NamedTuple):
    """An item of a `MixedSources`, and the seed of its augmentation."""

    item: int
    seed: int


@DATASETS.register_module()
class MixedSources(Dataset):
    """Datasets side by side, for `MixedSourceSampler`. The first one sets an epoch's length.

    Args:
        metainfo: for each source that has none of its own.
    """

    def __init__(self, sources: Sequence[dict], metainfo: dict | None = None) -> None:
        if metainfo is not None:
            sources = [_with_metainfo(source, metainfo) for source in sources]
        self.sources = [DATASETS.build(source) for source in sources]
        self.starts = [0, *itertools.accumulate(len(source) for source in self.sources)]

    @property
    def metainfo(self) -> dict:
        return self.sources[0].metainfo

    def __len__(self) -> int:
        return self.starts[-1]

    def __getitem__(self, index: int | Draw) -> Any:
        if isinstance(index, Draw):
            # MMDetection's transforms use the global generators.
            np.random.seed(index.seed)
            random.seed(index.seed)
            index = index.item
        source = bisect.bisect_right(self.starts, index) - 1
        return self.sources[source][index - self.starts[source]]

    def update_skip_type_keys(self, skip_type_keys: Sequence[str]) -> None:
        """Switch off these transforms, such as `Mosaic`, in every source that can."""
        for source in self.sources:
            if hasattr(source, "update_skip_type_keys"):
                source.update_skip_type_keys(skip_type_keys)


def _with_metainfo(dataset: dict, metainfo: dict) -> dict:
    """The config of a dataset, or of MMDetection's wrappers around some, with this default."""
    if "dataset" in dataset:
        return {**dataset, "dataset": _with_metainfo(dataset["dataset"], metainfo)}
    if "datasets" in dataset:
        parts = [_with_metainfo(part, metainfo) for part in dataset["datasets"]]
        return {**dataset, "datasets": parts}
    return {"metainfo": metainfo, **dataset}


@DATA_SAMPLERS.register_module()
class MixedSourceSampler(Sampler):
    """Fills each batch from the sources of a `MixedSources` in the ratio `source_ratio`.

    A batch, with its augmentation, follows from the seed and its number alone, so a resumed run
    goes on exactly, without reading what came before. Ranks take different parts of one shuffle.
    """

    def __init__(
        self,
        dataset: MixedSources,
        batch_size: int,
        source_ratio: Sequence[int] = (1,),
        seed: int | None = None,
    ) -> None:
        if len(source_ratio) != len(dataset.sources) or batch_size % sum(source_ratio):
            raise InputError(
                f"a batch of {batch_size} from {len(dataset.sources)} sources cannot have the "
                f"ratio {list(source_ratio)}"
            )
        self.starts, self.batch_size = dataset.starts, batch_size
        self.shares = [part * batch_size // sum(source_ratio) for part in source_ratio]
        self.seed = sync_random_seed() if seed is None else seed
        self.rank, self.world_size = get_dist_info()
        self.batches_per_epoch = math.ceil(self.starts[1] / (self.shares[0] * self.world_size))
        self.set_epoch(0)

    def set_epoch(self, epoch: int) -> None:
        self.seek(epoch * self.batches_per_epoch, (epoch + 1) * self.batches_per_epoch)

    def seek(self, start: int, stop: int) -> None:
        """The next pass yields these batches, counted from the start of training."""
        self._batches = range(start, stop)

    def __len__(self) -> int:
        return self.batches_per_epoch * self.batch_size

    def __iter__(self) -> Iterator[Draw]:
        shuffles: dict[int, tuple[int, np.ndarray]] = {}
        for batch in self._batches:
            for source, share in enumerate(self.shares):
                size = self.starts[source + 1] - self.starts[source]
                first = (batch * self.world_size + self.rank) * share
                for position in range(first, first + share):
                    lap, place = divmod(position, size)
                    if source not in shuffles or shuffles[source][0] != lap:
                        rng = np.random.default_rng([self.seed, source, lap])
                        shuffles[source] = lap, rng.permutation(size)
                    seed = np.random.SeedSequence([self.seed, source, position, 1])
                    item = self.starts[source] + int(shuffles[source][1][place])
                    yield Draw(item, int(seed.generate_state(1)[0]))
