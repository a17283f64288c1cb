"""Every tool's export of one data set reads as that data set."""

import json
import shutil
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.labelled import (
    CLASSES,
    SIZE,
    coco,
    mot,
    scene,
    write,
    write_picture,
    yolo,
    yolo_set,
    zipped,
)

from steadytrack.errors import InputError
from steadytrack.formats.labelled.classes import class_names_of, label_indices
from steadytrack.formats.labelled.geometry import around_points, around_turned
from steadytrack.formats.labelled.reading import read_labelled
from steadytrack.media.images import read_image, resize, write_image
from steadytrack.media.video_writer import VideoWriter

TRAIN, VAL = range(4), range(4, 6)
ALL = range(6)
ROBOFLOW_NAME = "{:03d}_jpg.rf.0a1b2c.jpg"
FRAME_NAME = "frame_{:06d}.PNG"
EXPORTS = {}


def export(has_val):
    return lambda function: EXPORTS.setdefault(function.__name__, (function, has_val))[0]


@export(False)
def coco_beside_its_folder(root):
    coco(root / "other.json", root / "other", range(10, 16), name="00{}.jpg")
    return coco(root / "mine.json", root / "mine", ALL)


@export(True)
def coco_itself(root):
    for part, indices in dict(train2017=TRAIN, val2017=VAL).items():
        coco(root / "annotations" / f"instances_{part}.json", root / part, indices)
        write(root / "annotations" / f"captions_{part}.json", '{"annotations": []}')
    return root


@export(True)
def roboflow_coco(root):
    for part, indices in dict(train=TRAIN, valid=VAL).items():
        folder = root / "export" / part
        names = ("my-project", *CLASSES)
        coco(folder / "_annotations.coco.json", folder, indices, ROBOFLOW_NAME, names)
    write(root / "export" / "README.roboflow.txt", "Exported")
    return zipped(root / "export", root / "project.v1i.coco.zip")


@export(False)
def cvat_coco(root):
    coco(root / "a/annotations/instances_default.json", root / "a/images/default", ALL)
    return zipped(root / "a", root / "task.zip")


@export(False)
def cvat_coco_beside_its_pictures(root):
    coco(root / "a/annotations/instances_default.json", root / "task", ALL)
    return zipped(root / "a", root / "task.zip")


@export(False)
def label_studio_on_windows(root):
    coco(root / "result.json", root / "images", ALL, listed_as="C:\\upload\\1\\{}")
    return root


@export(True)
def ultralytics(root):
    return yolo_set(root, TRAIN, VAL)


@export(True)
def ultralytics_from_another_machine(root):
    yolo_set(root, TRAIN, VAL)
    text = "path: /content/set\ntrain: [/content/set/images/train]\nval: images\\val\ntest:\n"
    return write(root / "data.yaml", text + "names:\n  0: person\n  1: car\n")


@export(True)
def roboflow_yolo(root):
    for part, indices in dict(train=TRAIN, valid=VAL).items():
        yolo(root / "a" / part / "images", root / "a" / part / "labels", indices, ROBOFLOW_NAME)
    parts = "train: ../train/images\nval: ../valid/images\ntest: ../test/images\n"
    write(root / "a/data.yaml", f"{parts}nc: 2\nnames: {list(CLASSES)}\nroboflow:\n  version: 1\n")
    return zipped(root / "a", root / "project.zip", prefix="project/")


@export(True)
def roboflow_darknet(root):
    for part, indices in dict(train=TRAIN, valid=VAL).items():
        yolo(root / part, root / part, indices, ROBOFLOW_NAME)
        write(root / part / "_darknet.labels", "person\ncar")
    return root


@export(False)
def cvat_yolo(root):
    yolo(root / "a/obj_train_data", root / "a/obj_train_data", ALL, FRAME_NAME)
    write(root / "a/obj.names", "person\ncar\n")
    write(root / "a/train.txt", "".join(f"data/obj_train_data/frame_{i:06d}.PNG\n" for i in ALL))
    return zipped(root / "a", root / "task.zip")


