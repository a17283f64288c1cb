import csv
import json
import signal
from unittest import mock

import av
import numpy as np
import pytest
from support.blobs import SIZE, write_sequence, write_video
from support.commands import refusal, steadytrack

from steadytrack.evaluation.summary import score_sequences
from steadytrack.formats.mot_files import read_results
from steadytrack.media.drawing import brightened, track_colour
from steadytrack.media.images import read_image, write_image
from steadytrack.media.video import Video
from steadytrack.outputs import files as outputs


@pytest.fixture
def clip(tmp_path):
    """The path of 30 frames of video, and their labels."""
    return tmp_path / "é clip.mp4", write_video(tmp_path / "é clip.mp4", 30, seed=20)


@pytest.fixture
def track(blob_checkpoint, tmp_path):
    def run(source, *options, out="out", run=steadytrack):
        return run(
            "track", source, "--out", tmp_path / out, "--checkpoint", blob_checkpoint, *options
        )

    return run


def frame_counts(folder, name="é clip"):
    text = len(np.unique(read_results(folder / f"{name}.txt").frames))
    lines = len((folder / f"{name}.jsonl").read_text().splitlines())
    return text, lines, sum(1 for _ in Video(folder / f"{name}.mp4").frames())


def test_all_outputs(track, clip, tmp_path, capsys):
    track(clip[0])
    out = tmp_path / "out"
    tracks = read_results(out / "é clip.txt")
    assert score_sequences({"a": clip[1]}, {"a": tracks}).combined["IDF1"] > 90
    assert "2 tracked in 30 frames" in capsys.readouterr().out

    last = json.loads((out / "é clip.jsonl").read_text().splitlines()[-1])
    assert (last["frame"], last["time"]) == (30, pytest.approx(29 / 30))
    assert [one["class"] for one in last["tracks"]] == ["person"] * 2
    np.testing.assert_allclose([one["box"] for one in last["tracks"]], tracks.boxes[-2:], atol=0.02)

    people = list(csv.DictReader((out / "é clip.people.csv").open(encoding="utf-8")))
    assert [(row["id"], row["last_seen_s"]) for row in people] == [("1", "0.967"), ("2", "0.967")]
    assert read_image(out / people[0]["thumbnail"]).std() > 20

    with av.open(str(out / "é clip.mp4")) as video:
        codec = video.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
    left, top = tracks.boxes[-1, :2].astype(int)
    drawn = list(Video(out / "é clip.mp4").frames())[-1].image[max(top - 9, 0) : top + 9, left:]
    assert np.abs(drawn.astype(int) - track_colour(tracks.ids[-1])).sum(axis=2).min() < 40


def test_a_folder_of_sequences_in_any_order(track, tmp_path):
    for folder, names in (("one", "ab"), ("two", "ba")):
        for seed, name in enumerate(names):
            write_sequence(tmp_path / folder / name, 6, seed)
        track(tmp_path / folder, "--no-video", out=f"out-{folder}")
    first = (tmp_path / "out-one" / "b.txt").read_text()
    assert first and first == (tmp_path / "out-two" / "a.txt").read_text()
    assert not list(tmp_path.glob("out-*/*.mp4"))


def test_time_range_and_mask(track, clip, tmp_path):
    mask = np.zeros((20, 30, 3), np.uint8)
    mask[10:] = 255
    write_image(tmp_path / "mask.png", mask)
    track(clip[0], "--start", "0:00.49", "--end", 0.81, "--ignore-mask", tmp_path / "mask.png")
    tracks = read_results(tmp_path / "out" / "é clip.txt")
    assert tracks.frames.tolist() == list(range(16, 26)) and (tracks.boxes[:, 1] < 30).all()
    assert "no frames from 9 s" in track(clip[0], "--start", 9, run=refusal)


