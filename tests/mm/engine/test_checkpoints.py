import copy
import datetime
import pickletools
import re
import zipfile

import numpy as np
import pytest
import torch
from mmdet.registry import MODELS
from mmengine.logging import HistoryBuffer
from mmengine.registry import init_default_scope
from support.blobs import write_video
from support.commands import refusal, steadytrack
from support.jobs import run_job, small_config

from steadytrack.errors import InputError
from steadytrack.mm.engine.checkpoints import read_checkpoint
from steadytrack.mm.engine.weights import fit_weights


def detector_weights(checkpoint):
    weights = read_checkpoint(checkpoint)["state_dict"]
    return {k.removeprefix("detector."): v for k, v in weights.items() if k.startswith("detector.")}


@pytest.fixture
def clip(tmp_path):
    write_video(tmp_path / "clip.mp4", 8)
    return tmp_path / "clip.mp4"


def test_every_layout_gives_the_same_tracks(blob_checkpoint, clip, tmp_path, capsys):
    plain = detector_weights(blob_checkpoint)
    layouts = {
        "plain": plain,
        "detector": {f"module.detector.{key}": value for key, value in plain.items()},
        "teacher": {f"teacher.{key}": value for key, value in plain.items()}
        | {f"student.{key}": 0 * value for key, value in plain.items()},
    }
    tracks = set()
    for name, weights in layouts.items():
        torch.save(weights, path := tmp_path / f"{name}.pth")
        model = "--model", "demo_supervised", "--checkpoint", path, "--size", "192x128"
        steadytrack("track", clip, "--out", tmp_path / name, *model, "--runtime", "torch")
        assert f"the {name} weights" in capsys.readouterr().err
        tracks.add((tmp_path / name / "clip.txt").read_text())
    assert len(tracks) == 1 and len(tracks.pop().splitlines()) > 8


def test_bad_checkpoints_are_named(blob_checkpoint, clip, tmp_path):
    def cause(name, *model):
        return refusal(
            "track", clip, "--out", tmp_path / "o", "--checkpoint", tmp_path / name, *model
        )

    (tmp_path / "cut.pth").write_bytes(blob_checkpoint.read_bytes()[:50_000])
    torch.save(
        {"state_dict": {"a": torch.ones(1)}, "day": datetime.date.min}, tmp_path / "date.pth"
    )
    torch.save({"fc.weight": torch.ones(1)}, tmp_path / "other.pth")
    torch.save(detector_weights(blob_checkpoint), tmp_path / "tiny.pth")
    assert "no such checkpoint" in cause("absent.pth")
    assert "truncated" in cause("cut.pth")
    assert "pickles datetime.date" in cause("date.pth")
    assert "--model" in cause("other.pth")
    assert "no weights for detector.backbone" in cause("other.pth", "--model", "yolox-nano")
    assert "is (8, 12, 3, 3), where (32, 12, 3, 3)" in cause("tiny.pth", "--model", "yolox-s")
    assert "no weights for reid" in cause("tiny.pth", "--model", "demo_crtrack")
    assert "needs a checkpoint" in refusal("test", "demo_crtrack", "--work-dir", tmp_path)


@pytest.mark.parametrize(
    "change",
    [
        {"type": "os.getcwd"},
        {"type": "mmdet.Detectron2Wrapper"},
        {"_scope_": "os"},
        {"init_cfg": {"type": "BN", "checkpoint": "x.pth"}},
        {"preset": "/somewhere/else.json"},
        {"nested": [({"type": "builtins.print"},)]},
    ],
)
def test_a_carried_config_names_listed_types_only(blob_checkpoint, clip, tmp_path, change):
    checkpoint = torch.load(blob_checkpoint, weights_only=True)
    checkpoint["meta"]["steadytrack"]["model"]["tracker"].update(change)
    torch.save(checkpoint, tmp_path / "changed.pth")
    message = refusal(
        "track", clip, "--out", tmp_path / "out", "--checkpoint", tmp_path / "changed.pth"
    )
    assert "may not ask for" in message


def test_ours_hold_plain_data_only(blob_checkpoint):
    with zipfile.ZipFile(blob_checkpoint) as archive:
        pickled = archive.read(next(name for name in archive.namelist() if "data.pkl" in name))
    named = [name for code, name, _ in pickletools.genops(pickled) if code.name == "GLOBAL"]
    assert {re.split(r"[ .]", name)[0] for name in named} == {"torch", "collections"}


def test_mmengines_own_checkpoints_open_but_run_nothing(tmp_path):
    history = {"log_scalars": {"loss": HistoryBuffer([1.0], [1])}, "best": np.float64(3)}
    content = dict(state_dict={"a": torch.ones(1)}, message_hub=history, meta={"config": "1 / 0"})
    torch.save(content, tmp_path / "theirs.pth")
    checkpoint = read_checkpoint(tmp_path / "theirs.pth")
    assert checkpoint["message_hub"]["log_scalars"]["loss"].mean() == 1
    assert checkpoint["meta"] == {}

    class Reaches:
        def __reduce__(self):
            return getattr, (HistoryBuffer, "__init__")

    torch.save(dict(content, more=Reaches()), tmp_path / "reaches.pth")
    with pytest.raises(InputError, match="pickles getattr"):
        read_checkpoint(tmp_path / "reaches.pth")


@pytest.mark.parametrize(
    ("name", "layer", "rows"),
    [
        ("demo_crtrack", "bbox_head.multi_level_conv_cls.1.weight", [0]),
        ("steadytracker_rtmdet-tiny", "bbox_head.rtm_cls.0.bias", [0]),
        ("steadytracker_faster-rcnn", "roi_head.bbox_head.fc_cls.weight", [0, 80]),
    ],
)
def test_coco_weights_keep_their_person_row(tmp_path, name, layer, rows):
    init_default_scope("mmdet")
    one_class = small_config(name, tmp_path, tmp_path).model.detector
    coco = copy.deepcopy(one_class)
    (coco.get("roi_head") or coco).bbox_head.num_classes = 80
    saved = dict(state_dict=MODELS.build(coco).state_dict(), meta={})
    model = MODELS.build(one_class)
    fitted, report = fit_weights(model, saved, "coco.pth", ["person"], for_training=False)
    assert fitted[layer].equal(saved["state_dict"][layer][rows]) and "rows of person" in report
    with pytest.raises(InputError, match="no class named unicorn"):
        fit_weights(model, saved, "coco.pth", ["unicorn"], for_training=False)


def test_a_reid_model_may_bring_its_own_weights(blob_checkpoint, generated_data, tmp_path):
    weights = read_checkpoint(blob_checkpoint)["state_dict"]
    reid = {k.removeprefix("reid."): v for k, v in weights.items() if k.startswith("reid.")}
    torch.save(reid, tmp_path / "reid.pth")
    torch.save(detector_weights(blob_checkpoint), tmp_path / "detector.pth")
    config = small_config("demo_crtrack", generated_data, tmp_path)
    config.model.reid.init_cfg = dict(type="Pretrained", checkpoint=str(tmp_path / "reid.pth"))
    runner = run_job(config)
    runner.load_checkpoint(str(tmp_path / "detector.pth"))
    assert runner.model.reid.head.weight.equal(reid["head.weight"])