@export(True)
def cvat_ultralytics(root):
    for part, indices in dict(Train=TRAIN, Validation=VAL).items():
        yolo(root / "images" / part, root / "labels" / part, indices)
        write(root / f"{part}.txt", "".join(f"data/images/{part}/{i:03d}.jpg\n" for i in indices))
    names = "names:\n  0: person\n  1: car\n"
    write(root / "data.yaml", f"Train: Train.txt\nValidation: Validation.txt\n{names}path: .\n")
    return root


@export(False)
def labelimg(root):
    yolo(root, root, ALL)
    write(root / "classes.txt", "person\ncar\n")
    return root


@export(False)
def cvat_mot_with_shapes(root):
    mot(root / "a", ALL, classes=("car", "person"), identity=-1)
    write(root / "a/gt/labels.txt", "car\nperson\n")
    return zipped(root / "a", root / "task.zip")


def box_attributes(box):
    left, top, width, height = box
    return f'xtl="{left}" ytl="{top}" xbr="{left + width}" ybr="{top + height}"'


def cvat_xml(root, body):
    labels = "".join(f"<label><name>{name}</name></label>" for name in CLASSES)
    meta = f"<meta><job><labels>{labels}</labels></job></meta>"
    header = '<?xml version="1.0" encoding="utf-8"?>\n'
    write(root / "a/annotations.xml", f"{header}<annotations>{meta}{body}</annotations>")
    return zipped(root / "a", root / "task.zip")


@export(False)
def cvat_for_images(root):
    body = ""
    for index in ALL:
        write_picture(root / f"a/images/{index}.jpg", index)
        boxes = "".join(f'<box label="{n}" {box_attributes(box)}/>' for n, box in scene(index))
        body += f'<image name="{index}.jpg" width="160" height="96">{boxes}<tag label="x"/></image>'
    return cvat_xml(root, body)


@export(False)
def cvat_for_video_beside_its_video(root):
    with VideoWriter(root / "task.mp4", 30) as video:
        for index in range(8):
            write_picture(root / "frame.png", index)
            video.write(read_image(root / "frame.png"), index / 30)
    body = ""
    for place, name in enumerate(CLASSES):
        boxes = "".join(
            f'<box frame="{i}" outside="{int(i == 6)}" {box_attributes(scene(i)[place][1])}/>'
            for i in range(7)
        )
        body += f'<track id="{place}" label="{name}">{boxes}</track>'
    return cvat_xml(root, body)


def objects_of(picture):
    boxes = ((box.class_key, np.round(box.corners, 3).tolist()) for box in picture.boxes)
    return [(name, [x1, y1, x2 - x1, y2 - y1]) for name, (x1, y1, x2, y2) in boxes]


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_reads_as_it_comes(name, tmp_path):
    write_export, has_val = EXPORTS[name]
    found = read_labelled(write_export(tmp_path))
    assert [objects_of(picture) for picture in found.pictures] == [scene(index) for index in ALL]
    assert sorted(class_names_of([found])) == sorted(CLASSES)
    assert [picture.part for picture in found.pictures[3:5]] == [
        "train",
        "val" if has_val else "train",
    ]
    for index, picture in zip(ALL, found.pictures, strict=True):
        left, top, *_ = scene(index)[0][1]
        assert picture.size == SIZE and read_image(picture.path)[top + 3, left + 3, 2] > 200


def refusal(path):
    with pytest.raises(InputError) as error:
        read_labelled(path)
    assert "\n" not in str(error.value)
    return str(error.value)


def edited_coco(root, edit, indices=range(12)):
    file = coco(root / "a.json", root / "a", indices)
    content = json.loads(file.read_text())
    edit(content)
    return write(file, json.dumps(content))


