"""COCO's detection scores, from faster-coco-eval."""

import numpy as np
from faster_coco_eval import COCO, COCOeval_faster

from steadytrack.structures.box_table import BoxTable

_NAMES = {0: "mAP", 1: "AP50", 2: "AP75", 3: "AP_small", 4: "AP_medium", 5: "AP_large"}
_NAMES |= {8: "AR", 9: "AR_small", 10: "AR_medium", 11: "AR_large"}


def detection_scores(labels: BoxTable, detections: BoxTable) -> dict[str, float]:
    """AP and AR in per cent, with 100 boxes a frame; a size with no labels is left out.

    `frames` must tell the images of all sequences apart. Labels scoring 0 are ignore regions.
    """
    shared = dict(
        images=[{"id": frame} for frame in np.union1d(labels.frames, detections.frames).tolist()],
        categories=[{"id": number} for number in np.unique(labels.classes).tolist()],
    )
    truth = COCO(dict(shared, annotations=_annotations(labels, labels.scores == 0)))
    found = COCO(dict(shared, annotations=_annotations(detections, np.zeros(len(detections)))))
    evaluation = COCOeval_faster(truth, found, "bbox", print_function=lambda *_: None)
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    stats = evaluation.stats
    return {name: 100 * float(stats[at]) for at, name in _NAMES.items() if stats[at] >= 0}


def _annotations(table: BoxTable, ignored: np.ndarray) -> list[dict]:
    sizes = table.boxes[:, 2:] - table.boxes[:, :2]
    columns = dict(
        id=np.arange(1, len(table) + 1),
        image_id=table.frames,
        category_id=table.classes,
        bbox=np.hstack([table.boxes[:, :2], sizes]),
        area=sizes.prod(axis=1),
        score=table.scores,
        iscrowd=ignored.astype(int),
    )
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]
