import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from support.blobs import write_video
from support.detectors import as_frame

from steadytrack import VideoTracker
from steadytrack.errors import InputError
from steadytrack.runtimes.classes import COCO_CLASSES
from steadytrack.runtimes.loading import open_model, tracked_classes
from steadytrack.structures.detections import Detections
from steadytrack.structures.model_info import ModelInfo
from steadytrack.structures.tracks import Tracks

FRAME = as_frame(np.zeros((32, 64, 3), np.uint8), (128, 64))
FOUND = [[1, 2, 11, 12], [21, 2, 31, 12]], [0.9, 0.8], [0, 2]


def detect(result, classes=None):
    detector = open_model(lambda image: result, None, classes)
    return detector.detect([FRAME], alone=True)[0], tracked_classes(detector.info, classes)


@pytest.mark.parametrize("kind", [list, np.array, torch.tensor])
def test_boxes_come_back_in_the_sources_pixels(kind):
    found, tracked = detect([kind(part) for part in FOUND])
    assert found.boxes.tolist() == [[2, 4, 22, 24], [42, 4, 62, 24]]
    assert [tracked[label] for label in found.labels] == ["class1", "class3"]
    assert detect([kind([])] * 3)[0].boxes.shape == (0, 4)


def test_it_is_tracked_with_no_flag_under_its_own_numbers():
    stream = VideoTracker(lambda image: FOUND, size=(64, 32)).stream()
    *_, last = (stream.update(np.full((64, 128, 3), 120, np.uint8)) for _ in range(5))
    assert sorted(last.tracks.labels) == [0, 2]


def test_the_manuals_example_runs(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs" / "models.md").read_text()
    write_video(tmp_path / "street.mp4", 5)
    monkeypatch.chdir(tmp_path)
    exec(page.split("```python")[1].split("```")[0], {})
    assert "[1]" in capsys.readouterr().out


def test_classes_name_its_labels_or_choose_among_them():
    found, tracked = detect(FOUND, ["cow", "goat"])
    assert tracked == ("cow", "goat") and found.labels.tolist() == [0]
    assert detect(FOUND, "class3")[1] == ("class3",)


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        (None, "three arrays"),
        (FOUND[:2], "three arrays"),
        (([[1, 2, 3, 4, 0.9]], [0.9], [0]), r"boxes \(1, 5\)"),
        ((FOUND[0], FOUND[2], FOUND[1]), "the order is boxes, scores, labels"),
    ],
)
def test_other_results_are_refused(result, cause):
    with pytest.raises(InputError, match=cause):
        detect(result)


def test_it_runs_on_one_thread_at_a_time_and_may_draw_on_its_image():
    running = []

    def careless(image):
        running.append(image)
        time.sleep(0.002)
        assert running.pop() is image and not running
        image[:] = 255
        return FOUND

    detector = open_model(careless, None)
    with ThreadPoolExecutor(4) as cameras:
        assert len(list(cameras.map(detector.detect, [[FRAME]] * 8, [True] * 8))) == 8
    assert not FRAME.image.any()


def test_a_round_trip_through_supervision():
    pytest.importorskip("supervision")
    boxes, scores, labels = (np.array(part) for part in FOUND)
    tracks = Tracks(np.array([4, 7]), boxes.astype(float), scores, labels, np.array([1, -1]))
    theirs = tracks.to_supervision()
    assert theirs.tracker_id.tolist() == [4, 7] and theirs["detection_index"].tolist() == [1, -1]
    assert [part.tolist() for part in Detections.from_supervision(theirs)] == list(FOUND)
    assert detect(theirs)[0].labels.tolist() == [0, 2]
    assert len(tracks.select(np.zeros(2, bool)).to_supervision()) == 0


def test_only_a_general_model_tracks_people_alone():
    def default(*classes):
        return tracked_classes(ModelInfo((64, 64), classes), None)

    assert default(*COCO_CLASSES) == ("person",)
    assert default("Hat", *map(str.title, COCO_CLASSES)) == ("Person",)
    assert default("car", "person") == ("car", "person")
    coco = ModelInfo((64, 64), COCO_CLASSES)
    assert tracked_classes(coco, ["all"]) == tracked_classes(coco, "all") == COCO_CLASSES
    assert tracked_classes(coco, ["car", "person", "car"]) == ("car", "person")
    with pytest.raises(InputError, match="no class 'unicorn': person, bicycle"):
        tracked_classes(coco, "unicorn")


def test_cocos_names_are_mmdetections():
    from mmdet.datasets import CocoDataset

    assert CocoDataset.METAINFO["classes"] == COCO_CLASSES
