"""One small data set, written as each tool exports it."""

import json
import zipfile

import cv2
import numpy as np

from steadytrack.media.images import write_image

SIZE = (160, 96)
CLASSES = ("person", "car")
_COLOURS = {"person": (60, 60, 250), "car": (250, 120, 60)}


def scene(index):
    """The class and left, top, width, height of each object in a picture."""
    rng = np.random.default_rng(index)
    return [
        ("person", [int(rng.integers(2, 50)), int(rng.integers(2, 44)), 24, 48]),
        ("car", [int(rng.integers(80, 130)), int(rng.integers(2, 44)), 26, 44]),
    ]


def write_picture(path, index):
    image = np.full((*SIZE[::-1], 3), 90, np.uint8)
    for name, (left, top, width, height) in scene(index):
        cv2.rectangle(image, (left, top), (left + width - 1, top + height - 1), _COLOURS[name], -1)
    write_image(path, image)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def coco(file, pictures, indices, name="{:03d}.jpg", classes=CLASSES, listed_as="{}"):
    """`pictures` is their folder, or None to write none."""
    content = dict(images=[], annotations=[])
    content["categories"] = [dict(id=7 * n + 1, name=one) for n, one in enumerate(classes)]
    for index in indices:
        if pictures:
            write_picture(pictures / name.format(index), index)
        file_name = listed_as.format(name.format(index))
        content["images"].append(dict(id=index, file_name=file_name, width=SIZE[0], height=SIZE[1]))
        content["annotations"] += [
            dict(image_id=index, category_id=7 * classes.index(kind) + 1, bbox=box)
            for kind, box in scene(index)
            if kind in classes
        ]
    return write(file, json.dumps(content))


def yolo(pictures, labels, indices, name="{:03d}.jpg", classes=CLASSES):
    for index in indices:
        path = pictures / name.format(index)
        write_picture(path, index)
        rows = [
            (classes.index(kind), *np.divide([x + w / 2, y + h / 2, w, h], SIZE * 2).round(8))
            for kind, (x, y, w, h) in scene(index)
            if kind in classes
        ]
        write(labels / f"{path.stem}.txt", "".join(" ".join(map(str, r)) + "\n" for r in rows))


def yolo_set(root, train, val=(), names=CLASSES):
    """In the layout of Ultralytics. `names` are what it calls the people and the cars."""
    for part, indices in dict(train=train, val=val).items():
        yolo(root / "images" / part, root / "labels" / part, indices)
    write(root / "data.yaml", f"train: images/train\nval: images/val\nnames: {list(names)}\n")
    return root


def mot(folder, indices, classes=CLASSES, identity=None):
    rows = ""
    for frame, index in enumerate(indices, start=1):
        write_picture(folder / "img1" / f"{frame:06d}.jpg", index)
        for kind, box in scene(index):
            if kind in classes:
                number = classes.index(kind) + 1
                rows += ",".join(map(str, [frame, identity or number, *box, 1, number, 1])) + "\n"
    write(folder / "gt" / "gt.txt", rows)
    return folder


def zipped(folder, archive, prefix=""):
    with zipfile.ZipFile(archive, "w") as out:
        for path in sorted(folder.rglob("*")):
            out.write(path, prefix + path.relative_to(folder).as_posix())
    return archive
