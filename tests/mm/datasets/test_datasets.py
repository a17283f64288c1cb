import json
import shutil

import numpy as np
import pytest
from mmdet.registry import DATASETS
from mmengine.registry import init_default_scope
from support.blobs import blob_frames, write_sequence, write_video
from support.generated import write_public_downloads
from support.videos import encode

import consistencytrack  # noqa: F401
from crtrack import MOTIdentityDataset
from steadytrack.errors import InputError
from steadytrack.formats.finding import find_sequences
from steadytrack.formats.sequences import MOTSequence
from steadytrack.formats.splits import split_frames
from steadytrack.media.images import read_image
from steadytrack.mm.datasets.crowdhuman import CrowdHumanOdgtDataset
from steadytrack.mm.datasets.jde import JDEDataset
from steadytrack.mm.datasets.mot import MOTFrameDataset, MOTVideoDataset
from steadytrack.mm.datasets.unlabelled import UnlabelledDataset

MOT17_LENGTHS = [600, 1050, 837, 525, 654, 900, 750]


def items(dataset):
    return [dataset.get_data_info(index) for index in range(len(dataset))]


def test_half_split_has_bytetracks_sizes():
    sizes = {
        split: sum(len(split_frames(length, split)) for length in MOT17_LENGTHS)
        for split in ("train-half", "val-half")
    }
    assert sizes == {"train-half": 2664, "val-half": 2652}
    assert (split_frames(600, "fit"), split_frames(600, "dev")) == (range(241), range(241, 301))


def test_one_copy_of_each_mot17_scene(tmp_path):
    for name in ("MOT17-02-DPM", "MOT17-02-FRCNN", "MOT17-02-SDP", "MOT17-04-DPM"):
        write_sequence(tmp_path / "train" / name, 1)
    assert [s.name for s in find_sequences(tmp_path)] == ["MOT17-02-FRCNN", "MOT17-04-DPM"]


def test_split_and_step_choose_frames_and_their_labels(tmp_path):
    sequence = MOTSequence(write_sequence(tmp_path / "a", 12))
    found = items(MOTFrameDataset(str(tmp_path), split="val-half", frame_step=2))
    assert [item["img_path"][-6:] for item in found] == ["08.jpg", "10.jpg", "12.jpg"]
    assert [item["timestamp"] for item in found] == pytest.approx([0, 2 / 30, 4 / 30])
    expected = sequence.labels.boxes[sequence.labels.frames == 10]
    assert [one["bbox"] for one in found[1]["instances"]] == expected.tolist()


@pytest.mark.parametrize(("first_image", "first_label"), [(1, 0), (0, 1), (372, 372), (1, 372)])
def test_labels_line_up_however_frames_are_numbered(tmp_path, first_image, first_label):
    folder = write_sequence(tmp_path / "a", 3)
    for offset, path in enumerate(sorted((folder / "img1").iterdir())):
        path.rename(path.with_name(f"{first_image + offset}.JPG"))
    rows = [f"{first_label + offset},1,{offset},0,5,5\n" for offset in range(3)]
    (folder / "gt" / "gt.txt").write_text("".join(rows))
    assert [item["instances"][0]["bbox"][0] for item in items(MOTFrameDataset(str(folder)))] == [
        0,
        1,
        2,
    ]


def test_labels_that_outrun_the_images_are_refused(tmp_path):
    folder = write_sequence(tmp_path / "a", 3)
    (folder / "gt" / "gt.txt").write_text("1,1,0,0,5,5\n9,1,0,0,5,5\n")
    with pytest.raises(InputError, match="do not fit a sequence of 3"):
        MOTFrameDataset(str(folder))


def test_ignore_regions(tmp_path):
    folder = write_sequence(tmp_path / "a", 1)
    kinds = ["1,1,1", "1,1,0.05", "0,1,1", "0,7,1", "0,13,1", "0,3,1"]
    rows = [f"1,{number},0,0,5,5,{kind}\n" for number, kind in enumerate(kinds)]
    (folder / "gt" / "gt.txt").write_text("".join(rows))
    (item,) = items(MOTFrameDataset(str(folder), min_visibility=0.1))
    # The car is background for training, but scoring must see it.
    assert [one["ignore_flag"] for one in item["instances"]] == [0, 1, 1, 1, 1]
    assert len(items(MOTVideoDataset(str(folder)))[0]["instances"]) == 6


def test_test_sets_need_no_labels_but_training_does(tmp_path):
    shutil.rmtree(write_sequence(tmp_path / "a", 2) / "gt")
    assert ["instances" in item for item in items(MOTVideoDataset(str(tmp_path)))] == [False] * 2
    with pytest.raises(InputError, match=r"gt\.txt: No such file"):
        MOTFrameDataset(str(tmp_path))


