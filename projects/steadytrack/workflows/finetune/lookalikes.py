"""Which known class a detector takes a new one for, such as `car` for `vehicle`."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any

import torch
from mmdet.structures import DetDataSample
from mmdet.structures.bbox import bbox_overlaps

from steadytrack.errors import InputError
from steadytrack.formats.labelled.sets import Picture
from steadytrack.media.images import read_resized
from steadytrack.mm.datasets.transforms import resized_fields
from steadytrack.workflows.finetune.data import Portion

_PICTURES_A_CLASS, _MOST_PICTURES = 12, 60
_SAME_OBJECT = 0.5  # IoU


def find_lookalikes(
    detector: Any, size: tuple[int, int], training: Sequence[Portion], labels: Collection[int]
) -> dict[int, int]:
    """The detector's own label that scores most on the boxes of each of the user's `labels`.

    A label is absent if the detector finds none of its objects. Pictures are fitted to `size`.
    """
    votes: dict[int, Any] = defaultdict(Counter)  # Summed scores, by the detector's label.
    in_turn = itertools.chain(*itertools.zip_longest(*(_examples(training, n) for n in labels)))
    for label, picture, boxes in itertools.islice(filter(None, in_turn), _MOST_PICTURES):
        with suppress(InputError):  # Training names a damaged picture when it passes over it.
            found = _detect(detector, picture, size)
            on_object = (bbox_overlaps(found.bboxes, torch.tensor(boxes)) > _SAME_OBJECT).any(dim=1)
            for own, score in zip(found.labels[on_object], found.scores[on_object], strict=True):
                votes[label][int(own)] += float(score)
    return {label: counts.most_common(1)[0][0] for label, counts in votes.items()}


def _examples(training: Sequence[Portion], label: int) -> Iterator[tuple[int, Picture, list]]:
    """Evenly spaced pictures that show the class, each with its boxes of it."""
    showing = []
    for portion in training:
        for picture in portion.pictures:
            own = (box for box in picture.boxes if portion.labels.get(box.class_key) == label)
            if boxes := [box.corners for box in own if not box.ignored]:
                showing.append((label, picture, boxes))
    return iter(showing[:: len(showing) // _PICTURES_A_CLASS + 1])


@torch.no_grad()
def _detect(detector: Any, picture: Picture, size: tuple[int, int]) -> Any:
    fields = resized_fields(*read_resized(picture.path, size))
    image = torch.from_numpy(fields.pop("img")).permute(2, 0, 1)
    batch = dict(inputs=[image], data_samples=[DetDataSample(metainfo=fields)])
    return detector.test_step(batch)[0].pred_instances
