"""From `track --cvat`, through an archive as CVAT exports it, to `eval`, `tune` and `train`."""

import csv
import json
import zipfile

import numpy as np
import pytest
from support.blobs import blob_frames, write_video
from support.commands import refusal, steadytrack

from steadytrack.errors import InputError
from steadytrack.formats.finding import find_sequences
from steadytrack.formats.mot_files import read_results, write_table
from steadytrack.media.images import read_image, write_image
from steadytrack.structures.box_table import BoxTable
from steadytrack.workflows.tune import load_clips

FRAMES = 40


def blob_labels():
    return BoxTable.concatenate(labels for _, labels in blob_frames(FRAMES))


def export(path, labels, names="car\nPerson", extra=(), shift=0, images=()):
    """CVAT's form: CRLF, floats, the task's own order of classes, and `img1/` even if empty."""
    number = names.lower().split("\n").index("person") + 1 if "person" in names.lower() else 1
    columns = (column.tolist() for column in (labels.frames, labels.ids, labels.boxes))
    rows = [
        f"{frame + shift},{identity},{x},{y},{right - x},{bottom - y},1,{number},1.0"
        for frame, identity, (x, y, right, bottom) in zip(*columns, strict=True)
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("img1/", "")
        archive.writestr("gt/gt.txt", "".join(f"{row}\r\n" for row in [*rows, *extra]))
        archive.writestr("gt/labels.txt", names)
        for image in images:
            archive.write(image, f"img1/{image.name}")
    return path


def write_frames(folder, first_name):
    paths = [folder / f"{first_name + index:06d}.png" for index in range(FRAMES)]
    for path, (image, _) in zip(paths, blob_frames(FRAMES), strict=True):
        write_image(path, image)
    return paths


@pytest.fixture(params=["video", "unzipped", "frames from 0", "frames from 372", "frames inside"])
def corrected(request, tmp_path):
    """A folder with footage and an archive that labels its frames 11 to 30."""
    folder, labels = tmp_path / "my data", blob_labels()
    options = dict(extra=["12,-1,0,0,9,9,1,1,1.0"] * 2)
    if request.param in ("video", "unzipped"):
        write_video(folder / "é 1.MP4", FRAMES)
    else:
        first, inside = 0 if request.param.endswith(" 0") else 372, "inside" in request.param
        images = write_frames(tmp_path / "elsewhere" if inside else folder / "é 1", first)
        options = dict(shift=first - 1, images=images * inside)
    path = export(folder / "é 1.ZIP", labels[20:60], **options)
    if request.param == "unzipped":
        zipfile.ZipFile(path).extractall(folder / "é 1")
        path.unlink()
    return folder


@pytest.mark.parametrize("with_footage", [False, True])
def test_track_exports_its_tracks_and_the_frames_to_check(tmp_path, with_footage):
    labels = write_video(tmp_path / "a.mp4", FRAMES)
    found = labels[(labels.ids == 1) | (labels.frames < 20)]
    write_table(tmp_path / "a.det.txt", BoxTable.of(found.frames, -1, found.boxes, 0.9))
    options = (
        "--detections",
        tmp_path / "a.det.txt",
        "--preset",
        "ocsort",
        "--out",
        tmp_path / "out",
    )
    steadytrack("track", *[tmp_path / "a.mp4"] * with_footage, *options, "--cvat")

    with zipfile.ZipFile(tmp_path / "out" / "a.cvat.zip") as archive:
        assert archive.read("gt/labels.txt") == b"person"
        rows = [line.split(",") for line in archive.read("gt/gt.txt").decode().splitlines()]
    tracks = read_results(tmp_path / "out" / "a.txt")
    # CVAT reads these columns with int(), and takes a 0 in the seventh for "ignored".
    assert [int(row[0]) for row in rows] == tracks.frames.tolist()
    assert [int(row[1]) for row in rows] == tracks.ids.tolist()
    assert {tuple(row[6:]) for row in rows} == {("1", "1", "1")}
    assert (find_sequences(tmp_path / "out")[0].labels.boxes == tracks.boxes).all()
    (worst,) = csv.DictReader((tmp_path / "out" / "a.review.csv").read_text().splitlines())
    assert (worst["frame"], worst["cvat_frame"], worst["vanished"]) == ("20", "19", "2")


def test_eval_and_tune_read_the_corrected_stretch(corrected, tmp_path, capsys):
    labels = blob_labels()
    write_table(tmp_path / "out" / "é 1.txt", labels[labels.frames != 15])
    write_table(tmp_path / "out" / "é 1.det.txt", labels)
    steadytrack("eval", corrected, tmp_path / "out", "--json", "--report", tmp_path / "r.html")
    printed = capsys.readouterr()
    scores = json.loads(printed.out)["combined"]
    assert (scores["MOTA"], scores["FN"], scores["FP"]) == (95, 2, 0)
    assert "only the labelled stretch, 11 to 30" in printed.err
    assert "<h3>Frame 15</h3>" in (tmp_path / "r.html").read_text(encoding="utf-8")

    (clip,) = load_clips(corrected, tmp_path / "out")
    assert (clip.detections.boxes == clip.labels.boxes[clip.labels.classes == 1]).all()
    options = "--detections", tmp_path / "out", "--trials", 1, "--out", tmp_path / "mine.json"
    steadytrack("tune", corrected, *options)
    assert "Held out: é 1 from frame 25" in capsys.readouterr().out


def test_training_gets_each_labelled_frame_with_its_own_boxes(corrected):
    from steadytrack.mm.datasets.mot import MOTFrameDataset

    dataset = MOTFrameDataset(str(corrected))
    frames = list(blob_frames(FRAMES))
    assert len(dataset) == 20
    for index in (0, 19):
        item = dataset.get_data_info(index)
        image = read_image(item["img_path"]).astype(int)
        assert np.argmin([np.abs(image - other).sum() for other, _ in frames]) == 10 + index
        assert [one["bbox"] for one in item["instances"]] == frames[10 + index][1].boxes.tolist()


def test_classes_go_by_name(tmp_path, capsys):
    labels = blob_labels()[:6]
    cars = [f"{frame},3,100,0,9,9,1,1,1.0" for frame in (1, 2, 3)]
    archive = export(tmp_path / "a.zip", labels, extra=cars)
    found = BoxTable.of([1, 2, 3], 3, [[100, 0, 109, 9]] * 3, classes=2)
    write_table(tmp_path / "a.txt", BoxTable.concatenate([labels, found]))
    steadytrack("eval", archive, tmp_path / "a.txt", "--json", "--classes", "person", "car")
    assert [one["MOTA"] for one in json.loads(capsys.readouterr().out)["classes"].values()] == [
        100
    ] * 2
    options = "--detections", tmp_path, "--trials", 1, "--out", tmp_path / "mine.json"
    assert "has the classes car, Person" in refusal("tune", archive, *options, "--classes", "dog")
    assert len(load_clips(archive, tmp_path)[0].detections) == 6


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (dict(extra=["1,-1,0,0,9,9,1,2,1.0"]), "a.zip/gt/gt.txt, line 3: this box is a shape"),
        (dict(extra=["1,5,0,0,9,9,1,3,1.0"]), "line 3: the class is not one of the 2"),
        (dict(names="human"), "has the classes human, and not person"),
        (dict(shift=500), "renumber"),
    ],
)
def test_a_wrong_archive_is_refused(tmp_path, options, cause):
    write_table(tmp_path / "a.txt", labels := blob_labels()[:2])
    assert cause in refusal(
        "eval", export(tmp_path / "a.zip", labels, **options), tmp_path / "a.txt"
    )


