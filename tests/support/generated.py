"""Generated stand-ins for the data sets that the shipped configs read."""

import json

from steadytrack.media.images import write_image
from support.blobs import SIZE, blob_frames, write_sequence, write_video


def write_data_root(root):
    """What the shipped configs read, the night copies included."""
    write_sequence(root / "night" / "MOT17" / "train" / "scene-a", 22, seed=1)
    for folder in ("night/MOT15", "night/unlabelled"):
        write_video(root / folder / "clip.mp4", 6, seed=3)
    _write_crowdhuman(root / "CrowdHuman")
    _write_jde_sets(root)
    write_coco_json(root / "MOT17", root / "MOT17" / "annotations" / "half-val_cocoformat.json")
    return root


def write_public_downloads(root):
    """The public data sets as their archives unpack, with a few frames in each sequence."""
    for detector in ("DPM", "FRCNN", "SDP"):
        _write_public_sequence(root / f"MOT17/train/MOT17-02-{detector}", 10, 1, "1,1,1")
        _write_public_sequence(root / f"MOT17/train/MOT17-09-{detector}", 4, 2, "1,1,0.9")
        _write_public_sequence(root / f"MOT17/test/MOT17-01-{detector}", 2, 3)
    for name in ("TUD-Campus", "Venice-2", "ADL-Rundle-6"):
        _write_public_sequence(root / "MOT15" / "train" / name, 2, 4, "1,-1,-1,-1")
    for number, part in enumerate(("train1", "train2", "val"), start=1):
        folder = root / "DanceTrack" / part / f"dancetrack000{number}"
        _write_public_sequence(folder, 2, number, "1,1,1", digits=8)
    _write_crowdhuman(root / "CrowdHuman")
    _write_jde_sets(root)
    return root


def _write_public_sequence(folder, count, seed, last_columns=None, digits=6):
    rows = []
    for number, (image, labels) in enumerate(blob_frames(count, seed), start=1):
        write_image(folder / "img1" / f"{number:0{digits}d}.jpg", image)
        for identity, (x, y, *_) in zip(labels.ids.tolist(), labels.boxes.tolist(), strict=True):
            rows.append(f"{number},{identity},{x},{y},24,48,{last_columns}\n")
    (folder / "seqinfo.ini").write_text(
        f"[Sequence]\nname={folder.name}\nimDir=img1\nframeRate=7\nseqLength={count}\n"
        f"imWidth={SIZE[0]}\nimHeight={SIZE[1]}\nimExt=.jpg\n"
    )
    if last_columns:
        (folder / "gt").mkdir()
        (folder / "gt" / "gt.txt").write_text("".join(rows))


def _write_crowdhuman(root):
    frames = blob_frames(2, seed=4)
    for part, (image, labels) in zip(("train", "val"), frames, strict=True):
        # One image stands upright, as many of CrowdHuman's do.
        picture = image.transpose(1, 0, 2).copy() if part == "val" else image
        write_image(root / "Images" / f"273271,{part}.jpg", picture)
        boxes = [{"tag": "person", "fbox": [x, y, 24, 48]} for x, y, *_ in labels.boxes.tolist()]
        record = {"ID": f"273271,{part}", "gtboxes": boxes}
        (root / f"annotation_{part}.odgt").write_text(json.dumps(record) + "\n")


def _write_jde_sets(root):
    pictures = (
        "CityPersons/images/train/aachen/aachen_000000_000019_leftImg8bit.png",
        "ETHZ/eth01/images/image_00000001_0.png",
    )
    width, height = SIZE
    for name, (image, labels) in zip(pictures, blob_frames(2, seed=6), strict=True):
        write_image(root / name, image)
        path = (root / name.replace("images", "labels_with_ids")).with_suffix(".txt")
        path.parent.mkdir(parents=True)
        rows = [
            f"0 -1 {(x + 12) / width} {(y + 24) / height} {24 / width} {48 / height}\n"
            for x, y, *_ in labels.boxes.tolist()
        ]
        path.write_text("".join(rows))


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