def each_box(change):
    return lambda content: [one.update(bbox=change(*one["bbox"])) for one in content["annotations"]]


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (each_box(lambda x, y, w, h: [x / 160, y / 96, w / 160, h / 96]), "fractions"),
        (each_box(lambda x, y, w, h: [x, y, x + w, y + h]), "two corners"),
        (each_box(lambda *box: [4 * side for side in box]), "outside their pictures"),
        (each_box(lambda x, y, w, h: [x, y, w, float("nan")]), "annotation 1: its bbox"),
        (each_box(lambda x, y, w, h: [x, y, w, "tall"]), "annotation 1: its bbox"),
        (lambda content: content["images"][3].update(width="wide"), "not in COCO's form"),
        (lambda content: content["images"][3].update(file_name="gone.jpg"), "gone.jpg"),
        (lambda content: content["images"][3].update(id=0), "the same id"),
        (lambda content: content["images"][3].pop("file_name"), "no 'file_name'"),
        (lambda content: content["annotations"][2].update(image_id=99), "no image has the id 99"),
        (lambda content: content["annotations"].clear(), "no box to learn from"),
        (lambda content: content.update(images=[], annotations=[]), "no box to learn from"),
        (lambda content: content.pop("categories"), "no list of categories"),
    ],
)
def test_a_fault_in_coco_labels_names_the_file(edit, cause, tmp_path):
    message = refusal(edited_coco(tmp_path, edit))
    assert "a.json" in message and cause in message


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("0 40 30 24 48", "not in pixels"),
        ("2 0.5 0.5 0.1 0.1", "class 2 has no name"),
        ("0.5 0.5 0.1 0.1 0", "the class is 0.5"),
        ("0 0.5 0.5 0.1", "must have a class"),
        ("person 0.5 0.5 0.1 0.1", "not a row of numbers"),
        ("0 0.5 nan 0.1 0.1", "not a row of numbers"),
    ],
)
def test_a_fault_in_yolo_labels_names_the_line(row, cause, tmp_path):
    write(yolo_set(tmp_path, TRAIN) / "labels/train/002.txt", f"\n{row}\n")
    message = refusal(tmp_path)
    assert "002.txt, line 2" in message and cause in message


@pytest.mark.parametrize(
    "row",
    [
        "1 0.5 0.5 0.25 0.5 0.93",
        "1 0.5 0.5 0.25 0.5 17",
        "1.0\t0,5\t0,5\t0,25\t0,5\r",
        "1,0.5,0.5,0.25,0.5",
        "1 0.375 0.5 0.5 0.25 0.625 0.5 0.5 0.75",
    ],
)
def test_other_forms_of_a_yolo_row_give_its_box(row, tmp_path):
    (yolo_set(tmp_path, [0]) / "labels/train/000.txt").write_text(row, encoding="utf-16")
    assert objects_of(read_labelled(tmp_path).pictures[0]) == [("car", [60, 24, 40, 48])]


def test_keypoints_are_not_taken_for_an_outline(tmp_path):
    write(yolo_set(tmp_path, [0]) / "labels/train/000.txt", "0 0.5 0.5 0.25 0.5 0.4 0.3 2 0 0 0")
    write(tmp_path / "data.yaml", "train: images/train\nkpt_shape: [2, 3]\nnames: [no]")
    assert objects_of(read_labelled(tmp_path).pictures[0]) == [("no", [60, 24, 40, 48])]


def test_yolo_rows_of_corners_are_refused(tmp_path):
    yolo_set(tmp_path, range(12))
    for index in range(12):
        corners = [np.divide([x, y, x + w, y + h], SIZE * 2) for _, (x, y, w, h) in scene(index)]
        rows = "".join("0 {} {} {} {}\n".format(*row) for row in corners)
        write(tmp_path / f"labels/train/{index:03d}.txt", rows)
    assert "two corners" in refusal(tmp_path)


def test_missing_pictures_and_empty_sets_are_refused(tmp_path):
    (yolo_set(tmp_path / "yolo", TRAIN) / "images/train/001.jpg").unlink()
    assert "001.txt: its picture is missing" in refusal(tmp_path / "yolo")
    shutil.rmtree(tmp_path / "yolo/images")
    assert "data.yaml: its training pictures" in refusal(tmp_path / "yolo")
    shutil.rmtree(mot(tmp_path / "walk", TRAIN) / "img1")
    assert "walk: its pictures are missing" in refusal(tmp_path / "walk")
    (tmp_path / "empty").mkdir()
    assert "empty: no pictures with labels" in refusal(tmp_path / "empty")
    assert "cut.zip: not a readable zip" in refusal(write(tmp_path / "cut.zip", "PK"))
    assert "cut.json, line 1" in refusal(write(tmp_path / "cut.json", '{"images": ['))


