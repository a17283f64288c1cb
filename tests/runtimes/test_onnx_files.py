import json
import sys
from unittest import mock

import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.detectors import as_frame, write_constant_network

from steadytrack.association.matching import match_boxes
from steadytrack.errors import InputError
from steadytrack.formats.sequences import MOTSequence
from steadytrack.media.images import read_resized
from steadytrack.runtimes.loading import open_model, tracked_classes
from steadytrack.runtimes.onnx_files import forms
from steadytrack.runtimes.onnx_files.preparation import Preparation
from steadytrack.runtimes.pixels import IMAGENET_MEAN, IMAGENET_STD

# The network sees it at 64×32, halved from its source.
COLOUR = np.array([10, 20, 30])
FRAME = as_frame(np.full((32, 64, 3), COLOUR, np.uint8), (128, 64))
RGB = COLOUR[::-1]
NORMALISED = (RGB - IMAGENET_MEAN) / IMAGENET_STD
ULTRALYTICS = dict(task="detect", stride="32", imgsz="[64, 64]", names="{0: 'cow', 1: 'goat'}")
SIZES = {"orig_target_sizes": (onnx.TensorProto.INT64, (1, 2))}
RAW_GAIN = np.full((1, 12, 1, 1), 0.001)


def floats(*rows):
    return np.array(rows, np.float32)


def yolox_rows(row, classes=2):
    """The places of a 64×64 input, of which the second row's third holds `row`."""
    rows = np.zeros((84, 5 + classes), np.float32)
    rows[10, : len(row)] = row
    return {"output": rows}


def run(path, classes=None):
    """The detections in FRAME, the detector, and the middle pixel of its input's top half."""
    detector = open_model(path, None, classes)
    with mock.patch.object(detector.session, "run", wraps=detector.session.run) as network:
        (found,) = detector.detect([FRAME], alone=False)
    return found, detector, network.call_args[0][1]["images"][0, :, 24, 32]


