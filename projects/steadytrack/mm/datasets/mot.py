"""MOTChallenge folders (MOT15, 17, 20, DanceTrack), read as they are."""

from collections.abc import Sequence
from typing import Any, ClassVar

from mmdet.datasets import BaseDetDataset
from mmdet.registry import DATASETS

from steadytrack.errors import InputError
from steadytrack.evaluation.scores import distractor_classes
from steadytrack.formats.finding import find_sequences
from steadytrack.formats.sequences import MOTSequence, require_distinct_names
from steadytrack.mm.datasets.public_sets import data_roots, without_mot17_scenes
from steadytrack.structures.box_table import PEDESTRIAN, BoxTable

_CROWD = 13
NOT_A_TARGET = -1


def sequences_in(
    data_root: str | Sequence[str], class_names: Sequence[str], for_training: bool
) -> list[MOTSequence]:
    """The sequences that a dataset's `data_root` names."""
    sequences = []
    for root in data_roots(data_root):
        found = find_sequences(root, class_names=class_names)
        sequences += without_mot17_scenes(found, root) if for_training else found
    return sequences


@DATASETS.register_module()
class MOTFrameDataset(BaseDetDataset):
    """Labelled frames for training and scoring a detector.

    Each item has `video_id`, `video_name`, `frame_id` (from 0 within the split), `video_length`,
    `timestamp` and `instances`, with MMDetection's field names. Distractors, crowds and boxes that
    are not scored become ignore regions. With several `metainfo` classes, the class column counts
    them from 1. Unless `test_mode` is set, MOT15's copies of MOT17 scenes are left out.

    Args:
        data_root: a sequence, an archive from CVAT or a folder of either, or a list of those.
        split: `all`, `train-half`, `fit`, `dev` or `val-half`.
        frame_step: take every n-th frame.
        min_visibility: people less visible than this become ignore regions.
    """

    METAINFO: ClassVar = {"classes": ("person",)}

    def __init__(
        self,
        data_root: str | Sequence[str],
        split: str = "all",
        frame_step: int = 1,
        min_visibility: float = 0.0,
        **kwargs: Any,
    ) -> None:
        self.roots = data_root
        self.split, self.frame_step, self.min_visibility = split, frame_step, min_visibility
        super().__init__(**kwargs)

    def load_data_list(self) -> list[dict]:
        items: list[dict] = []
        for video_id, sequence in enumerate(self._sequences()):
            if not sequence.images:
                raise InputError(f"{sequence.root}: no images in this sequence")
            positions = sequence.split(self.split, self.frame_step)
            for frame_id, instances in enumerate(self._instances(sequence, positions)):
                items.append(
                    dict(
                        img_id=len(items),
                        img_path=str(sequence.images[positions[frame_id]]),
                        video_id=video_id,
                        video_name=sequence.name,
                        video_length=len(positions),
                        frame_id=frame_id,
                        timestamp=frame_id * self.frame_step / sequence.frame_rate,
                        **instances,
                    )
                )
        if not items:
            raise InputError(f"{self.roots}: no frames in the split {self.split!r}")
        return items

    def _sequences(self) -> list[MOTSequence]:
        return sequences_in(self.roots, self.metainfo["classes"], for_training=not self.test_mode)

    def _instances(self, sequence: MOTSequence, positions: range) -> list[dict]:
        """The label fields of each frame's item."""
        labels = sequence.labels_at(positions)
        instances = self._describe(labels, sequence.name)
        return [
            dict(instances=[one for one in instances[rows] if self._keeps(one)])
            for rows in labels.frame_slices(range(1, len(positions) + 1))
        ]

    def _keeps(self, instance: dict) -> bool:
        return instance["bbox_label"] != NOT_A_TARGET

    def _describe(self, labels: BoxTable, sequence_name: str) -> list[dict]:
        class_count = len(self.metainfo["classes"])
        lookalikes = (*distractor_classes(sequence_name), _CROWD) if class_count == 1 else ()
        instances = []
        columns = labels.boxes, labels.ids, labels.scores, labels.classes, labels.visibility
        for box, identity, scored, number, visible in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            is_target = PEDESTRIAN <= number <= class_count
            if is_target:
                label = number - 1
            elif number in lookalikes:
                label = 0
            else:
                label = NOT_A_TARGET
            usable = is_target and scored != 0 and visible >= self.min_visibility
            instances.append(
                dict(
                    bbox=box,
                    bbox_label=label,
                    ignore_flag=int(not usable),
                    instance_id=identity,
                    category_id=number,
                    mot_conf=scored,
                    visibility=visible,
                )
            )
        return instances


@DATASETS.register_module()
class MOTVideoDataset(MOTFrameDataset):
    """The same frames for a tracker, in order; use it with `WholeVideoSampler`.

    Labels are optional, and those of every class are kept, since scoring matches against them all.
    """

    def __init__(self, data_root: str | Sequence[str], **kwargs: Any) -> None:
        super().__init__(data_root, **{**kwargs, "test_mode": True})

    def _sequences(self) -> list[MOTSequence]:
        sequences = super()._sequences()
        require_distinct_names(sequence.name for sequence in sequences)
        return sequences

    def _instances(self, sequence: MOTSequence, positions: range) -> list[dict]:
        if not sequence.has_labels:
            return [{} for _ in positions]
        return super()._instances(sequence, positions)

    def _keeps(self, instance: dict) -> bool:
        return True
