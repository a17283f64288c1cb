"""The programs in the manual of 0.1.0, word for word. Never edit one to make it pass.

The papers' READMEs and the launchers' commands have tests of their own, on today's pages.
"""

import shlex
import shutil
from pathlib import Path

import pytest
from support.blobs import write_sequence, write_video
from support.commands import steadytrack

from steadytrack import find_config
from steadytrack.cli import build_parser
from steadytrack.formats.mot_files import read_results, write_table

PAGES = {
    "tracking and scoring": """
        track street.mp4 --out tracks
        export --checkpoint model.pth --out exported
        track street.mp4 --model exported --out tracks
        track street.mp4 --out tracks --preview
        track street.mp4 --out tracks --front-end gain=12 temporal=on scale=0.5
        track street.mp4 --out tracks --front-end off
        eval labels.txt tracks/street.txt --json
        track street.mp4 --out refined --offline
        eval labels.txt tracks/street.txt refined/street.txt --report report.html --footage street.mp4
        track street.mp4 --out tracks --end 30 --offline --cvat --save-detections
        darken street.mp4 dark.mp4 --seed 0
    """,  # noqa: E501
    "adapting and tuning": """
        adapt monday.mp4 tuesday.mp4 --out adapted --minutes 10
        track wednesday.mp4 --out tracks --checkpoint adapted/adapted.pth
        label monday.mp4 tuesday.mp4 --out model-labelled
        track my_sequences --out runs --save-detections --no-video
        tune my_sequences --detections runs --out mine.json
        track my_video.mp4 --out runs --preset mine.json
    """,
}
RESULTS = {
    "tracking and scoring": ["tracks/street.txt", "refined/street.txt"],
    "adapting and tuning": ["tracks/wednesday.txt", "runs/my_video.txt"],
}
QUICKER = dict(adapt=["--minutes", 0.01], tune=["--trials", 2])

PYTHON = """
from steadytrack import VideoTracker

tracker = VideoTracker(checkpoint="model.pth")
for result in tracker.track("street.mp4"):
    print(result.frame.timestamp, result.tracks.ids, result.tracks.boxes)
result.detections, result.camera_motion, result.frame.image.shape, result.view.treatment

import cv2

door, yard = tracker.stream(), tracker.stream()
_, image = cv2.VideoCapture("street.mp4").read()
tracks = door.update(image, timestamp=0.0).tracks

from steadytrack import Tracker

tracker = Tracker()  # or Tracker.from_preset("ocsort", max_age=60)
for frame in range(3):
    boxes = [[10 + 4 * frame, 20, 50 + 4 * frame, 120]]
    tracks = tracker.update(boxes, [0.9], timestamp=frame / 25)
    print(tracks.ids)

import numpy as np
from steadytrack.association.camera_motion import CameraMotionEstimator

estimator = CameraMotionEstimator()
frame = np.zeros((1080, 1920, 3), np.uint8)  # BGR or grey
motion = estimator.estimate(frame, boxes=[[10, 20, 50, 120]])

import steadytrack.association.matching
import steadytrack.components
from steadytrack.association import TrackTable
from steadytrack.association.offline import refine_tracks
from steadytrack.errors import InputError
"""


@pytest.fixture
def folder(blob_checkpoint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(blob_checkpoint, "model.pth")
    write_table("labels.txt", write_video(tmp_path / "street.mp4", 10, seed=20))
    for seed, name in enumerate(["monday", "tuesday", "wednesday", "my_video"], start=20):
        write_video(tmp_path / f"{name}.mp4", 20, seed)
    write_sequence(tmp_path / "my_sequences" / "a", 12, seed=20)


@pytest.mark.parametrize("page", PAGES)
def test_its_commands_run(folder, page):
    for command in map(shlex.split, PAGES[page].strip().splitlines()):
        names_a_model = {"--model", "--checkpoint"} & set(command)
        if command[0] in ("adapt", "label", "track") and not names_a_model:
            command += ["--checkpoint", "model.pth"]  # The default would have to be downloaded.
        steadytrack(*command, *QUICKER.get(command[0], []))
    assert all(len(read_results(path)) for path in RESULTS[page])
    assert not list(Path().rglob("*-2.txt"))


def test_its_python_runs(folder, capsys):
    exec(PYTHON, {})
    printed = capsys.readouterr().out
    assert "[1 2]" in printed and printed.endswith("[1]\n")


def test_its_commands_for_other_detectors_parse():
    for model in ("rtmdet_config.py --checkpoint rtmdet.pth", "hf:facebook/detr-resnet-50"):
        args = build_parser().parse_args(f"track night.mp4 --out tracks --model {model}".split())
        assert args.source == ["night.mp4"]


def test_its_configs_keep_their_names():
    names = Path(__file__).with_name("config_names_0.1.0.txt").read_text().split()
    assert len(names) > 40 and all(map(find_config, names))
