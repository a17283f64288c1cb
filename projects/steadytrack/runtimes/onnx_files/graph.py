"""What an ONNX file tells about itself."""

import ast
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from steadytrack.errors import InputError
from steadytrack.runtimes.sessions import DamagedModel

# A dimension is None where the file leaves it free.
Shape = tuple[int | None, ...]

_LAYERS = ("Conv", "Gemm", "MatMul")
_NAME_KEYS = ("names", "class_names", "classes")


class Graph:
    """A network's inputs, outputs, metadata and layers. One with NaN for a weight is refused."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.is_file():
            raise DamagedModel(f"{path}: no such file")
        try:
            model = onnx.load(path, format="protobuf")
        except Exception:
            raise DamagedModel(f"{path}: truncated, or not an ONNX model") from None
        graph = model.graph
        self._weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
        for name, values in self._weights.items():
            if values.dtype.kind == "f" and np.isnan(values).any():
                raise InputError(f"{path} is of no use: its weights are not finite in {name}")
        self._nodes = list(graph.node)
        self.inputs = {
            one.name: _shape(one) for one in graph.input if one.name not in self._weights
        }
        self.outputs = {one.name: _shape(one) for one in graph.output}
        self.metadata = {entry.key: entry.value for entry in model.metadata_props}
        self.operations = {node.op_type for node in self._nodes}

    def __str__(self) -> str:
        def listed(shapes: dict[str, Shape]) -> str:
            return ", ".join(
                f"{name} {shape}".replace("None", "?") for name, shape in shapes.items()
            )

        return f"it takes {listed(self.inputs)} and gives {listed(self.outputs)}"

    def kernels(self) -> list[np.ndarray]:
        """Each convolution's (outputs, inputs, height, width) weights, first to last."""
        names = (node.input[1] for node in self._nodes if node.op_type == "Conv")
        return [self._weights[name] for name in names if name in self._weights]

    def class_names(self) -> tuple[str, ...]:
        """Those in the metadata, as a list or by label. Empty if there are none."""
        text = next((self.metadata[key] for key in _NAME_KEYS if key in self.metadata), "[]")
        try:
            names = ast.literal_eval(text)
            if isinstance(names, dict):
                by_label = {int(label): name for label, name in names.items()}
                names = [by_label[label] for label in range(len(by_label))]
        except (ValueError, SyntaxError, KeyError, TypeError):
            return ()
        return tuple(map(str, names)) if isinstance(names, list | tuple) else ()

    def scores_behind(self, output: str) -> int | None:
        """How many scores the last layers give at each place, on the way to `output`."""
        makers = {name: node for node in self._nodes for name in node.output}
        widths, seen, waiting = [], set(), [(output, False)]
        while waiting:
            name, is_score = step = waiting.pop()
            node = makers.get(name)
            if node is None or step in seen or node.op_type == "Shape":
                continue
            seen.add(step)
            if node.op_type not in _LAYERS:
                is_score = is_score or node.op_type in ("Sigmoid", "Softmax")
                waiting += [(source, is_score) for source in node.input]
            elif is_score:
                weights = self._weights.get(node.input[1])
                if weights is None:
                    return None
                is_transposed = any(a.name == "transB" and a.i for a in node.attribute)
                widths.append(weights.shape[0 if node.op_type == "Conv" or is_transposed else -1])
        return max(widths, default=None)


def _shape(value: onnx.ValueInfoProto) -> Shape:
    dimensions = value.type.tensor_type.shape.dim
    return tuple(one.dim_value if one.dim_value > 0 else None for one in dimensions)
