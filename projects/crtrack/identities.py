"""Crops of the same people over time, for training an embedder."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from mmdet.registry import DATASETS
from torch.utils.data import Dataset

from steadytrack.errors import InputError
from steadytrack.formats.sequences import MOTSequence
from steadytrack.media.crops import StripeCrops
from steadytrack.media.images import read_resized
from steadytrack.mm.datasets.mot import sequences_in
from steadytrack.structures.box_table import PEDESTRIAN, BoxTable

# Crops are stored with this much room on each side, so that jitter shows real surroundings.
_MARGIN = 0.125
_STORED = StripeCrops(stripes=1, size=(40, 120))


@DATASETS.register_module()
class MOTIdentityDataset(Dataset):
    """Each item is `views` augmented crops of one person, from MOTChallenge folders.

    Args:
        split: only first halves may be used, since the second halves are for scoring.
        scale: the (width, height) at which the tracker will see frames.
        crops: the fields of the tracker's `StripeCrops`.
        samples_per_second: how many frames of each second are read.
        metainfo: its `classes` are those whose identities are learnt; people by default.
    """

    def __init__(
        self,
        data_root: str | Sequence[str],
        split: str = "fit",
        scale: tuple[int, int] = (960, 544),
        crops: dict | None = None,
        views: int = 4,
        min_visibility: float = 0.5,
        samples_per_second: float = 6.0,
        metainfo: dict | None = None,
    ) -> None:
        self.metainfo = {"classes": ("person",), **(metainfo or {})}
        classes = self.metainfo["classes"]
        self.crops, self.views = StripeCrops(**(crops or {})), views
        self.people: list[np.ndarray] = []
        for sequence in sequences_in(data_root, classes, for_training=True):
            step = max(round(sequence.frame_rate / samples_per_second), 1)
            positions = sequence.split(split, step)
            labels = sequence.labels_at(positions)
            clear = (labels.scores != 0) & (labels.visibility >= min_visibility)
            is_target = (labels.classes >= PEDESTRIAN) & (labels.classes <= len(classes))
            self.people += _people(sequence, positions, labels[clear & is_target], scale)
        if len(self.people) < 2:
            raise InputError(f"{data_root}: fewer than two people are seen twice in {split}")

    def __len__(self) -> int:
        return len(self.people)

    def __getitem__(self, index: int) -> dict:
        person = self.people[index]
        chosen = person[np.random.choice(len(person), self.views, replace=len(person) < self.views)]
        # Recolouring all of a person's views alike makes a new person: labelled ones are few.
        colours = np.random.permutation(3) if np.random.uniform() < 0.5 else np.arange(3)
        tint = np.exp(np.random.uniform(-0.15, 0.15, 3))
        views = np.stack([self._view(stored) for stored in chosen])[..., colours] * tint
        views *= np.exp(np.random.uniform(-0.2, 0.2, (self.views, 1, 1, 1)))
        return dict(inputs=self.crops.network_input(views.clip(0, 255)), data_samples=index)

    def _view(self, stored: np.ndarray) -> np.ndarray:
        """The person's box as a detector might have placed it, mirrored half the time."""
        edges = np.array([0.0, 0.0, 1.0, 1.0]) + np.random.uniform(-1, 1, 4) * ([0.1, 0.04] * 2)
        box = (edges + _MARGIN) / (1 + 2 * _MARGIN) * np.tile(_STORED.size, 2)
        crop = self.crops.cut(stored, box[None])[0]
        return crop[:, ::-1] if np.random.uniform() < 0.5 else crop


def _people(
    sequence: MOTSequence, positions: range, labels: BoxTable, scale: tuple[int, int]
) -> list[np.ndarray]:
    """The stored crops (views, H, W, 3) of each identity that is seen twice or more."""
    crops = defaultdict(list)
    slices = labels.frame_slices(range(1, len(positions) + 1))
    for position, rows in zip(positions, slices, strict=True):
        image, size = read_resized(sequence.images[position], scale)
        boxes = np.clip(labels.boxes[rows], 0, size * 2) * image.shape[1] / size[0]
        room = _MARGIN * (boxes[:, 2:] - boxes[:, :2])
        cut = _STORED.cut(image, boxes + np.hstack([-room, room]))
        for identity, crop in zip(labels.ids[rows].tolist(), cut, strict=True):
            crops[identity].append(crop)
    return [np.stack(views) for views in crops.values() if len(views) > 1]
