"""A stranger can follow each paper's README from the public downloads."""

from pathlib import Path

import pytest
from support.blobs import write_video
from support.commands import refusal, steadytrack
from support.generated import write_public_downloads
from support.readmes import readme_commands, shortening, write_coco_weights


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("STEADYTRACK_DATA", raising=False)


def follow(paper, capsys):
    write_public_downloads(Path("data"))
    write_coco_weights("data/yolox_nano_coco.pth", "yolox-nano_1xb8-8e_night")
    downloaded = write_coco_weights("data/yolox_x_coco.pth", "yolox-x_4xb4-80e_crowdhuman-llmot")
    write_video(Path("video.mp4"), 3)
    write_video(Path("data/night/unlabelled/mine.mp4"), 3)
    for program, *command in readme_commands(paper):
        assert program == "steadytrack"
        if command[0] in ("train", "test"):
            command += ["--cfg-options", *shortening(command[1], "data", downloaded)]
        capsys.readouterr()
        steadytrack(*command)
        printed = capsys.readouterr().out
        assert printed.count("WARNING") <= 2 and printed.count("\n") < 60, printed
    assert Path("tracks/video.txt").is_file()


def results(config):
    return sorted(path.stem for path in Path("work_dirs", config, "tracks").glob("*.txt"))


def test_crtrack(empty_folder, capsys):
    follow("crtrack", capsys)
    for config in ("crtrack_yolox-nano_night", "crtrack_yolox-x_llmot"):
        assert results(config) == ["MOT17-02-FRCNN", "MOT17-09-FRCNN"]


def test_consistencytrack(empty_folder, capsys):
    follow("consistencytrack", capsys)
    assert results("consistencytrack-paper_yolox-x_1xb3-40e_dancetrack") == ["dancetrack0003"]
    submission = results("consistencytrack-paper_yolox-x_1xb3-60e_mot17test")
    assert submission == ["MOT17-01-DPM", "MOT17-01-FRCNN", "MOT17-01-SDP"]


def test_a_missing_input_is_named_with_its_remedy(empty_folder):
    def train(name):
        return refusal("train", name, "--cfg-options", *shortening(name, "data"))

    message = train("consistencytrack_yolox-nano_1xb6-3k_mot17half")
    assert "download MOT17 from https://motchallenge.net" in message
    write_public_downloads(Path("data"))
    # Each remedy is a command of the README.
    remedy = train("yolox-nano_1xb8-8e_night").rpartition(": ")[2].split()
    assert remedy in readme_commands("crtrack")
    steadytrack(*remedy[1:])
    assert train("crtrack_yolox-nano_night").endswith("train semi-yolox-nano_1xb8-3e_night")
    Path("work_dirs/semi-yolox-nano_1xb8-3e_night").mkdir()
    Path("work_dirs/semi-yolox-nano_1xb8-3e_night/epoch_1.pth").touch()
    assert "ended at epoch_1.pth" in train("crtrack_yolox-nano_night")