def test_an_archive_writes_only_into_its_own_cache_folder(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("../beside.txt", "")
    assert "outside the archive" in refusal(tmp_path / "a.zip")


def test_what_is_skipped_is_counted(tmp_path):
    def spoil(content):
        first = content["annotations"][0]
        spoilt = [[5, 5, 0, 9], [500, 5, 9, 9], first["bbox"], []]
        content["annotations"] += [dict(first, bbox=box) for box in spoilt]

    file = edited_coco(tmp_path, spoil, ALL)
    write(tmp_path / "a/001.jpg", "")
    write_image(tmp_path / "a/002.jpg", np.zeros((160, 96, 3), np.uint8))
    write_image(tmp_path / "a/003.jpg", resize(read_image(tmp_path / "a/003.jpg"), (80, 48)))
    found = read_labelled(file)
    assert sorted((+found.remarks).values()) == [1] * 7
    assert all(f"a/00{index}.jpg" in " ".join(found.remarks) for index in (1, 2))
    halved = [(name, [side / 2 for side in box]) for name, box in scene(3)]
    assert [objects_of(one) for one in found.pictures] == [scene(0), halved, scene(4), scene(5)]


def test_classes_are_matched_by_name_across_sets(tmp_path):
    first = read_labelled(yolo_set(tmp_path / "a", TRAIN, names=("Pedestrian", "Delivery_van")))
    second = read_labelled(mot(tmp_path / "b", TRAIN, classes=("person",)))
    assert class_names_of([first, second]) == ("Pedestrian", "Delivery_van")
    classes = ("delivery van", "person")
    assert label_indices(first, classes)["Pedestrian"] == 1
    assert label_indices(first, classes)["Delivery_van"] == 0
    assert set(label_indices(second, classes).values()) == {1}
    with pytest.raises(InputError, match="labels Pedestrian, Delivery_van, and not dog"):
        label_indices(first, ["dog"])


def test_a_name_is_the_same_however_it_was_typed(tmp_path):
    first = read_labelled(coco(tmp_path / "a.json", tmp_path / "a", [0]))
    yolo_set(tmp_path / "b", [0])
    write(
        tmp_path / "b/data.yaml", "train:\xa0images\nnames:\n\t0: ' \uff30erson'\n\t1: cafe\u0301"
    )
    assert class_names_of([first, read_labelled(tmp_path / "b")]) == ("person", "car", "caf\xe9")
    with pytest.raises(InputError, match="an empty name"):
        class_names_of([read_labelled(yolo_set(tmp_path / "c", [0], names=("person", "")))])


def test_names_that_one_set_tells_apart_stay_apart_unless_one_class_is_asked_for(tmp_path):
    found = read_labelled(yolo_set(tmp_path, [0], names=("pedestrian", "people")))
    assert label_indices(found, class_names_of([found]))["people"] == 1
    assert set(label_indices(found, ["car", "person"]).values()) == {1}


def test_one_part_of_a_yolo_set_has_the_sets_names(tmp_path):
    found = read_labelled(yolo_set(tmp_path, TRAIN, VAL) / "images" / "val")
    assert [objects_of(picture) for picture in found.pictures] == [scene(index) for index in VAL]


def test_numbered_classes_take_the_given_names_and_public_scenes_show_people(tmp_path):
    numbered = read_labelled(mot(tmp_path / "a", TRAIN))
    with pytest.raises(InputError, match="--classes"):
        class_names_of([numbered])
    assert label_indices(numbered, ["cat", "dog"]) == {0: 0, 1: 1}
    assert label_indices(read_labelled(mot(tmp_path / "b", TRAIN, ("car",))), ["car"]) == {None: 0}
    with pytest.raises(InputError, match="labels person, and not car"):
        label_indices(read_labelled(mot(tmp_path / "MOT17-02", TRAIN, ("person",))), ["car"])


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.floats(1, 99), st.floats(1, 99), st.floats(-360, 360))
def test_a_turned_box_is_enclosed_tightly(width, height, degrees):
    corners = np.array([1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j])
    points = (corners.real * width + 1j * corners.imag * height) * np.exp(1j * np.radians(degrees))
    expected = around_points(np.column_stack([points.real, points.imag]).ravel())
    assert around_turned((-width, -height, width, height), degrees) == pytest.approx(expected)
