"""What `track` keeps when it cannot read or write."""

import errno
import json
import subprocess
import sys
import tempfile
from types import SimpleNamespace

import pytest
from support.blobs import SIZE, write_sequence, write_video
from support.commands import refusal

from steadytrack.errors import InputError
from steadytrack.formats.mot_files import read_results, write_table
from steadytrack.media.frames import FrameFolder
from steadytrack.workflows.track.job import TrackingJob

# The kernel then cuts a write short in the middle of a row, as it does on a full disk.
WITH_LITTLE_ROOM = (
    "import resource, steadytrack.cli, steadytrack as s; s.Tracker().update([], []);"
    "resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)); steadytrack.cli.main()"
)


def test_a_full_disk_leaves_whole_rows(tmp_path):
    write_table(tmp_path / "found.txt", write_video(tmp_path / "a.mp4", 60))
    options = "--detections", "found.txt", "--out", "out", "--no-video"
    command = [sys.executable, "-c", WITH_LITTLE_ROOM, "track", "a.mp4", *options]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.returncode == 1 and "steadytrack: cannot write in out: " in run.stderr
    records = list(map(json.loads, (tmp_path / "out" / "a.jsonl").read_text().splitlines()))
    assert 10 < len(records) <= read_results(tmp_path / "out" / "a.txt").frames[-1] < 60


def test_an_unwritable_folder_is_refused_before_a_model_is_loaded(tmp_path, monkeypatch):
    def forbidden(**_):  # Permissions would not stop root.
        raise PermissionError(errno.EACCES, "Permission denied")

    write_video(tmp_path / "a.mp4", 1)
    monkeypatch.setattr(tempfile, "TemporaryFile", forbidden)
    message = refusal("track", tmp_path / "a.mp4", "--out", tmp_path / "out", "--model", "absent")
    assert message.endswith(f"cannot write in {tmp_path / 'out'}: Permission denied")


@pytest.mark.parametrize("offline", [False, True])
def test_unreadable_input_empties_no_earlier_file(tmp_path, offline):
    (write_sequence(tmp_path / "a", 1) / "img1" / "000001.jpg").write_text("not an image")
    earlier = [tmp_path / f"a{end}" for end in (".txt", ".det.txt", ".camera_motion.txt")]
    for path in earlier:
        path.write_text("earlier")
    reader = SimpleNamespace(
        size=SIZE, classes=("person",), track=lambda source, *_: source.frames()
    )
    job = TrackingJob(tmp_path, video=False, offline=offline, save_detections=True)
    with pytest.raises(InputError, match="not a readable image"):
        job.run(FrameFolder(tmp_path / "a"), reader)
    assert [path.read_text() for path in earlier] == ["earlier"] * 3


def test_two_sources_of_one_name_are_refused(tmp_path):
    for folder in ("monday", "tuesday"):
        write_video(tmp_path / "in" / folder / "door.mp4", 1)
    assert "named door" in refusal("track", tmp_path / "in", "--out", tmp_path / "out")