UNDECODED = yolox_rows([0.5, 1, np.log(3), np.log(2), 0.9, 0.1, 1])
DETS = dict(dets=floats([8, 8, 32, 24, 0.9], [0, 0, 0, 0, 0]), labels=np.array([1, -1]))
CASES = {
    "Megvii": (UNDECODED, dict(kernel=RAW_GAIN), COLOUR),
    "Megvii, decoded": (
        yolox_rows([20, 16, 24, 16, 0.9, 0.1, 1]),
        dict(kernel=RAW_GAIN, operations=["Exp"]),
        COLOUR,
    ),
    "ByteTrack": (UNDECODED, dict(kernel=60 * RAW_GAIN), NORMALISED),
    "MMDeploy's RTMDet": (DETS, dict(operations=["HardSigmoid"]), NORMALISED[::-1]),
    "MMDeploy's YOLOX": (DETS, dict(kernel=RAW_GAIN), COLOUR),
    "MMDeploy's others, in batches": (DETS, dict(batch=2), NORMALISED),
    "DETR": (
        dict(labels=np.array([1]), boxes=floats([8, 16, 32, 48]), scores=floats(0.9)),
        dict(more_inputs=SIZES),
        RGB / 255,
    ),
    "Ultralytics": (
        dict(output0=floats([20, 32, 24, 16, 0.1, 0.9], [21, 32, 24, 16, 0.1, 0.8]).T),
        dict(metadata=ULTRALYTICS),
        RGB / 255,
    ),
    "Ultralytics, with no metadata": (
        dict(output0=floats([20, 32, 24, 16, 0.1, 0.9], *[[0] * 6] * 83).T),
        {},
        RGB / 255,
    ),
    "Ultralytics, end to end": (
        dict(output0=floats([8, 24, 32, 40, 0.9, 1], [0] * 6)),
        dict(metadata=ULTRALYTICS, operations=["TopK"]),
        RGB / 255,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_each_form_is_given_its_pixels_and_its_box_comes_back(tmp_path, case):
    outputs, options, pixel = CASES[case]
    found, _, given_pixel = run(write_constant_network(tmp_path / "a.onnx", outputs, **options))
    np.testing.assert_allclose(found.boxes, [[16, 16, 64, 48]], atol=1e-4)
    np.testing.assert_allclose(found.scores, [0.9], atol=1e-6)
    np.testing.assert_allclose(given_pixel, pixel, atol=1e-4)
    assert found.labels.tolist() == [1]


def test_classes_come_from_the_file_or_from_the_user(tmp_path):
    outputs, options, _ = CASES["Ultralytics"]
    named = write_constant_network(tmp_path / "named.onnx", outputs, **options)
    assert tracked_classes(run(named)[1].info, None) == ("cow", "goat")
    assert run(named, "cow")[0].scores.tolist() == [pytest.approx(0.1)]
    with pytest.raises(InputError, match="no class 'person': cow, goat"):
        run(named, "person")
    nameless = write_constant_network(tmp_path / "nameless.onnx", UNDECODED, kernel=RAW_GAIN)
    assert run(nameless)[1].info.classes == ("class1", "class2")
    assert run(nameless, ["ewe", "ram"])[1].info.classes == ("ewe", "ram")
    assert run(nameless, "class2")[0].labels.tolist() == [1]


def test_an_unknown_form_shows_its_shapes_and_can_be_described(tmp_path):
    outputs = dict(where=floats([20 / 64, 0.5, 24 / 64, 0.5]), what=floats([-9, 2.1972246]))
    path = write_constant_network(tmp_path / "odd.onnx", outputs)
    with pytest.raises(InputError, match=r"gives where \(1, 1, 4\), what .* in odd\.onnx\.json"):
        run(path)
    description = dict(boxes="where", scores="what", centres=True, relative=True, logits=True)
    description |= dict(stretch=True, rgb=True, mean=[1, 2, 3], std=[2, 2, 2], classes=["a", "é"])
    text = json.dumps(description, ensure_ascii=False)
    (tmp_path / "odd.onnx.json").write_text(text, "utf-16")
    found, detector, pixel = run(path)
    np.testing.assert_allclose([*found.boxes[0], *found.scores], [16, 16, 64, 48, 0.9], atol=1e-4)
    assert detector.info.classes[found.labels[0]] == "é" and pixel.tolist() == [14.5, 9, 3.5]


@pytest.mark.parametrize(
    ("description", "cause"),
    [
        ("[1", "not a JSON object"),
        ('{"colour": 1}', "unknown key 'colour'"),
        ('{"std": [1, 0, 1]}', "three numbers above 0"),
        ('{"mean": [1, NaN, 1]}', "mean must be three numbers"),
        ('{"size": [96.0, 96]}', "takes 64×64 only"),
        ('{"version": 2}', "upgrade"),
        ('{"form": "ssd"}', "the forms are described, detr"),
        ('{"form": "yolox"}', "does not work in the form yolox"),
        ('{"boxes": "absent", "scores": "dets"}', "does not work in the form described"),
    ],
)
def test_a_bad_description_is_named(tmp_path, description, cause):
    (tmp_path / "a.onnx.json").write_text(description)
    with pytest.raises(InputError, match=cause):
        run(write_constant_network(tmp_path / "a.onnx", DETS))


def test_mmdeploys_own_account_of_its_input_is_obeyed(tmp_path):
    steps = [
        dict(type="Resize", size=[64, 64], keep_ratio=False),
        dict(type="Normalize", mean=[0, 0, 0], std=[10, 10, 10], to_rgb=True),
    ]
    pipeline = dict(pipeline=dict(tasks=[dict(transforms=steps)]))
    (tmp_path / "pipeline.json").write_text(json.dumps(pipeline))
    found, _, pixel = run(write_constant_network(tmp_path / "end2end.onnx", DETS))
    assert pixel.tolist() == [3, 2, 1] and found.boxes.tolist() == [[16, 8, 64, 24]]


def test_files_that_cannot_be_used(tmp_path):
    whole = write_constant_network(tmp_path / "whole.onnx", DETS)
    (tmp_path / "cut.onnx").write_bytes(whole.read_bytes()[:200])
    write_constant_network(tmp_path / "nan.onnx", DETS, kernel=np.nan * RAW_GAIN)
    write_constant_network(tmp_path / "yolov6.onnx", UNDECODED)
    causes = dict(absent="no such file", cut="truncated", nan="not finite", yolov6="not a detector")
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            run(tmp_path / f"{name}.onnx")
    turned = dict(metadata=ULTRALYTICS | {"task": "obb"})
    with pytest.raises(InputError, match="not for upright boxes"):
        run(write_constant_network(tmp_path / "obb.onnx", UNDECODED, **turned))
    with pytest.raises(InputError, match="takes no checkpoint"):
        open_model(whole, "model.pth")


def test_a_new_form_is_one_new_file(tmp_path, monkeypatch):
    (tmp_path / "corners.py").write_text(
        "from steadytrack.runtimes.onnx_files.forms.mmdeploy import *\n"
        "class Corners(Form):\n"
        "    def recognises(self): return 'corners' in self.graph.outputs\n"
        "    def preparation(self): return Preparation()\n"
        "    def decode(self, outputs, size):\n"
        "        return Detections(outputs['corners'], np.ones(1), np.zeros(1))\n"
    )
    monkeypatch.setattr(forms, "__path__", [*forms.__path__, str(tmp_path)])
    path = write_constant_network(tmp_path / "a.onnx", dict(corners=floats([8, 8, 32, 24])))
    assert run(path)[0].boxes.tolist() == [[16, 16, 64, 48]]
    del sys.modules[f"{forms.__name__}.corners"]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(8, 200), st.integers(8, 200), st.booleans(), st.booleans(), st.booleans())
def test_an_image_lies_where_its_scale_and_shift_say(width, height, is_fixed, stretch, centre):
    preparation = Preparation((96, 64), is_fixed, stretch=stretch, centre=centre)
    pixels, scale, shift = preparation.pixels(np.zeros((height, width, 3), np.uint8))
    rows, columns = np.nonzero(pixels[0, 0] == 0)
    covered = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
    np.testing.assert_allclose(np.array([0, 0, width, height]) * scale + shift, covered)
    assert pixels.shape[2] % 32 == pixels.shape[3] % 32 == 0


@pytest.mark.parametrize("name", ["yolox_nano_coco", "rtmdet_nano_person", "deimv2_atto_coco"])
def test_real_detectors_find_people_with_no_flag(reference_data, name):
    detector = open_model(reference_data / "test-models" / f"{name}.onnx", None)
    street = MOTSequence(reference_data / "MOT15" / "train" / "TUD-Stadtmitte")
    image, size = read_resized(street.root / "img1" / "000001.jpg", detector.info.input_size)
    (found,) = detector.detect([as_frame(image, size)], alone=True)
    sure = found.boxes[found.scores > 0.4]
    matched, _ = match_boxes(sure, street.labels_at(range(1)).boxes, 0.5)
    assert tracked_classes(detector.info, None) == ("person",) and not found.labels.any()
    assert len(matched) >= max(4, len(sure) - 2)
