import numpy as np
import pytest
import torch
from mmdet.registry import DATASETS, METRICS
from mmengine.registry import init_default_scope
from support.labelled import coco, mot, scene, write, yolo_set

import steadytrack.components  # noqa: F401
from steadytrack.errors import InputError


@pytest.fixture(autouse=True)
def scope():
    init_default_scope("mmdet")


def test_yolo_labels_work_in_a_stock_pipeline_and_score_under_the_stock_metric(tmp_path):
    pipeline = [
        dict(type="LoadImageFromFile"),
        dict(type="LoadAnnotations"),
        dict(type="PackDetInputs", meta_keys=("img_id", "ori_shape", "instances")),
    ]
    root = str(yolo_set(tmp_path, range(3), range(3, 5)) / "data.yaml")
    dataset = DATASETS.build(
        dict(type="YOLODataset", data_root=root, split="val", pipeline=pipeline)
    )
    assert dataset.metainfo["classes"] == ("person", "car") and len(dataset) == 2
    metric = METRICS.build(dict(type="CocoMetric"))
    metric.dataset_meta = dataset.metainfo
    for index in range(2):
        sample = dataset[index]["data_samples"]
        boxes, labels = sample.gt_instances.bboxes.tensor, sample.gt_instances.labels
        expected = [[x, y, x + w, y + h] for _, (x, y, w, h) in scene(3 + index)]
        assert np.allclose(boxes, expected, atol=1e-3) and labels.tolist() == [0, 1]
        found = dict(bboxes=boxes, labels=labels, scores=torch.ones(2))
        metric.process({}, [dict(sample.metainfo, pred_instances=found)])
    assert metric.evaluate(2)["coco/bbox_mAP"] == 1


def test_yolo_classes_keep_their_numbers_though_one_has_no_box(tmp_path):
    write(yolo_set(tmp_path, [0]) / "labels/train/000.txt", "1 0.5 0.5 0.2 0.2")
    dataset = DATASETS.build(dict(type="YOLODataset", data_root=str(tmp_path)))
    assert dataset.metainfo["classes"] == ("person", "car") and dataset.get_cat_ids(0) == [1]


def test_filter_cfg_drops_pictures_without_boxes(tmp_path):
    write(yolo_set(tmp_path, range(3)) / "labels/train/001.txt", "")
    plain = dict(type="YOLODataset", data_root=str(tmp_path))
    assert len(DATASETS.build(plain)) == 3
    assert len(DATASETS.build(dict(plain, filter_cfg=dict(filter_empty_gt=True)))) == 2


def test_an_item_says_which_classes_its_set_labels(tmp_path):
    cars = coco(tmp_path / "cars.json", tmp_path / "cars", [0], classes=("car", "bus"))
    people = mot(tmp_path / "people", [0], classes=("person",))
    write(people / "gt/gt.txt", "1,1,2,2,9,9,1,1,1\n1,2,20,2,9,9,1,1,0.05\n1,3,40,2,9,9,0,7,1\n")
    config = dict(type="LabelledDataset", data_root=[str(cars), str(people)])
    dataset = DATASETS.build(config)
    items = [dataset.get_data_info(index) for index in range(2)]
    assert dataset.metainfo["classes"] == ("car", "person")
    assert [(item["source"], item["labelled_classes"]) for item in items] == [(0, (0,)), (1, (1,))]
    assert [one["ignore_flag"] for one in items[1]["instances"]] == [0, 1, 1]
    scored = DATASETS.build(dict(config, test_mode=True)).get_data_info(1)
    assert [one["ignore_flag"] for one in scored["instances"]] == [0, 0, 1]


def test_a_picture_that_proves_damaged_does_not_end_training(tmp_path):
    pipeline = [dict(type="LoadResizedImage", scale=(160, 96))]
    config = dict(type="YOLODataset", data_root=str(yolo_set(tmp_path, [0, 1])), pipeline=pipeline)
    training, testing = DATASETS.build(config), DATASETS.build(dict(config, test_mode=True))
    write(tmp_path / "images/train/000.jpg", "")
    assert training[0]["img_path"].endswith("001.jpg")
    with pytest.raises(InputError, match=r"000\.jpg"):
        testing[0]


def test_pictures_with_nothing_in_them_give_no_score():
    metric = METRICS.build(dict(type="DetectionMetric", classwise=True))
    found = dict(bboxes=torch.ones(1, 4), labels=torch.tensor([0]), scores=torch.ones(1))
    metric.process({}, [dict(img_id=0, instances=[], pred_instances=found)])
    assert metric.evaluate(1) == {}


def test_a_class_is_scored_only_where_it_is_labelled():
    def scores(**options):
        metric = METRICS.build(dict(type="DetectionMetric", classwise=True, **options))
        metric.dataset_meta = dict(classes=("person", "car"))
        boxes = torch.tensor([[0.0, 0, 10, 10], [20, 20, 40, 40]])
        for label in (0, 1):
            # The unlabelled class is found, and with the higher score.
            confidences = torch.tensor([0.5, 0.9] if label == 0 else [0.9, 0.5])
            found = dict(bboxes=boxes, labels=torch.tensor([0, 1]), scores=confidences)
            instances = [dict(bbox=boxes[label].tolist(), bbox_label=label, ignore_flag=0)]
            sample = dict(img_id=label, source=label, labelled_classes=(label,))
            metric.process({}, [dict(sample, instances=instances, pred_instances=found)])
        return {name: round(value) for name, value in metric.evaluate(2).items() if "/AP50" in name}

    assert scores() == {"det/AP50": 100, "det/person/AP50": 100, "det/car/AP50": 100}
    assert scores(source=1) == {"det/AP50": 100, "det/car/AP50": 100}
