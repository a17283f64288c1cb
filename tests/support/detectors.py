"""Small ONNX files in other people's forms, and comparisons of detections."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from steadytrack.structures.frames import Frame


def as_frame(image, source_size=None):
    return Frame(image, 0, 0.0, source_size or image.shape[1::-1])


def assert_same_detections(found, expected, lowest_score=0.0, pixels=0.02):
    """In any order. A box may be absent from one side if it scores under `lowest_score`."""
    for one, other in ((found, expected), (expected, found)):
        one = one.select(one.scores > lowest_score)
        assert len(one.boxes) > 0
        is_same = np.abs(one.boxes[:, None] - other.boxes).max(axis=2) < pixels
        is_same &= np.abs(one.scores[:, None] - other.scores) < 1e-3
        assert (is_same & (one.labels[:, None] == other.labels)).any(axis=1).all()


def write_constant_network(path, outputs, size=(64, 64), batch=1, kernel=None, **options):
    """An ONNX file that gives `outputs` for any image, and has a first layer of `kernel`.

    Options: `metadata`; `operations`, the names of further ones that it holds; `more_inputs`.
    """
    weights = {f"{name}_value": np.repeat([value], batch, 0) for name, value in outputs.items()}
    weights["kernel"] = np.ones((1, 3, 1, 1), "f") if kernel is None else kernel.astype("f")
    weights["copies"] = np.array([1, weights["kernel"].shape[1] // 3, 1, 1])
    weights["one"] = np.array([1])
    nodes = [
        helper.make_node("Tile", ["images", "copies"], ["stacked"]),
        helper.make_node("Conv", ["stacked", "kernel"], ["features"]),
        *(helper.make_node("Identity", [f"{name}_value"], [name]) for name in outputs),
    ]
    for operation in options.get("operations", ()):
        ends = (
            (["features", "one"], ["top", "at"]) if operation == "TopK" else (["features"], ["y"])
        )
        nodes.append(helper.make_node(operation, *ends))
    inputs = {"images": (onnx.TensorProto.FLOAT, (batch, 3, size[1], size[0]))}
    inputs |= options.get("more_inputs", {})
    values = [weights[f"{name}_value"] for name in outputs]
    graph = helper.make_graph(
        nodes,
        "constant",
        [helper.make_tensor_value_info(name, *kind) for name, kind in inputs.items()],
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(v.dtype), v.shape)
            for name, v in zip(outputs, values, strict=True)
        ],
        [numpy_helper.from_array(value, name) for name, value in weights.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, options.get("metadata", {}))
    onnx.save(model, path)
    return path


def write_mean_colour_model(path, shape="N,3,16,8", output="N,3"):
    """Its features are the crop's mean in each channel."""
    text = f"""<ir_version: 8, opset_import: ["" : 13]>
    reid (float[{shape}] crops) => (float[{output}] features) {{
        features = ReduceMean <axes = [2, 3], keepdims = 0> (crops)
    }}"""
    onnx.save(onnx.parser.parse_model(text), path)
    return path
