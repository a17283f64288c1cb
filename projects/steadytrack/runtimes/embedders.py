"""Appearance models that take crops."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime

from steadytrack.errors import InputError
from steadytrack.media.crops import StripeCrops
from steadytrack.runtimes.pixels import IMAGENET_MEAN, IMAGENET_STD
from steadytrack.runtimes.sessions import open_session

_USUAL_HEIGHT, _USUAL_WIDTH = 256, 128
_INPUT_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}
_BATCH = 8  # crops; bounds the memory that a crowd takes


@dataclass(frozen=True)
class CropEmbedder:
    """An `Embedder` made of a network, from (N, 3, height, width) float32 to (N, D) features."""

    network: Callable[[np.ndarray], np.ndarray]
    crops: StripeCrops

    def embed(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        features = self.network(self.crops.network_input(self.crops.cut(image, boxes)))
        return features.reshape(len(boxes), self.crops.stripes, -1)


def open_embedder(path: str | Path, device: str | None = None, stripes: int = 1) -> CropEmbedder:
    """A re-identification model in an ONNX file, such as OSNet. It is given normalised RGB.

    Args:
        stripes: the horizontal stripes of a box that are embedded apart, for the split cosine.
    """
    session = open_session(path, device)
    inputs, outputs = session.get_inputs(), session.get_outputs()
    shape = inputs[0].shape
    takes_pictures = len(shape) == 4 and shape[1] == 3 and inputs[0].type in _INPUT_TYPES
    gives_vectors = len(outputs[0].shape) == 2 or outputs[0].shape[2:] == [1, 1]
    if len(inputs) > 1 or not (takes_pictures and gives_vectors):
        raise InputError(
            f"{path} is no re-identification model, from (N, 3, height, width) to (N, D): it takes "
            f"{[entry.shape for entry in inputs]} and gives {[entry.shape for entry in outputs]}"
        )
    height = shape[2] if isinstance(shape[2], int) else _USUAL_HEIGHT // stripes
    width = shape[3] if isinstance(shape[3], int) else _USUAL_WIDTH
    crops = StripeCrops(stripes, (width, height), IMAGENET_MEAN, IMAGENET_STD, to_rgb=True)
    return CropEmbedder(partial(_run, session), crops)


def _run(session: onnxruntime.InferenceSession, crops: np.ndarray) -> np.ndarray:
    entry = session.get_inputs()[0]
    is_fixed = isinstance(entry.shape[0], int)
    batch_size = entry.shape[0] if is_fixed else _BATCH
    features = []
    for start in range(0, len(crops), batch_size):
        batch = crops[start : start + batch_size].astype(_INPUT_TYPES[entry.type], copy=False)
        filled = np.resize(batch, (batch_size, *batch.shape[1:])) if is_fixed else batch
        features.append(session.run(None, {entry.name: filled})[0][: len(batch)])
    return np.concatenate(features).astype(np.float32, copy=False)
