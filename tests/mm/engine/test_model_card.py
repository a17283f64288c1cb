import pytest
import torch
from mmdet.registry import MODELS
from mmengine.config import Config
from mmengine.hub import get_config
from mmengine.registry import init_default_scope
from support.commands import refusal
from support.jobs import small_config

from steadytrack.association.presets import load_preset, preset_text
from steadytrack.errors import InputError
from steadytrack.mm.engine.model_card import as_meta, info_of_config
from steadytrack.mm.engine.weights import fit_weights
from steadytrack.mm.inference.loading import load_model
from steadytrack.runtimes.loading import tracked_classes

CLASS_BIAS = "bbox_head.multi_level_conv_cls.0.bias"


def config_with(*pipeline, **model):
    return Config(dict(model=model, test_dataloader=dict(dataset=dict(pipeline=list(pipeline)))))


@pytest.mark.parametrize(
    ("scale", "size"), [(640, (640, 640)), ([(320, 200), (800, 480)], (800, 480))]
)
def test_a_scale_in_any_of_mmdetections_forms(scale, size):
    info = info_of_config(config_with(dict(type="Resize", scale=scale, keep_ratio=True)))
    assert as_meta(info)["steadytrack"]["input_size"] == size and not info.other_step


def test_a_test_pipeline_that_tracking_cannot_follow_is_refused(blob_checkpoint, tmp_path):
    get_config("mmdet::centernet/centernet_r18_8xb16-crop512-140e_coco.py").dump(tmp_path / "a.py")
    with pytest.raises(InputError, match="tested with RandomCenterCropPad"):
        load_model(str(tmp_path / "a.py"), str(blob_checkpoint))
    saved = torch.load(blob_checkpoint, weights_only=True)
    model = saved["meta"]["steadytrack"]["model"]
    saved["meta"] = as_meta(info_of_config(config_with(dict(type="Resize", scale=64), **model)))
    torch.save(saved, tmp_path / "stretched.pth")
    with pytest.raises(InputError, match="tested with Resize with keep_ratio=False"):
        load_model(None, str(tmp_path / "stretched.pth"))


def test_a_card_holds_no_local_path(tmp_path):
    (preset := tmp_path / "tuned.json").write_text(preset_text(load_preset("default", max_age=77)))
    config = config_with(tracker=dict(preset=str(preset)), detector=dict(name=str(tmp_path / "a")))
    card = as_meta(info_of_config(config))["steadytrack"]
    assert card["model"]["tracker"]["max_age"] == 77 and str(tmp_path) not in str(card)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda card: card.pop("classes"), "damaged"),
        (lambda card: card.update(input_size=None), "damaged"),
        (lambda card: card.update(version="1"), "version is '1'"),
        (lambda card: card.update(version=2), "upgrade"),
        (lambda card: card.update(model={}), "neither a detector nor"),
        (lambda card: card["model"].pop("tracker"), "cannot be built"),
    ],
)
def test_a_damaged_card_is_named(blob_checkpoint, tmp_path, change, cause):
    saved = torch.load(blob_checkpoint, weights_only=True)
    change(saved["meta"]["steadytrack"])
    torch.save(saved, tmp_path / "a.pth")
    with pytest.raises(InputError, match=cause):
        load_model(None, str(tmp_path / "a.pth"))


@pytest.fixture
def two_classes(tmp_path):
    """A config of cars and people, its model, and a checkpoint in which the car's bias is 7."""
    init_default_scope("mmdet")
    config = small_config("demo_supervised", tmp_path, tmp_path)
    config.model.bbox_head.num_classes = 2
    config.test_dataloader.dataset.metainfo = dict(classes=("car", "person"))
    weights = MODELS.build(config.model).state_dict() | {CLASS_BIAS: torch.tensor([7.0, 8.0])}
    meta = as_meta(info_of_config(config)) | dict(dataset_meta=dict(classes=("car", "person")))
    return config, MODELS.build(config.model), dict(state_dict=weights, meta=meta)


def test_rows_follow_the_names_of_their_classes(two_classes, tmp_path):
    config, model, saved = two_classes

    def biases(*classes, for_training=False):
        return fit_weights(model, saved, "a.pth", classes, for_training)[0][CLASS_BIAS].tolist()

    assert biases("pedestrian", "car") == [8, 7]
    assert biases("car", "person") == biases("van", "walker") == [7, 8]
    fresh = model.state_dict()[CLASS_BIAS][1].item()
    assert biases("person", "dog", for_training=True) == [8, fresh]
    with pytest.raises(InputError, match="no class named dog"):
        biases("person", "dog")

    config.test_dataloader.dataset.metainfo = dict(classes=("person", "car"))
    config.dump(tmp_path / "a.py")
    torch.save(saved, tmp_path / "a.pth")
    module, info = load_model(str(tmp_path / "a.py"), str(tmp_path / "a.pth"))
    assert info.classes == ("person", "car")
    assert module.detector.state_dict()[CLASS_BIAS].tolist() == [8, 7]


def test_a_model_of_the_users_classes_tracks_them_all(two_classes, tmp_path):
    torch.save(two_classes[2], tmp_path / "a.pth")
    _, info = load_model(None, str(tmp_path / "a.pth"), None)
    assert tracked_classes(info, None) == ("car", "person")
    export = "export", "--checkpoint", tmp_path / "a.pth", "--out", tmp_path / "out"
    assert "with all its classes" in refusal(*export, "--classes", "car")


def test_weights_that_are_not_finite_are_refused(two_classes):
    _, model, saved = two_classes
    saved["state_dict"][CLASS_BIAS][0] = torch.nan
    with pytest.raises(InputError, match=f"not finite in {CLASS_BIAS}"):
        fit_weights(model, saved, "a.pth", ["car", "person"], for_training=False)
