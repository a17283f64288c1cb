"""What `track` keeps: other people's files, and its own when a run ends early."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from support.blobs import write_video
from support.commands import refusal

from steadytrack.formats.mot_files import read_results, write_table
from steadytrack.media.images import write_image
from steadytrack.media.video import Video
from steadytrack.outputs.tally import Tally


def frame_counts(stem):
    """In the rows, the JSON Lines, the video and the people table."""
    text = len(set(read_results(f"{stem}.txt").frames))
    lines = len(Path(f"{stem}.jsonl").read_text().splitlines())
    first_person = Path(f"{stem}.people.csv").read_text().splitlines()[1]
    return text, lines, len(list(Video(f"{stem}.mp4").frames())), int(first_person.split(",")[4])


def names_in(folder, pattern="*.mp4"):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob(pattern))


@pytest.mark.parametrize("source", ["a.mov", "a.mp4"])
def test_a_video_in_the_output_folder_is_never_replaced(track, tmp_path, capsys, source):
    write_video(tmp_path / "a.mp4", 6)
    before = Path(shutil.copy("a.mp4", "a.mov")).read_bytes()
    for _ in range(2):
        track(source, out=".")
    assert Path("a.mp4").read_bytes() == before and names_in(".") == ["a-2.mp4", "a.mp4"]
    assert "Its files are named a-2" in capsys.readouterr().out


def test_footage_in_the_output_folder_is_tracked_and_our_own_videos_are_not(track, tmp_path):
    for seed, name in enumerate(["f/a.mp4", "f/cam1/a.mp4"]):
        write_video(tmp_path / name, 6, seed)
    before = Path("f/cam1/a.mp4").read_bytes()
    for _ in range(2):
        track("f", out="f/cam1")
    assert names_in("f") == ["a.mp4", "cam1/a-2.mp4", "cam1/a.mp4", "cam1/cam1/a.mp4"]
    assert Path("f/cam1/a.mp4").read_bytes() == before


def test_only_a_rerun_of_the_same_recording_replaces(track, tmp_path):
    for seed, name in enumerate(["cam1/a.mp4", "cam2/a.mp4"]):
        write_video(tmp_path / name, 6 + seed, seed)
        track(name)
    os.utime("cam1/a.mp4", (0, 0))
    track("cam1/a.mp4")
    assert [frame_counts(f"out/{name}")[1] for name in ("a", "a-2")] == [6, 7]
    write_video(tmp_path / "cam1/a.mp4", 8, seed=5)
    track("cam1/a.mp4")
    assert names_in("out") == ["a-2.mp4", "a-3.mp4", "a.mp4"]


def test_a_rerun_leaves_one_runs_outputs(track, clip):
    track(clip[0], "--save-detections", "--cvat")
    write_image(Path("everything.png"), np.full((8, 8, 3), 255, np.uint8))
    track(clip[0], "--no-video", "--ignore-mask", "everything.png")
    left = sorted(path.name.removeprefix("é clip") for path in Path("out").glob("é*"))
    assert left == [".jsonl", ".people.csv", ".txt"]


@pytest.mark.parametrize("offline", [(), ("--offline",)])
@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, "130"), (signal.SIGTERM, "143")])
def test_a_signal_leaves_whole_files(track, clip, monkeypatch, offline, number, status):
    watch = Tally._watch

    def signalling(self, view, scores):
        watch(self, view, scores)
        if view.frame.index == 18:
            signal.raise_signal(number)

    monkeypatch.setattr(Tally, "_watch", signalling)
    with pytest.raises(SystemExit, match=status):
        track(clip[0], *offline)
    assert frame_counts("out/é clip") == (19,) * 4


@pytest.mark.parametrize("offline", [(), ("--offline",)])
def test_a_truncated_video_keeps_what_was_finished(track, tmp_path, offline):
    with mock.patch("steadytrack.media.video_writer._MUXING", {"movflags": "faststart"}):
        write_video(path := tmp_path / "cut.mp4", 100)
    path.write_bytes(path.read_bytes()[: int(0.8 * path.stat().st_size)])
    assert "cut.mp4" in track(path, *offline, run=refusal)
    text, lines, pictures, _ = frame_counts("out/cut")
    assert 20 < text == lines == pictures < 100


def test_bad_input_destroys_nothing(track, clip):
    track(clip[0])
    before = Path("out/é clip.txt").read_bytes()
    Path("notes.mp4").write_text("not a video")
    assert "not a readable video" in track("notes.mp4", run=refusal)
    assert "no such file" in track("absent", run=refusal)
    assert "neither a file nor one of" in track(clip[0], "--preset", "fast", run=refusal)
    assert "no frames from" in track(clip[0], "--start", 9, run=refusal)
    assert "notes.mp4" in track(clip[0], out="notes.mp4/out", run=refusal)
    assert Path("out/é clip.txt").read_bytes() == before


def test_an_unwritable_folder_is_refused_before_a_model_is_loaded(tmp_path, monkeypatch):
    def forbidden(**_):  # Permissions would not stop root.
        raise PermissionError(errno.EACCES, "Permission denied")

    write_video(tmp_path / "a.mp4", 1)
    monkeypatch.setattr(tempfile, "TemporaryFile", forbidden)
    message = refusal("track", tmp_path / "a.mp4", "--out", tmp_path / "out", "--model", "absent")
    assert message.endswith(f"cannot write in {tmp_path / 'out'}: Permission denied")


@pytest.mark.parametrize("video", ["--no-video", ""])
def test_a_full_disk_leaves_whole_rows_and_the_people_table(tmp_path, video):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("a small disk cannot be mounted here")
    write_table(tmp_path / "found.txt", write_video(tmp_path / "a.mp4", 400))
    script = (
        "mkdir out && mount -t tmpfs -o size=80k none out && "
        f'"$0" -m steadytrack track a.mp4 --detections found.txt --out out {video}; '
        "status=$?; cp -r out kept; exit $status"
    )
    command = ["unshare", "-rm", "sh", "-c", script, sys.executable]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 1 and "Traceback" not in run.stderr
    assert run.stderr.endswith("steadytrack: cannot write in out: No space left on device\n")
    records = list(map(json.loads, (tmp_path / "kept/a.jsonl").read_text().splitlines()))
    assert 5 < len(records) < 400
    assert abs(read_results(tmp_path / "kept/a.txt").frames[-1] - len(records)) <= 1
    assert len((tmp_path / "kept/a.people.csv").read_text().splitlines()) == 3
