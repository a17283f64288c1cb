import pytest
from support.blobs import SIZE, write_video
from support.boxes import BlockFinder
from support.commands import steadytrack

from steadytrack.pipeline import video_tracker


@pytest.fixture
def finder(monkeypatch):
    """Takes the place of the default model, since these tests are of what surrounds a model."""
    finder, open_model = BlockFinder(), video_tracker.open_model
    monkeypatch.setattr(
        video_tracker,
        "open_model",
        lambda model, checkpoint, classes, *rest: open_model(finder, None, classes or ["person"]),
    )
    return finder


@pytest.fixture
def track(finder, tmp_path, monkeypatch):
    """Runs the command in `tmp_path`."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, out="out", run=steadytrack):
        return run("track", *arguments, "--out", out, "--size", "{}x{}".format(*SIZE))

    return run


@pytest.fixture
def clip(tmp_path):
    """The path of 30 frames of video, and their labels."""
    return tmp_path / "é clip.mp4", write_video(tmp_path / "é clip.mp4", 30, seed=20)
