"""Labelled pictures in COCO, YOLO, MOTChallenge or CVAT form, read as they are."""

from collections.abc import Sequence
from typing import Any

from mmdet.registry import DATASETS

from steadytrack.errors import InputError
from steadytrack.formats.labelled.classes import class_names_of, label_indices
from steadytrack.formats.labelled.reading import read_labelled
from steadytrack.formats.labelled.selection import select
from steadytrack.formats.labelled.sets import ClassKey, Picture
from steadytrack.mm.datasets.damaged import SkippingDamaged


@DATASETS.register_module()
class LabelledDataset(SkippingDamaged):
    """Any mix of data sets, with their classes matched by name.

    The classes are those of `metainfo`, or else all that have a box. Beside MMDetection's fields,
    an item has `source`, the place of its set in `data_root`, and `labelled_classes`, the labels
    that this set has boxes of. Objects of other classes may be in the picture without a box.

    Args:
        data_root: a data set as `steadytrack finetune` takes it, or a list of them.
        split: a set's own `train`, `val` or `test` part, or `all` of it; or `fit` or `held-out`,
            the two sides of `finetune`'s division. A set without parts is both `train` and `val`.
        without: data sets whose validation pictures are left out.
        max_pictures: the most taken from one set, evenly spaced.
        min_visibility: outside `test_mode`, objects less visible than this become ignore regions.
    """

    _keeps_unused_classes = False

    def __init__(
        self,
        data_root: str | Sequence[str],
        split: str = "train",
        without: Sequence[str] = (),
        max_pictures: int | None = None,
        min_visibility: float = 0.1,
        **kwargs: Any,
    ) -> None:
        self.roots = [data_root] if isinstance(data_root, str) else list(data_root)
        self.split, self.without, self.max_pictures = split, without, max_pictures
        self.min_visibility = 0.0 if kwargs.get("test_mode") else min_visibility
        super().__init__(**kwargs)

    def load_data_list(self) -> list[dict]:
        sets = [read_labelled(root) for root in self.roots]
        classes = self._metainfo.get("classes") or class_names_of(sets, self._keeps_unused_classes)
        self._metainfo["classes"] = classes = (classes,) if isinstance(classes, str) else classes
        others = [read_labelled(root) for root in self.without]
        items: list[dict] = []
        for source, found in enumerate(sets):
            indices = label_indices(found, classes)
            shared = dict(source=source, labelled_classes=tuple(sorted(set(indices.values()))))
            for picture in select(found, self.split, others, self.max_pictures):
                items.append(dict(img_id=len(items), **self._item(picture, indices), **shared))
        if not items:
            raise InputError(f"{', '.join(self.roots)}: no pictures in the split {self.split!r}")
        return items

    def filter_data(self) -> list[dict]:
        """Obeys `filter_empty_gt` and `min_size` in `filter_cfg`, as `CocoDataset` does."""
        wanted = {} if self.test_mode else self.filter_cfg or {}
        return [
            item
            for item in self.data_list
            if min(item["width"], item["height"]) >= wanted.get("min_size", 0)
            and (item["instances"] or not wanted.get("filter_empty_gt"))
        ]

    def _item(self, picture: Picture, indices: dict[ClassKey, int]) -> dict[str, Any]:
        instances = [
            dict(
                bbox=list(box.corners),
                bbox_label=indices[box.class_key],
                ignore_flag=int(box.ignored or box.visibility < self.min_visibility),
            )
            for box in picture.boxes
            if box.class_key in indices
        ]
        width, height = picture.size
        return dict(img_path=str(picture.path), width=width, height=height, instances=instances)


@DATASETS.register_module()
class YOLODataset(LabelledDataset):
    """YOLO labels: `data_root` is a data.yaml or its folder, or a folder of pictures and labels.

    Without classes in `metainfo`, it has all that the data names, in that order, with boxes or not.
    """

    _keeps_unused_classes = True