def test_crowdhuman(tmp_path):
    boxes = [
        {"tag": "person", "fbox": [-5, 2, 30, 40], "extra": {}},
        {"tag": "person", "fbox": [0, 0, 1, 1], "extra": {"ignore": 1}},
        {"tag": "mask", "fbox": [0, 0, 9, 9]},
    ]
    (tmp_path / "a.odgt").write_text(json.dumps({"ID": "x,1", "gtboxes": boxes}) + "\n\n")
    (tmp_path / "Images").mkdir()
    where = dict(data_root=str(tmp_path), ann_file="a.odgt", data_prefix=dict(img_path="Images"))
    with pytest.raises(InputError, match=r"x,1\.jpg: no such picture"):
        CrowdHumanOdgtDataset(**where)
    (tmp_path / "Images" / "x,1.jpg").touch()
    (item,) = items(CrowdHumanOdgtDataset(**where))
    assert item["img_path"] == str(tmp_path / "Images" / "x,1.jpg")
    assert item["instances"][0]["bbox"] == [-5, 2, 25, 42]
    assert [one["ignore_flag"] for one in item["instances"]] == [0, 1, 1]
    (tmp_path / "a.odgt").write_text('\n{"ID": 3}')
    with pytest.raises(InputError, match="line 2"):
        CrowdHumanOdgtDataset(**where)
    (tmp_path / "a.odgt").write_text("")
    with pytest.raises(InputError, match="empty"):
        CrowdHumanOdgtDataset(**where)


def test_unlabelled_mixes_videos_and_folders(tmp_path):
    write_video(tmp_path / "deep" / "clip.MP4", 9)
    write_sequence(tmp_path / "sequence", 2)
    assert len(UnlabelledDataset(str(tmp_path))) == 11
    found = items(UnlabelledDataset([str(tmp_path / "deep" / "clip.MP4")], max_frames=3))
    assert [item["img_path"][-5:] for item in found] == ["0.jpg", "3.jpg", "6.jpg"]


def test_a_long_unlabelled_video_is_sampled_from_end_to_end(tmp_path):
    encode(tmp_path / "long.mp4", [np.full((32, 32, 3), n // 2, np.uint8) for n in range(400)])
    found = items(UnlabelledDataset(str(tmp_path), max_frames=4))
    levels = [read_image(item["img_path"]).mean() for item in found]
    assert levels == pytest.approx([0, 50, 100, 150], abs=4)


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return write_public_downloads(tmp_path_factory.mktemp("downloads"))


def test_mot15s_copies_of_mot17_scenes_are_scored_but_not_trained_on(downloads):
    def scenes(dataset):
        return {item["img_path"].split("/")[-3] for item in items(dataset)}

    mot15 = str(downloads / "MOT15")
    assert scenes(MOTFrameDataset(mot15)) == scenes(UnlabelledDataset(mot15)) == {"TUD-Campus"}
    assert len(MOTIdentityDataset(mot15, split="all")) == 2
    assert scenes(MOTVideoDataset(mot15)) == {"TUD-Campus", "Venice-2", "ADL-Rundle-6"}
    assert scenes(MOTFrameDataset(f"{mot15}/train/Venice-2")) == {"Venice-2"}


def test_a_training_set_in_two_parts_is_read_whole(downloads):
    found = items(MOTFrameDataset(str(downloads / "DanceTrack" / "train*")))
    assert {item["video_name"] for item in found} == {"dancetrack0001", "dancetrack0002"}


def test_jde_labels(downloads, tmp_path):
    for name, (_, labels) in zip(("CityPersons", "ETHZ"), blob_frames(2, seed=6), strict=True):
        (item,) = items(JDEDataset(str(downloads / name)))
        np.testing.assert_allclose([one["bbox"] for one in item["instances"]], labels.boxes)
    copy = shutil.copytree(downloads / "ETHZ", tmp_path / "ETHZ")
    (path,) = copy.rglob("*.txt")
    path.write_text("")
    assert items(JDEDataset(str(copy)))[0]["instances"] == []
    path.write_text("0 0.5 0.5 0.1 0.1\n")
    with pytest.raises(InputError, match="six numbers"):
        JDEDataset(str(copy))


@pytest.mark.parametrize(
    ("kind", "folder"),
    [
        ("MOTFrameDataset", "MOT17"),
        ("MOTVideoDataset", "MOT17"),
        ("MOTPairDataset", "MOT17"),
        ("MOTIdentityDataset", "MOT17"),
        ("UnlabelledDataset", "MOT15"),
        ("JDEDataset", "ETHZ"),
    ],
)
def test_metainfo_reaches_every_dataset(downloads, kind, folder):
    init_default_scope("mmdet")
    dataset, metainfo = dict(type=kind, data_root=str(downloads / folder)), dict(classes=("block",))
    assert DATASETS.build(dict(dataset, metainfo=metainfo)).metainfo["classes"] == ("block",)
    mixed = DATASETS.build(dict(type="MixedSources", sources=[dataset], metainfo=metainfo))
    assert mixed.metainfo["classes"] == ("block",)


def test_real_layouts(reference_data, tmp_path):
    assert len(MOTVideoDataset(str(reference_data / "MOT17"), split="val-half")) == 1010
    mot15 = items(MOTFrameDataset(str(reference_data / "MOT15"), min_visibility=0.1))
    flags = [one["ignore_flag"] for item in mot15 for one in item["instances"]]
    assert len(flags) > 6000 and np.mean(flags) < 0.1
    labels = reference_data / "CrowdHuman" / "annotation_train.odgt"
    (tmp_path / f"{json.loads(labels.read_text())['ID']}.jpg").touch()
    crowd = CrowdHumanOdgtDataset(ann_file=str(labels), data_prefix=dict(img_path=str(tmp_path)))
    assert items(crowd)[0]["instances"][0]["bbox"] == [1330, 317, 1748, 1655]