def test_offline_fills_a_gap(track, tmp_path):
    folder = write_sequence(tmp_path / "a", 20, seed=20)
    for number in (9, 10, 11):
        write_image(folder / "img1" / f"{number:06d}.jpg", np.full((*SIZE[::-1], 3), 90, np.uint8))
    track(folder, out="online")
    track(folder, "--offline")
    assert 10 not in read_results(tmp_path / "online" / "a.txt").frames
    assert frame_counts(tmp_path / "out", "a") == (20, 20, 20)


def test_saved_detections_give_the_same_tracks(track, clip, tmp_path):
    track(clip[0], "--save-detections", "--preset", "ocsort")
    stored = "--detections", tmp_path / "out" / "é clip.det.txt", "--preset", "ocsort"
    motion = "--camera-motion", tmp_path / "out" / "é clip.camera_motion.txt"
    steadytrack("track", *stored, *motion, "--out", tmp_path / "alone")
    steadytrack("track", clip[0], *stored, "--out", tmp_path / "drawn")
    first = read_results(tmp_path / "out" / "é clip.txt")
    for folder in ("alone", "drawn"):
        again = read_results(tmp_path / folder / "é clip.txt")
        assert again.ids.tolist() == first.ids.tolist()
        np.testing.assert_allclose(again.boxes, first.boxes, atol=0.03)
    assert frame_counts(tmp_path / "drawn") == (30, 30, 30)


@pytest.mark.parametrize("offline", [(), ("--offline",)])
def test_ctrl_c_leaves_whole_files(track, clip, tmp_path, monkeypatch, offline):
    write = outputs.DetectionsText.write

    def interrupting(self, result):
        write(self, result)
        if result.frame.index == 11:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(outputs.DetectionsText, "write", interrupting)
    with pytest.raises(SystemExit, match="130"):
        track(clip[0], "--save-detections", *offline)
    assert frame_counts(tmp_path / "out") == (12, 12, 12)


def test_a_truncated_video_keeps_what_was_finished(track, tmp_path):
    with mock.patch("steadytrack.media.video_writer._MUXING", {"movflags": "faststart"}):
        write_video(path := tmp_path / "cut.mp4", 200)
    path.write_bytes(path.read_bytes()[: int(0.8 * path.stat().st_size)])
    assert "cut.mp4" in track(path, run=refusal)
    text, lines, pictures = frame_counts(tmp_path / "out", "cut")
    assert 50 < text == lines == pictures < 200


def test_a_corrupt_frame_keeps_what_was_finished(track, tmp_path):
    folder = write_sequence(tmp_path / "a", 9)
    (folder / "img1" / "000007.jpg").write_bytes(b"not an image")
    assert "000007.jpg: not a readable image" in track(folder, run=refusal)
    assert frame_counts(tmp_path / "out", "a") == (6, 6, 6)


def test_a_full_disk_is_named(track, clip, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "é clip.jsonl").symlink_to("/dev/full")
    assert "No space left" in track(clip[0], run=refusal)
    assert len(read_results(tmp_path / "out" / "é clip.txt")) > 0


def test_bad_input_destroys_nothing(track, clip, tmp_path):
    before = clip[0].read_bytes()
    (tmp_path / "notes.mp4").write_text("not a video")
    assert "would be overwritten" in track(clip[0], out=".", run=refusal)
    assert "not a readable video" in track(tmp_path / "notes.mp4", run=refusal)
    assert "no such file" in track(tmp_path / "absent", run=refusal)
    assert "neither a file nor one of" in track(clip[0], "--preset", "fast", run=refusal)
    assert "no class 'car'" in track(clip[0], "--classes", "car", run=refusal)
    assert "notes.mp4" in track(clip[0], out="notes.mp4/out", run=refusal)
    assert clip[0].read_bytes() == before


def test_dark_frames_are_lifted_for_display_and_bright_ones_are_not():
    dark, bright = (np.full((16, 16, 3), level, np.uint8) for level in (4, 120))
    assert 70 < brightened(dark).mean() < 110 and (brightened(bright) == bright).all()


def test_a_class_name_is_never_a_formula():
    assert [outputs._as_text(name) for name in ("=1+1", "cat")] == ["'=1+1", "cat"]
