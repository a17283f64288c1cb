"""CrowdHuman's `.odgt` annotations, read as they are."""

import json
from pathlib import Path
from typing import ClassVar

from mmdet.datasets import BaseDetDataset
from mmdet.registry import DATASETS

from steadytrack.errors import InputError
from steadytrack.mm.datasets.public_sets import require_data
from steadytrack.system.text import read_text


@DATASETS.register_module()
class CrowdHumanOdgtDataset(BaseDetDataset):
    """Full-body boxes, unclipped; masks and boxes marked `ignore` become ignore regions.

    Unlike MMDetection's `CrowdHumanDataset`, it opens no image and writes no file beside the data.
    """

    METAINFO: ClassVar = {"classes": ("person",)}

    def load_data_list(self) -> list[dict]:
        items = []
        lines = read_text(require_data(Path(self.ann_file))).splitlines()
        images = require_data(Path(self.data_prefix["img_path"]))
        for number, line in enumerate(lines, start=1):
            if not line.strip():
                continue
            try:
                record = json.loads(line)
                image = images / f"{record['ID']}.jpg"
                instances = [_instance(box) for box in record["gtboxes"]]
            except (KeyError, TypeError, ValueError) as error:
                raise InputError(
                    f"{self.ann_file}, line {number}: not a CrowdHuman record ({error!r})"
                ) from None
            items.append(dict(img_id=number, img_path=str(image), instances=instances))
        if not items:
            raise InputError(f"{self.ann_file}: this file is empty")
        # The pictures come in four archives, and training would meet a missing one much later.
        present = {str(path) for path in images.iterdir()}
        if absent := [item["img_path"] for item in items if item["img_path"] not in present]:
            raise InputError(
                f"{absent[0]}: no such picture ({len(absent)} are missing); unpack all of "
                f"CrowdHuman's training and validation archives into {images}"
            )
        return items


def _instance(box: dict) -> dict:
    left, top, width, height = map(float, box["fbox"])
    ignored = box["tag"] != "person" or box.get("extra", {}).get("ignore", 0)
    return dict(
        bbox=[left, top, left + width, top + height], bbox_label=0, ignore_flag=int(bool(ignored))
    )
