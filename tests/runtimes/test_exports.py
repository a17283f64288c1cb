import json
import os
import shutil
from unittest import mock

import numpy as np
import onnx
import pytest
import torch
from mmdet.registry import MODELS
from mmengine.config import Config
from mmengine.hub import get_config
from mmengine.registry import init_default_scope
from support.blobs import SIZE, blob_frames
from support.commands import refusal, steadytrack
from support.detectors import as_frame, assert_same_detections
from support.jobs import small_config

from steadytrack.association.presets import load_preset, preset_text
from steadytrack.errors import InputError
from steadytrack.mm.inference import opening
from steadytrack.runtimes.exports import ExportedDetector
from steadytrack.runtimes.loading import open_model

# No multiple of 32, so it is padded.
FRAME = as_frame(np.ascontiguousarray(next(blob_frames(1))[0][:120, :180]), (360, 240))


def detect(detector, frame=FRAME):
    return detector.detect([frame], alone=False)[0]


@pytest.fixture(scope="module")
def exported(blob_checkpoint, tmp_path_factory):
    """Of a config whose tracker has a preset file."""
    folder = tmp_path_factory.mktemp("private-folder")
    (preset := folder / "tuned.json").write_text(preset_text(load_preset("crtrack", max_age=77)))
    config = small_config("demo_crtrack", folder, folder, size=SIZE)
    config.model.tracker.preset = str(preset)
    config.dump(folder / "config.py")
    model = "--model", folder / "config.py", "--checkpoint", blob_checkpoint
    steadytrack("export", *model, "--out", folder / "export")
    preset.unlink()
    return folder / "export"


def test_an_export_holds_no_local_path(exported, blob_checkpoint):
    places = "private-folder", str(blob_checkpoint.parent), "site-packages", "projects/steadytrack"
    for path in filter(os.path.isfile, exported.rglob("*")):
        assert not any(place.encode() in path.read_bytes() for place in places)
    assert open_model(exported / "detector.onnx", None).info.tracker["max_age"] == 77


def test_export_replaces_no_file_of_anybody_elses(exported, blob_checkpoint, tmp_path):
    (tmp_path / "model.json").write_text("mine")
    assert "not replaced" in refusal("export", "--checkpoint", blob_checkpoint, "--out", tmp_path)
    other = shutil.copy(blob_checkpoint, tmp_path / "other.pth")
    assert "another source" in refusal("export", "--checkpoint", other, "--out", exported)
    assert (tmp_path / "model.json").read_text() == "mine"
    assert "exported already" in refusal("export", "--model", exported, "--out", tmp_path / "a")


def test_a_damaged_export_is_named(exported, tmp_path):
    def cause():
        with pytest.raises(InputError) as refused:
            open_model(folder, None)
        return str(refused.value)

    folder = shutil.copytree(exported, tmp_path / "copy")
    network = onnx.load(folder / "detector.onnx")
    weights = max(network.graph.initializer, key=lambda tensor: len(tensor.raw_data))
    weights.raw_data = b"\xff" * len(weights.raw_data)
    onnx.save(network, folder / "detector.onnx")
    assert "not finite" in cause()
    os.truncate(folder / "detector.onnx", 1000)
    assert "detector.onnx: not a usable ONNX model" in cause()
    good = json.loads((folder / "model.json").read_text())
    changes = [
        ({"version": 2}, "upgrade"),
        ({"version": "1"}, "version is '1'"),
        ({"model": {}}, "not the description"),
        ({"model": good["model"] | {"input_size": 5}}, "not the description"),
        ({"pad_value": None}, "not the description"),
    ]
    for change, expected in changes:
        (folder / "model.json").write_text(json.dumps(good | change))
        assert expected in cause()


def test_the_cache_goes_by_content_and_mends_itself(blob_checkpoint, tmp_path, monkeypatch):
    monkeypatch.setenv("STEADYTRACK_CACHE", str(tmp_path / "cache"))
    path = tmp_path / "model.pth"
    shutil.copy(blob_checkpoint, path)
    first = detect(open_model(None, path))
    with mock.patch.object(opening, "open_in_mmdetection", side_effect=AssertionError):
        assert_same_detections(detect(open_model(None, blob_checkpoint)), first)

    (network,) = (tmp_path / "cache").rglob("detector.onnx")
    content = network.read_bytes()
    network.write_bytes(content[:200_000] + bytes(4000) + content[204_000:])
    assert_same_detections(detect(open_model(None, path)), first)
    assert network.read_bytes() == content

    saved, status = torch.load(path, weights_only=True), path.stat()
    for level in range(3):
        saved["state_dict"][f"detector.bbox_head.multi_level_conv_obj.{level}.bias"] -= 99
    torch.save(saved, path)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert len(detect(open_model(None, path)).boxes) == 0


def in_both_runtimes(model, weights, tmp_path, frame=FRAME):
    Config(dict(model=model, default_scope="mmdet")).dump(tmp_path / "config.py")
    torch.save(weights, tmp_path / "weights.pth")
    fast, plain = (
        open_model(tmp_path / "config.py", tmp_path / "weights.pth", runtime=runtime)
        for runtime in ("auto", "torch")
    )
    assert isinstance(fast, ExportedDetector)
    return detect(fast, frame), detect(plain, frame)


def test_both_runtimes_obey_class_agnostic_nms(blob_checkpoint, tmp_path):
    model = small_config("demo_supervised", tmp_path, tmp_path).model
    model.bbox_head.num_classes = 2
    model.test_cfg.nms.class_agnostic = True
    weights = torch.load(blob_checkpoint, weights_only=True)["state_dict"]
    # Neighbouring places then disagree about the class, but not about the box.
    torch.manual_seed(0)
    for name, value in weights.items():
        if "multi_level_conv_cls" in name:
            change = 0.1 * torch.randn_like(value)
            weights[name] = torch.cat([value + change, value - change])
    fast, plain = in_both_runtimes(model, weights, tmp_path)
    assert_same_detections(fast, plain, lowest_score=0.02)
    model.test_cfg.nms.class_agnostic = False
    assert len(in_both_runtimes(model, weights, tmp_path)[0].boxes) > len(fast.boxes)


def test_an_exported_rtmdet_gives_mmdetections_boxes(tmp_path):
    init_default_scope("mmdet")
    model = get_config("mmdet::rtmdet/rtmdet_tiny_8xb32-300e_coco.py").model
    model.backbone.update(widen_factor=0.125, init_cfg=None)
    model.neck.update(in_channels=[32, 64, 128], out_channels=16)
    model.bbox_head.update(in_channels=16, feat_channels=16, num_classes=3, exp_on_reg=True)
    model.test_cfg.update(nms_pre=200, max_per_img=40)
    torch.manual_seed(0)
    detector = MODELS.build(model)
    # Untrained statistics would make every place score alike.
    for part in detector.modules():
        part.momentum = 1.0
    noise = np.random.default_rng(0).integers(0, 255, FRAME.image.shape, np.uint8)
    batch = dict(inputs=[torch.from_numpy(noise).permute(2, 0, 1)], data_samples=None)
    detector.data_preprocessor.pad_size_divisor = 32
    detector(detector.data_preprocessor(batch)["inputs"])
    frame = as_frame(noise, FRAME.source_size)
    fast, plain = in_both_runtimes(model, detector.state_dict(), tmp_path, frame)
    assert len(fast.boxes) == 40 and len(set(fast.labels)) > 1 and fast.boxes.max() <= 360
    assert_same_detections(fast, plain, lowest_score=plain.scores[-3], pixels=0.1)
