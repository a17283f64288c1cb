import numpy as np
import pytest
from support.detectors import write_mean_colour_model

from steadytrack.errors import InputError
from steadytrack.runtimes.embedders import open_embedder


@pytest.mark.parametrize("shape", ["N,3,16,8", "1,3,16,8", "4,3,16,8", "N,3,H,W"])
@pytest.mark.parametrize("stripes", [1, 3])
def test_crops_are_normalised_rgb_whatever_the_batch(shape, stripes, tmp_path):
    model = write_mean_colour_model(tmp_path / "reid.onnx", shape, f"{shape[0]},3")
    image = np.zeros((90, 200, 3), np.uint8)
    image[:, 100:, 2] = 255
    boxes = np.array([[0, 0, 50, 90], [120, -10, 260, 90]] * 5, float)
    features = open_embedder(model, stripes=stripes).embed(image, boxes)
    assert features.shape == (10, stripes, 3)
    black, red = [-2.118, -2.036, -1.804], [2.249, -2.036, -1.804]
    np.testing.assert_allclose(features[:, -1], [black, red] * 5, atol=0.01)


def test_other_files_are_refused(tmp_path):
    grey = write_mean_colour_model(tmp_path / "grey.onnx", "N,1,16,8", "N,1")
    with pytest.raises(InputError, match=r"no re-identification model.*'N', 1, 16, 8"):
        open_embedder(grey)
    with pytest.raises(InputError, match="no such file"):
        open_embedder(tmp_path / "absent.onnx")


def test_it_is_a_registered_component(tmp_path):
    from mmdet.registry import MODELS

    import steadytrack.components  # noqa: F401

    model = write_mean_colour_model(tmp_path / "reid.onnx")
    reid = MODELS.build({"type": "ONNXReID", "checkpoint": str(model), "stripes": 3})
    embedder = MODELS.build({"type": "SteadyTracker", "preset": "crtrack"}).embedder(reid)
    features = embedder.embed(np.zeros((90, 50, 3), np.uint8), np.array([[0.0, 0, 50, 90]]))
    assert features.shape == (1, 3, 3)
