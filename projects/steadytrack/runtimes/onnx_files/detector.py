"""An ONNX file of any known form as a `Detector`."""

import logging
import pkgutil
from dataclasses import fields, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from onnxruntime import InferenceSession

from steadytrack.errors import InputError
from steadytrack.runtimes.classes import ClassChoice, assumed_classes, tracked_classes
from steadytrack.runtimes.onnx_detector import OnnxDetector
from steadytrack.runtimes.onnx_files import forms
from steadytrack.runtimes.onnx_files.description import description_path, read_description
from steadytrack.runtimes.onnx_files.form import LOWEST_SCORE, Form
from steadytrack.runtimes.onnx_files.graph import Graph
from steadytrack.runtimes.onnx_files.preparation import Preparation
from steadytrack.structures.detections import Detections
from steadytrack.structures.model_info import ModelInfo

_TYPES = {"float": np.float32, "float16": np.float16, "int64": np.int64, "int32": np.int32}

_log = logging.getLogger(__name__)


class OnnxFileDetector(OnnxDetector):
    """It reports the classes that `classes` chooses, and no others."""

    def __init__(self, path: Path, classes: ClassChoice, device: str | None) -> None:
        graph, described = Graph(path), read_description(path)
        self._image_input = _image_input(graph)
        name, self._form = _form_of(graph, described)
        super().__init__(path, device)
        # A batch of a fixed size is filled with copies.
        self._copies = graph.inputs[self._image_input][0] or 1
        try:
            self._types = {
                one.name: _TYPES[one.type.removeprefix("tensor(").removesuffix(")")]
                for one in self.session.get_inputs()
            }
            self._preparation = self._prepare(graph, described)
            self.info = self._describe(graph, described, classes)
            self.find(self.session, np.zeros((*self._preparation.size[::-1], 3), np.uint8))
        except InputError:
            raise
        except Exception as error:
            cause = (str(error).strip().splitlines() or [""])[0]
            raise _unknown_form(graph, f"does not work in the form {name} ({cause})") from None
        _log.info("Loaded %s in the form %s: %s", path, name, self._preparation)

    def find(self, session: InferenceSession, image: np.ndarray) -> Detections:
        pixels, scale, shift = self._preparation.pixels(image)
        size = pixels.shape[3], pixels.shape[2]
        inputs = {self._image_input: pixels, **self._form.other_inputs(size)}
        for name, values in inputs.items():
            values = values.astype(self._types[name], copy=False)
            inputs[name] = values if self._copies == 1 else values.repeat(self._copies, axis=0)
        names = list(self._form.graph.outputs)
        outputs = {
            name: batch[0].astype(np.float32, copy=False)
            for name, batch in zip(names, session.run(names, inputs), strict=True)
        }
        found = self._form.decode(outputs, size)
        found = found.select(
            (found.scores >= LOWEST_SCORE) & np.isin(found.labels, self._form.wanted)
        )
        return found._replace(boxes=(found.boxes - shift) / scale)

    def _prepare(self, graph: Graph, described: dict[str, Any]) -> Preparation:
        stated = {f.name: described[f.name] for f in fields(Preparation) if f.name in described}
        preparation = replace(self._form.preparation(), **stated)
        height, width = graph.inputs[self._image_input][2:]
        if not (height and width):
            return replace(preparation, is_fixed=preparation.stretch)
        if described.get("size", (width, height)) != (width, height):
            raise InputError(f"{graph.path} takes {width}×{height} only, not the size described")
        return replace(preparation, size=(width, height))

    def _describe(self, graph: Graph, described: dict[str, Any], classes: ClassChoice) -> ModelInfo:
        names = described.get("classes") or graph.class_names()
        info = ModelInfo(
            self._preparation.frame_bounds,
            names or assumed_classes(self._form.class_count(), classes),
            has_fixed_size=self._preparation.is_fixed,
        )
        wanted = set(tracked_classes(info, classes))
        self._form.wanted = np.flatnonzero([name in wanted for name in info.classes])
        return info


def _image_input(graph: Graph) -> str:
    for name, shape in graph.inputs.items():
        if len(shape) == 4 and shape[1] in (3, None) and shape[3] != 3:
            return name
    raise InputError(
        f"{graph.path} takes no image of (N, 3, H, W): {graph}. Run it in a Python function, and "
        "give that to VideoTracker"
    )


def _form_of(graph: Graph, described: dict[str, Any]) -> tuple[str, Form]:
    for module in pkgutil.iter_modules(forms.__path__):
        import_module(f"{forms.__name__}.{module.name}")
    known = {
        kind.__module__.rpartition(".")[2]: kind(graph, described) for kind in Form.__subclasses__()
    }
    # Outputs that the user has named count for more than any likeness to a known form.
    chosen = described.get("form") or ("described" if "boxes" in described else None)
    if chosen is not None and chosen not in known:
        raise InputError(
            f"{description_path(graph.path)}: the forms are {', '.join(sorted(known))}"
        )
    for name, form in known.items():
        if name == chosen or (chosen is None and form.recognises()):
            return name, form
    raise _unknown_form(graph, "is not a detector in a form that steadytrack knows")


def _unknown_form(graph: Graph, problem: str) -> InputError:
    return InputError(
        f"{graph.path} {problem}: {graph}. Describe it in {description_path(graph.path).name}, as "
        'in {"boxes": "OUTPUT", "scores": "OUTPUT", "rgb": true, "std": [255, 255, 255]} (see '
        "docs/models.md), or run it in a Python function and give that to VideoTracker"
    )
