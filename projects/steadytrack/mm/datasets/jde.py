"""CityPersons and ETHZ in the form that trackers train on: that of JDE's data set zoo."""

from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from mmdet.datasets import BaseDetDataset
from mmdet.registry import DATASETS

from steadytrack.errors import InputError
from steadytrack.media.images import image_size
from steadytrack.mm.datasets.public_sets import require_data
from steadytrack.system.text import read_text

_LABEL_FOLDER, _IMAGE_FOLDER = "labels_with_ids", "images"


@DATASETS.register_module()
class JDEDataset(BaseDetDataset):
    """Every labelled picture under `data_root`, at any depth.

    `labels_with_ids/NAME.txt` belongs to `images/NAME.png` or `.jpg`. A row is a class, an identity
    and a box's centre, width and height, as shares of the picture's size.
    """

    METAINFO: ClassVar = {"classes": ("person",)}

    def __init__(self, data_root: str, **kwargs: Any) -> None:
        self.root = Path(data_root)
        super().__init__(**kwargs)

    def load_data_list(self) -> list[dict]:
        items: list[dict] = []
        for folder in sorted(require_data(self.root).rglob(_LABEL_FOLDER)):
            for labels in sorted(folder.rglob("[!.]*.txt")):
                image = _picture(folder.with_name(_IMAGE_FOLDER) / labels.relative_to(folder))
                boxes = _boxes(labels, image).tolist()
                instances = [dict(bbox=box, bbox_label=0, ignore_flag=0) for box in boxes]
                items.append(dict(img_id=len(items), img_path=str(image), instances=instances))
        if not items:
            raise InputError(f"{self.root}: no labels here; they lie in {_LABEL_FOLDER}/ folders")
        return items


def _picture(path: Path) -> Path:
    for suffix in (".png", ".jpg"):
        if path.with_suffix(suffix).is_file():
            return path.with_suffix(suffix)
    raise InputError(f"{path.with_suffix('.png')}: no such picture, though it has labels")


def _boxes(labels: Path, image: Path) -> np.ndarray:
    """(N, 4) x1, y1, x2, y2 in pixels, unclipped."""
    rows = [line.split() for line in read_text(labels).splitlines() if line.strip()]
    try:
        table = np.array(rows, float).reshape(len(rows), 6)
    except ValueError:
        raise InputError(f"{labels}: each row must hold six numbers") from None
    size = image_size(image)
    centres, sides = table[:, 2:4] * size, table[:, 4:6] * size
    return np.hstack([centres - sides / 2, centres + sides / 2])
