"""Against Megvii's own network: pip install --no-deps --no-build-isolation yolox loguru thop"""

import cv2
import numpy as np
import pytest
import torch
from support.detectors import as_frame, assert_same_detections
from support.jobs import small_config

from steadytrack.errors import InputError
from steadytrack.mm.engine import megvii
from steadytrack.mm.engine.checkpoints import read_checkpoint
from steadytrack.mm.inference.loading import load_model
from steadytrack.runtimes.loading import open_model
from steadytrack.runtimes.pixels import IMAGENET_MEAN, IMAGENET_STD
from steadytrack.structures.detections import Detections

yolox = pytest.importorskip("yolox.models")


def their_network(width, depthwise, class_count):
    backbone = yolox.YOLOPAFPN(0.33, width, depthwise=depthwise)
    network = yolox.YOLOX(backbone, yolox.YOLOXHead(class_count, width, depthwise=depthwise))
    for part in network.modules():
        if isinstance(part, torch.nn.BatchNorm2d):
            part.eps, part.momentum = 1e-3, 1.0
    return network.eval()


def as_input(image, is_normalised):
    pixels = (image[..., ::-1] - np.array(IMAGENET_MEAN)) / IMAGENET_STD if is_normalised else image
    return torch.tensor(pixels, dtype=torch.float32).permute(2, 0, 1)[None]


@torch.no_grad()
def measure_statistics(network, pixels):
    """As training would. The head's own training mode needs labels, so it stays off."""
    for part in network.modules():
        part.training = isinstance(part, torch.nn.BatchNorm2d)
    network(pixels)
    network.eval()


@torch.no_grad()
def their_detections(network, pixels):
    from yolox.utils import postprocess

    rows = postprocess(network(pixels), network.head.num_classes, 0.01, 0.7)[0].numpy()
    return Detections(rows[:, :4], rows[:, 4] * rows[:, 5], rows[:, 6])


@pytest.mark.parametrize(
    ("model", "width", "class_count", "is_normalised"),
    [("yolox-nano", 0.25, 80, False), ("yolox-tiny", 0.375, 1, True)],
    ids=["Megvii's", "ByteTrack's"],
)
def test_their_weights_give_their_outputs(tmp_path, model, width, class_count, is_normalised):
    coarse = np.random.default_rng(0).integers(0, 255, (8, 12, 3), np.uint8)
    image = cv2.resize(coarse, (192, 128))
    torch.manual_seed(0)
    network = their_network(width, model == "yolox-nano", class_count)
    measure_statistics(network, pixels := as_input(image, is_normalised))
    path = tmp_path / "theirs.pth.tar"
    torch.save(dict(start_epoch=80, model=network.state_dict(), optimizer={}, amp=None), path)

    module, info = load_model(model, str(path))
    assert info.classes[0] == "person" and len(info.classes) == class_count
    batch = dict(inputs=[torch.from_numpy(image).permute(2, 0, 1)], data_samples=None)
    network.head.decode_in_inference = False
    with torch.no_grad():
        outputs = module.detector(module.detector.data_preprocessor(batch)["inputs"])
        classes, boxes, objectness = (
            torch.cat([m.flatten(2) for m in maps], 2) for maps in outputs
        )
        ours = torch.cat([boxes, objectness.sigmoid(), classes.sigmoid()], 1).transpose(1, 2)
        torch.testing.assert_close(ours, network(pixels), atol=0.01, rtol=0)
    assert ours.std(dim=1).min() > 0.01

    if is_normalised:
        small_config("demo_supervised", tmp_path, tmp_path).dump(tmp_path / "raw.py")
        with pytest.raises(InputError, match=r"give the data_preprocessor mean=\[123"):
            load_model(str(tmp_path / "raw.py"), str(path))


@pytest.mark.parametrize("is_normalised", [False, True])
def test_real_weights_tell_which_pixels_they_take(reference_data, tmp_path, is_normalised):
    ours = read_checkpoint(reference_data / "yolox_nano_coco.pth")["state_dict"]
    network = their_network(0.25, True, 80)
    for name, value in network.state_dict().items():
        value.copy_(ours.get(megvii._mmdetection_name(name), value))
    image = cv2.imread(str(reference_data / "MOT15/train/TUD-Campus/img1/000001.jpg"))
    pixels = as_input(image, is_normalised)
    if is_normalised:  # The same network, as if it had been trained on those pixels.
        stem = network.backbone.backbone.stem
        scale = torch.tensor(IMAGENET_STD).view(3, 1, 1)
        kernel = stem.conv.conv.weight.data.unflatten(1, (4, 3)).flip(2)
        stem.conv.conv.weight.data = (kernel * scale).flatten(1, 2)
        shift = kernel * torch.tensor(IMAGENET_MEAN).view(3, 1, 1)
        stem.conv.bn.running_mean -= shift.flatten(1).sum(dim=1)
    torch.save(dict(model=network.state_dict()), tmp_path / "theirs.pth")

    detector = open_model("yolox-nano", tmp_path / "theirs.pth", "all")
    (found,) = detector.detect([as_frame(image)], alone=True)
    assert ((found.scores > 0.5) & (found.labels == 0)).sum() >= 4
    assert_same_detections(found, their_detections(network, pixels), 0.3, pixels=0.2)
