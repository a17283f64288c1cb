import gc
import json
import math
import threading
import tracemalloc
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from support.blobs import blob_frames, write_sequence, write_video
from support.commands import refusal

from steadytrack.formats.mot_files import read_results
from steadytrack.media.frames import Source
from steadytrack.media.images import ArrayFrame
from steadytrack.workflows import footage


@pytest.fixture
def night(tmp_path):
    for seed, name in enumerate(["door/1.mp4", "door/2.mp4", "yard/1.mp4"]):
        write_video(tmp_path / "night" / name, 9, seed)
    return "night"


def rows_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*.txt"))


def test_a_folder_keeps_its_subfolders_and_goes_on_past_a_bad_file(track, night, capsys):
    Path("night/door/0.mp4").write_bytes(b"\0" * 100)
    assert track(night, run=refusal).endswith("1 of 4 sources had faults: door/0")
    assert rows_in("out") == ["door/1.txt", "door/2.txt", "yard/1.txt"]
    printed = capsys.readouterr()
    assert "0.mp4: not a readable video" in printed.err and "6 tracked in 27 frames" in printed.out


def test_finished_sources_are_not_done_again(track, night, finder, tmp_path, capsys):
    track(night)
    each, finder.calls = finder.calls // 3, 0
    Path("out/door/2.jsonl").unlink()
    write_video(tmp_path / "night/yard/2.mp4", 9)
    track(night)
    assert finder.calls == 2 * each and Path("out/door/2.jsonl").exists()
    assert "8 tracked in 36 frames" in capsys.readouterr().out
    track(night, "--preset", "bytetrack")
    assert finder.calls == 6 * each and len(rows_in("out")) == 4


def test_several_named_sources(track, night):
    track("night/door", "night/yard", "night/door/1.mp4", "--no-video")
    assert rows_in("out") == ["door/1.txt", "door/2.txt", "yard/1.txt"]
    track("night/door/1.mp4", "night/yard/1.mp4", "--no-video", out="files")
    assert rows_in("files") == ["1-2.txt", "1.txt"]


def test_sequences_stand_side_by_side_and_their_order_changes_nothing(track, tmp_path):
    for folder, names in (("one", "ab"), ("two", "ba")):
        for seed, name in enumerate(names):
            write_sequence(tmp_path / folder / "train" / name, 6, seed)
        track(folder, "--no-video", out=f"out-{folder}")
    first = Path("out-one/b.txt").read_text()
    assert first and first == Path("out-two/a.txt").read_text()


@pytest.mark.parametrize(
    "variables",
    [
        ("RANK", "WORLD_SIZE", "TORCHELASTIC_RUN_ID"),
        ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_JOB_ID"),
    ],
)
def test_ranks_share_the_files_and_the_last_one_sums_up(
    track, night, monkeypatch, capsys, variables
):
    Path("night/door/0.mp4").write_bytes(b"\0" * 100)
    for name, value in zip(variables, ("0", "2", "7"), strict=True):
        monkeypatch.setenv(name, value)
    track(night)
    assert rows_in("out") == ["door/2.txt"] and "In all" not in capsys.readouterr().out
    monkeypatch.setenv(variables[0], "1")
    assert "door/0" in track(night, run=refusal)
    assert len(rows_in("out")) == 3 and "6 tracked in 27 frames" in capsys.readouterr().out


def test_a_batch_script_without_srun_does_all_the_files(track, night, monkeypatch):
    for name, value in dict(SLURM_PROCID="0", SLURM_NTASKS="4", SLURM_JOB_ID="7").items():
        monkeypatch.setenv(name, value)
    track(night, "--no-video")
    assert len(rows_in("out")) == 3


class Feed(Source):
    """A live source that sends a frame at each of `times`, once `meeting` is complete."""

    is_live = True

    def __init__(self, name, times, meeting=None):
        self.name = self.location = name
        self.times, self.meeting, self.start_time = times, meeting, datetime(2027, 1, 5, 22, 30)

    def raw_frames(self, start=0.0, end=math.inf):
        for index, (image, _) in enumerate(blob_frames(len(self.times))):
            if self.meeting:
                self.meeting.wait(timeout=60)
            yield ArrayFrame(index, self.times[index], image)


def test_live_sources_run_at_once_and_a_restart_keeps_the_first_results(track, monkeypatch):
    meeting = threading.Barrier(3)
    feeds = {name: Feed(name, np.arange(9) / 15, meeting) for name in "abc"}
    monkeypatch.setattr(footage, "find_sources", lambda name, **_: [feeds[name]])
    for _ in range(2):
        track(*feeds)
    assert rows_in("out") == [f"{name}{number}.txt" for name in "abc" for number in ("-2", "")]
    assert all(len(read_results(f"out/{name}")) == 18 for name in rows_in("out"))


def test_a_live_run_rolls_its_files_over_by_the_hour(track, monkeypatch):
    feed = Feed("gate", [0.0, *(3599.5 + np.arange(10) / 10), 7300.0])
    monkeypatch.setattr(footage, "find_sources", lambda name, **_: [feed])
    track("gate")
    names = ["gate", "gate-20270105-2330", "gate-20270106-0030"]
    lines = [Path(f"out/{name}.jsonl").read_text().splitlines() for name in names]
    assert list(map(len, lines)) == [6, 5, 1]
    before, after = (json.loads(line)["tracks"] for line in (lines[0][-1], lines[1][0]))
    assert before and [one["id"] for one in before] == [one["id"] for one in after]


def test_memory_is_flat_over_a_day(track, monkeypatch):
    held = {}

    class Day(Feed):
        def raw_frames(self, *_):
            for hour in range(25):
                if hour in (4, 24):
                    gc.collect()
                    held[hour] = tracemalloc.get_traced_memory()[0]
                for step, (image, _) in enumerate(blob_frames(4, seed=hour)):
                    yield ArrayFrame(4 * hour + step, 3600 * hour + step / 10, image)

    monkeypatch.setattr(footage, "find_sources", lambda name, **_: [Day("gate", [])])
    tracemalloc.start()
    try:
        track("gate", "--no-video")
    finally:
        tracemalloc.stop()
    assert len(rows_in("out")) == 25 and held[24] - held[4] < 100_000
