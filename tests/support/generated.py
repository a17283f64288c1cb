"""Generated stand-ins for the data sets that the shipped configs read."""

import json

from steadytrack.media.images import write_image
from support.blobs import SIZE, blob_frames, write_sequence, write_video


def write_data_root(root):
    write_sequence(root / "night" / "MOT17" / "train" / "scene-a", 12, seed=1)
    write_sequence(root / "night" / "MOT17-stride5" / "train" / "scene-b", 8, seed=2)
    for folder in ("night/MOT15", "night/unlabelled"):
        write_video(root / folder / "clip.mp4", 6, seed=3)
    records = []
    for number, (image, labels) in enumerate(blob_frames(2, seed=4)):
        write_image(root / "night-stills" / f"{number}.jpg", image)
        # One image stands upright, as many of CrowdHuman's do.
        upright = image.transpose(1, 0, 2).copy() if number else image
        write_image(root / "CrowdHuman" / "Images" / f"{number}.jpg", upright)
        boxes = [{"tag": "person", "fbox": [x, y, 24, 48]} for x, y, *_ in labels.boxes.tolist()]
        records.append(json.dumps({"ID": number, "gtboxes": boxes}))
    for part, record in zip(("train", "val"), records, strict=True):
        (root / "CrowdHuman" / f"annotation_{part}.odgt").write_text(record + "\n")
    write_coco_json(root / "MOT17", root / "MOT17" / "annotations" / "half-val_cocoformat.json")
    return root


def write_coco_json(root, path, count=6):
    """One sequence under `root/train`, labelled as MMDetection's MOT converter would."""
    write_sequence(root / "train" / "scene-c", count, seed=5)
    images, annotations = [], []
    for index, (_, labels) in enumerate(blob_frames(count, seed=5)):
        name = f"scene-c/img1/{index + 1:06d}.jpg"
        size = dict(width=SIZE[0], height=SIZE[1])
        images.append(dict(id=index, file_name=name, video_id=1, frame_id=index, **size))
        for identity, (x, y, *_) in zip(labels.ids.tolist(), labels.boxes.tolist(), strict=True):
            where = dict(image_id=index, bbox=[x, y, 24, 48], area=24 * 48, iscrowd=0)
            what = dict(category_id=1, instance_id=identity, mot_conf=1.0, visibility=1.0)
            annotations.append(dict(id=len(annotations) + 1, **where, **what))
    path.parent.mkdir(parents=True, exist_ok=True)
    content = dict(images=images, annotations=annotations, videos=[dict(id=1, name="scene-c")])
    path.write_text(json.dumps(dict(content, info={}, categories=[dict(id=1, name="pedestrian")])))
