"""RT-DETR, D-FINE and DEIM: they take `orig_target_sizes`, and give `labels`, `boxes`, `scores`."""

from dataclasses import replace

import numpy as np

from steadytrack.runtimes.onnx_files.form import Form, without_duplicates
from steadytrack.runtimes.onnx_files.preparation import Preparation
from steadytrack.runtimes.pixels import IMAGENET_MEAN, IMAGENET_STD
from steadytrack.structures.detections import Detections

_SIZES = "orig_target_sizes"
_TRANSFORMER_PATCH = (3, 16, 16)


class DETR(Form):
    def recognises(self) -> bool:
        has_outputs = self.graph.outputs.keys() >= {"labels", "boxes", "scores"}
        return has_outputs and _SIZES in self.graph.inputs

    def preparation(self) -> Preparation:
        usual = Preparation(rgb=True, std=(255.0,) * 3, stretch=True)
        # The larger DEIMv2 models have a vision transformer, which takes normalised pixels.
        if any(kernel.shape[1:] == _TRANSFORMER_PATCH for kernel in self.graph.kernels()):
            return replace(usual, mean=IMAGENET_MEAN, std=IMAGENET_STD)
        return usual

    def class_count(self) -> int | None:
        return self.graph.scores_behind("labels")

    def other_inputs(self, size: tuple[int, int]) -> dict[str, np.ndarray]:
        return {_SIZES: np.array([size])}

    def decode(self, outputs: dict[str, np.ndarray], size: tuple[int, int]) -> Detections:
        found = Detections(outputs["boxes"], outputs["scores"], outputs["labels"])
        # Small models often find an object twice, and the second box would start a track.
        return without_duplicates(found.select(np.isin(found.labels, self.wanted)))
