from unittest import mock

import onnxruntime
import pytest
import torch
from support.blobs import blob_frames
from support.detectors import as_frame, assert_same_detections, write_constant_network

from steadytrack.errors import InputError
from steadytrack.mm.inference.loading import load_model
from steadytrack.mm.inference.torch_runtime import in_torch, torch_device
from steadytrack.runtimes.loading import open_model
from steadytrack.runtimes.sessions import open_session

CPU, CUDA, COREML = (f"{name}ExecutionProvider" for name in ("CPU", "CUDA", "CoreML"))
FRAME = as_frame(next(blob_frames(1))[0])


@pytest.fixture
def network(tmp_path):
    return write_constant_network(tmp_path / "a.onnx", dict(value=1.0))


def test_a_device_that_is_not_there_is_an_error(blob_checkpoint, network):
    for device, cause in (("cuda:99", "no device cuda:99"), ("gpu", "unknown device")):
        with pytest.raises(InputError, match=cause):
            open_model(None, blob_checkpoint, device=device)
        with pytest.raises(InputError, match=cause):
            open_session(network, device)


@pytest.mark.parametrize(
    ("device", "installed", "asked"),
    [
        (None, CUDA, [(CUDA, {"device_id": 0}), CPU]),
        ("cuda:1", CUDA, [(CUDA, {"device_id": 1}), CPU]),
        ("cpu", CUDA, [CPU]),
        ("coreml", COREML, [COREML, CPU]),
        (None, COREML, [CPU]),
    ],
)
def test_the_providers_that_are_asked_for(network, device, installed, asked):
    with (
        mock.patch.object(onnxruntime, "get_available_providers", return_value=[installed, CPU]),
        mock.patch.object(onnxruntime, "InferenceSession") as session,
    ):
        session.return_value.get_providers.return_value = [installed, CPU]
        open_session(network, device)
        assert session.call_args[0][2] == asked
        session.return_value.get_providers.return_value = [CPU]
        if device not in (None, "cpu"):
            with pytest.raises(InputError, match="could not start it"):
                open_session(network, device)


def test_a_mac_tracks_on_its_cpu_unless_told_otherwise():
    with (
        mock.patch("torch.backends.mps.is_available", return_value=True),
        mock.patch("torch.cuda.is_available", return_value=False),
    ):
        assert (torch_device(None).type, torch_device("mps").type) == ("cpu", "mps")


def test_half_precision_ends_before_the_head(blob_checkpoint):
    module, info = load_model(None, str(blob_checkpoint))
    detector, types = in_torch(module, info, "cpu", half=True), []
    for layer in (
        module.detector.neck.out_convs[0],
        module.detector.bbox_head.multi_level_conv_reg[0],
    ):
        layer.register_forward_hook(lambda _, __, output: types.append(output.dtype))
    (found,) = detector.detect([FRAME], alone=True)
    assert types == [torch.bfloat16, torch.float32] and (found.scores > 0.5).sum() == 2


@pytest.mark.gpu
def test_cuda_and_the_cpu_detect_the_same(blob_checkpoint):
    def detect(**options):
        return open_model(None, blob_checkpoint, **options).detect([FRAME], alone=True)[0]

    expected = detect(device="cpu")
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        assert_same_detections(detect(device="cuda", runtime="torch"), expected, 0.3, pixels=0.1)
    assert (detect(device="cuda").scores > 0.5).sum() == 2