def test_frames_that_count_from_elsewhere_are_refused(tmp_path):
    labels = blob_labels()
    write_table(tmp_path / "a.txt", labels[:40])
    assert "renumber" in refusal(
        "eval", export(tmp_path / "a.zip", labels[20:60]), tmp_path / "a.txt"
    )
    write_table(tmp_path / "b.txt", BoxTable.of(0, -1, [0, 0, 9, 9]))
    options = "--detections", tmp_path / "b.txt", "--out", tmp_path / "out", "--cvat"
    assert "has a frame 0" in refusal("track", *options)


def test_a_cut_archive_and_one_of_another_format_are_refused(tmp_path):
    path = export(tmp_path / "a.zip", blob_labels())
    path.write_bytes(path.read_bytes()[:200])
    assert "not a readable zip" in refusal("eval", path, path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("annotations.xml", "")
    assert "export it from CVAT as MOT 1.1" in refusal("eval", path, path)


def test_a_short_video_and_a_drawn_one_are_not_trained_on(tmp_path):
    path = export(tmp_path / "a.zip", blob_labels())
    write_video(tmp_path / "a.mp4", 5)
    with pytest.raises(InputError, match="goes on to frame 40, but its footage has 5"):
        _ = find_sequences(path)[0].images
    (tmp_path / "a.jsonl").touch()
    with pytest.raises(InputError, match="put it beside its footage"):
        _ = find_sequences(path)[0].images
