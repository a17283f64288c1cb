import numpy as np
import pytest

from steadytrack.lowlight.street import lit_street
from steadytrack.mm.datasets.low_light import AnyNightAugment
from steadytrack.mm.datasets.object_window import ObjectWindow


def picture(boxes, labels=None):
    image = np.zeros((300, 500, 3), np.uint8)
    for left, top, right, bottom in boxes[:1]:
        image[top:bottom, max(left, 0) : right] = 255
    return dict(
        img=image,
        gt_bboxes=np.array(boxes, np.float32).reshape(-1, 4),
        gt_bboxes_labels=np.array(labels or [0] * len(boxes), int),
        gt_ignore_flags=np.zeros(len(boxes), bool),
    )


def white_box(image):
    rows, columns = np.nonzero(image[..., 0] > 127)
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


@pytest.mark.parametrize("seed", range(24))
def test_the_window_holds_the_whole_object_under_its_box(seed):
    np.random.seed(seed)
    corner, size = np.random.randint(0, (380, 90)), np.random.randint(20, (120, 200))
    result = ObjectWindow((128, 96), anywhere=0, far=0.5)(picture([[*corner, *corner + size]]))
    (box,) = result["gt_bboxes"]
    assert result["img"].shape == (96, 128, 3) and not result["gt_ignore_flags"].any()
    np.testing.assert_allclose(box, white_box(result["img"]), atol=1.01)
    sides = box[2:] - box[:2]
    assert sides[0] / sides[1] == pytest.approx(size[0] / size[1], rel=0.05)


def test_boxes_are_clipped_by_the_window_but_not_by_the_pictures_edge():
    np.random.seed(0)
    whole = ObjectWindow((500, 300), zoom=(1, 1), far=0)(picture([[-20, 10, 40, 90]]))
    assert np.ptp(whole["gt_bboxes"][0, ::2]) == 60
    cut = ObjectWindow((64, 64), zoom=(1, 1), anywhere=1)(picture([[0, 0, 500, 300]]))
    assert cut["gt_bboxes"].tolist() == [[0, 0, 64, 64]] and cut["gt_ignore_flags"].all()


def test_one_person_among_many_cars_gets_most_windows():
    np.random.seed(0)
    boxes, window = [[10, 10, 30, 50]] + [[400, 200, 440, 230]] * 9, ObjectWindow((64, 64), far=0)
    seen = [0 in window(picture(boxes, [0] + [1] * 9))["gt_bboxes_labels"] for _ in range(50)]
    assert np.mean(seen) > 0.6


def test_a_picture_without_boxes_gives_a_window_too():
    assert ObjectWindow((64, 64))(picture([]))["gt_bboxes"].shape == (0, 4)


def test_each_kind_of_night_darkens_the_day_and_leaves_the_night():
    day = np.tile(np.linspace(60, 220, 96, dtype=np.uint8)[:, None], (64, 1, 3))
    nights = set()
    for chances in np.eye(3):
        np.random.seed(0)
        darken = AnyNightAugment(*chances)
        night = darken(dict(picture([]), img=day))["img"]
        assert night.shape == day.shape and night.dtype == np.uint8 and np.median(night) < 70
        nights.add(night.tobytes())
        np.testing.assert_array_equal(darken(dict(picture([]), img=day // 4))["img"], day // 4)
    assert len(nights) == 3 and AnyNightAugment(0, 0, 0)(dict(picture([]), img=day))["img"] is day


def test_no_lamp_is_put_in_front_of_an_object():
    black, left_half = np.zeros((200, 400, 3), np.uint8), np.array([[-5, -5, 200, 200]])
    nights = np.array([lit_street(black, np.random.default_rng(n), left_half) for n in range(6)])
    assert nights[:, :, :170].max() < 40 and nights[:, :, 200:].max() == 255
