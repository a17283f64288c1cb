import numpy as np
import pytest
from support.blobs import write_sequence

from steadytrack.mm.datasets.transforms import FitToCanvas, LoadResizedImage, RandomWindow


def scene():
    image = np.zeros((120, 200, 3), np.uint8)
    image[40:80, 90:110] = 255
    return dict(
        img=image,
        gt_bboxes=np.array([[90, 40, 110, 80]], np.float32),
        gt_bboxes_labels=np.zeros(1, int),
        gt_ignore_flags=np.zeros(1, bool),
    )


def white_box(image):
    rows, columns = np.nonzero(image[..., 0] > 184)
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


@pytest.mark.parametrize("seed", range(12))
def test_window_keeps_boxes_on_their_pixels(seed):
    np.random.seed(seed)
    result = RandomWindow((128, 96), zoom=(0.5, 1.2))(scene())
    assert result["img"].shape == (96, 128, 3)
    visible = np.clip(result["gt_bboxes"][0], 0, [128, 96] * 2)
    np.testing.assert_allclose(visible, white_box(result["img"]), atol=1)


@pytest.mark.parametrize(("min_inside", "ignored"), [(0.01, False), (0.3, True)])
def test_window_ignores_boxes_that_are_mostly_outside(min_inside, ignored):
    results = dict(scene(), gt_bboxes=np.array([[-900, 0, 100, 120]], np.float32))
    result = RandomWindow((200, 120), zoom=(1, 1), min_inside=min_inside)(results)
    assert result["gt_ignore_flags"].tolist() == [ignored]


def test_canvas():
    result = FitToCanvas((100, 100))(scene())
    assert result["img"].shape == (100, 100, 3) and result["img"][-1, -1, 0] == 114
    assert result["gt_bboxes"][0].tolist() == white_box(result["img"]) == [45, 20, 55, 40]


def test_loading_resizes_boxes_and_caches(tmp_path):
    path = write_sequence(tmp_path, 1) / "img1" / "000001.jpg"
    load = LoadResizedImage((96, 96), cache_gb=1)
    first = load(dict(img_path=str(path), gt_bboxes=np.array([[8, 8, 16, 16]], np.float32)))
    assert (first["img_shape"], first["ori_shape"]) == ((64, 96), (128, 192))
    assert first["gt_bboxes"].tolist() == [[4, 4, 8, 8]]
    first["img"][:] = 0
    path.unlink()
    assert load(dict(img_path=str(path)))["img"].any()
