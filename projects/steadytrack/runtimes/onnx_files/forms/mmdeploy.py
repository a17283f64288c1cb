"""MMDeploy's detectors, such as RTMDet: `dets` (1, N, 5) and `labels` (1, N), after NMS."""

import json
from pathlib import Path

import numpy as np

from steadytrack.errors import InputError
from steadytrack.runtimes.classes import COCO_CLASSES
from steadytrack.runtimes.onnx_files.form import Form
from steadytrack.runtimes.onnx_files.preparation import Preparation
from steadytrack.runtimes.pixels import IMAGENET_MEAN, IMAGENET_STD, takes_raw_pixels
from steadytrack.structures.detections import Detections
from steadytrack.system.text import read_text

# COCO's classes as they are, with a background class, and for each of nine anchors.
_COCO_SCORE_COUNTS = (80, 81, 720)


class MMDeploy(Form):
    def recognises(self) -> bool:
        boxes, labels = (self.graph.outputs.get(name, ()) for name in ("dets", "labels"))
        return len(boxes) == 3 and boxes[2] in (5, None) and len(labels) == 2

    def preparation(self) -> Preparation:
        pipeline = self.graph.path.with_name("pipeline.json")
        if pipeline.is_file():
            return _stated_preparation(pipeline)
        # The file does not say, so go by the habits of MMDetection's own configs.
        if any(map(takes_raw_pixels, self.graph.kernels()[:1])):  # YOLOX
            return Preparation()
        if "HardSigmoid" in self.graph.operations:  # RTMDet
            return Preparation(mean=IMAGENET_MEAN[::-1], std=IMAGENET_STD[::-1])
        return Preparation((1333, 800), rgb=True, mean=IMAGENET_MEAN, std=IMAGENET_STD)

    def class_count(self) -> int | None:
        count = self.graph.scores_behind("labels")
        return len(COCO_CLASSES) if count in _COCO_SCORE_COUNTS else count

    def decode(self, outputs: dict[str, np.ndarray], size: tuple[int, int]) -> Detections:
        return Detections(outputs["dets"][:, :4], outputs["dets"][:, 4], outputs["labels"])


def _stated_preparation(path: Path) -> Preparation:
    """From the file that MMDeploy's `--dump-info` writes."""
    text = read_text(path)
    try:
        transforms = json.loads(text)["pipeline"]["tasks"][0]["transforms"]
        steps = {step["type"]: step for step in transforms}
        resize, normalise = steps["Resize"], steps["Normalize"]
        width, height = np.broadcast_to(resize["size"], 2).tolist()
        mean, std = (tuple(map(float, normalise[key])) for key in ("mean", "std"))
        stretch = not resize.get("keep_ratio")
        return Preparation(
            (width, height), rgb=normalise["to_rgb"], mean=mean, std=std, stretch=stretch
        )
    except (ValueError, LookupError, TypeError):
        raise InputError(
            f"{path}: no Resize and Normalize steps can be read from it; move it away, and "
            "describe the model as docs/models.md shows"
        ) from None
