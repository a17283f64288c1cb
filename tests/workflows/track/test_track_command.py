import csv
import json
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from support.blobs import SIZE, write_sequence, write_video
from support.boxes import write_scene
from support.commands import refusal, steadytrack

from steadytrack.evaluation.summary import score_sequences
from steadytrack.formats.mot_files import read_results
from steadytrack.media.drawing import brightened, track_colour
from steadytrack.media.images import read_image, write_image
from steadytrack.media.video import Video


def people_in(path):
    return list(csv.DictReader(Path(path).read_text(encoding="utf-8").splitlines()))


def test_all_outputs(track, clip, capsys):
    track(clip[0])
    tracks = read_results("out/é clip.txt")
    assert score_sequences({"a": clip[1]}, {"a": tracks}).combined["IDF1"] > 90
    assert "2 tracked in 30 frames" in capsys.readouterr().out

    last = json.loads(Path("out/é clip.jsonl").read_text().splitlines()[-1])
    assert (last["frame"], last["time"]) == (30, pytest.approx(29 / 30))
    assert [one["class"] for one in last["tracks"]] == ["person"] * 2
    np.testing.assert_allclose([one["box"] for one in last["tracks"]], tracks.boxes[-2:], atol=0.02)

    people = people_in("out/é clip.people.csv")
    assert [(row["id"], row["last_seen_s"]) for row in people] == [("1", "0.967"), ("2", "0.967")]
    thumbnail = read_image(Path("out", people[0]["thumbnail"]))
    assert thumbnail.std() > 20 and thumbnail.shape[0] / thumbnail.shape[1] == pytest.approx(2, 0.2)

    with av.open("out/é clip.mp4") as video:
        codec = video.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
    frame = list(Video("out/é clip.mp4").frames())[-1]
    left, top = (tracks.boxes[-1, :2] * frame.source_size / SIZE).astype(int)
    drawn = frame.image[max(top - 9, 0) : top + 9, left:]
    assert np.abs(drawn.astype(int) - track_colour(tracks.ids[-1])).sum(axis=2).min() < 40


def test_a_flicker_is_not_counted_as_a_person(track, tmp_path, capsys):
    walk = [(10 + index, 60) for index in range(20)]
    places = [None] * 3 + [(150, 20)] * 5 + [None] * 10 + walk + [None] * 3
    track(write_scene(tmp_path / "a.mp4", places, size=SIZE), "--every", 1, "--preset", "bytetrack")
    assert "1 tracked in 41 frames, and 1 seen too briefly" in capsys.readouterr().out
    assert [row["id"] for row in people_in("out/a.people.csv")] == ["2"]
    assert [path.name for path in Path("out/a.people").iterdir()] == ["2.jpg"]


def test_the_thumbnail_is_of_the_whole_figure(track, tmp_path):
    places = [(SIZE[0] - 10 - index, 60) for index in range(40)]
    track(write_scene(tmp_path / "a.mp4", places, size=SIZE))
    height, width = read_image("out/a.people/1.jpg").shape[:2]
    assert width / height > 0.4


def test_clock_times(track, clip):
    track(clip[0], "--start-time", "2027-01-05T23:59:59.500+01:00", "--no-video")
    assert (
        people_in("out/é clip.people.csv")[0]["last_seen_clock"] == "2027-01-06T00:00:00.466+01:00"
    )
    first = json.loads(Path("out/é clip.jsonl").read_text().splitlines()[0])
    assert first["clock"] == "2027-01-05T23:59:59.500+01:00"


def test_time_range_and_mask(track, clip):
    mask = np.zeros((20, 30, 3), np.uint8)
    mask[10:] = 255
    write_image(Path("mask.png"), mask)
    track(clip[0], "--start", "0:00.49", "--end", 0.81, "--ignore-mask", "mask.png")
    tracks = read_results("out/é clip.txt")
    assert tracks.frames.tolist() == list(range(16, 26)) and (tracks.boxes[:, 1] < 30).all()
    assert "no frames from 9 s" in track(clip[0], "--start", 9, run=refusal)


def test_offline_fills_a_gap(track, tmp_path):
    folder = write_sequence(tmp_path / "a", 30, seed=20)
    for number in range(12, 18):
        write_image(folder / "img1" / f"{number:06d}.jpg", np.full((*SIZE[::-1], 3), 90, np.uint8))
    track(folder, out="online")
    track(folder, "--offline")
    assert 15 not in read_results("online/a.txt").frames
    assert (
        len(set(read_results("out/a.txt").frames)) == len(list(Video("out/a.mp4").frames())) == 30
    )


@pytest.mark.parametrize("offline", [(), ("--offline",)])
def test_dark_video_is_written_cleaned(track, tmp_path, offline):
    path = write_scene(tmp_path / "a.mp4", [(60, 40)] * 12, SIZE, ground=5, figure=12, noise=3)
    track(path, *offline)
    track(path, *offline, "--front-end", "off", out="plain")
    grain = [
        np.median(
            [cv2.Laplacian(f.image[..., 1], cv2.CV_32F).std() for f in Video(name).frames(SIZE)]
        )
        for name in ("out/a.mp4", "plain/a.mp4")
    ]
    assert grain[0] < 0.6 * grain[1]


@pytest.mark.parametrize("offline", [(), ("--offline",)])
def test_blur_hides_even_a_weak_detection(track, finder, tmp_path, monkeypatch, offline):
    stripes = np.full((*SIZE[::-1], 3), 90, np.uint8)
    for left in (30, 120):
        stripes[40:90, left : left + 24] = (np.arange(24) // 3 % 2 * 255)[:, None]
    for number in range(9):
        write_image(tmp_path / "a" / f"{number}.png", stripes)
    found = (
        np.array([[30.0, 40, 54, 90], [120, 40, 144, 90]]),
        np.array([0.9, 0.06]),
        np.zeros(2, int),
    )
    monkeypatch.setattr(type(finder), "__call__", lambda *_: found)

    def contrast(out):
        pictures = np.stack([frame.image for frame in Video(f"{out}/a.mp4").frames(SIZE)])
        thumbnail = read_image(f"{out}/a.people/1.jpg")
        parts = pictures[:, 60:80, 35:49], pictures[:, 60:80, 125:139], thumbnail[50:110, 20:-20]
        return np.array([part.std() for part in parts])

    track("a", *offline, out="plain")
    track("a", *offline, "--blur")
    assert (contrast("plain") > 80).all() and (contrast("out") < 25).all()


def test_show(track, clip, monkeypatch):
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    monkeypatch.delenv("DISPLAY", raising=False)
    assert "needs a screen" in track(clip[0], "--show", run=refusal)
    shown = []
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr(cv2, "imshow", lambda title, picture: shown.append(title))
    monkeypatch.setattr(cv2, "waitKey", lambda _: ord("q") if len(shown) == 5 else -1)
    monkeypatch.setattr(cv2, "destroyWindow", lambda title: shown.append(None))
    track(clip[0], "--show")
    assert shown == ["é clip"] * 5 + [None]
    assert len(Path("out/é clip.jsonl").read_text().splitlines()) == 5


def test_saved_detections_give_the_same_tracks_at_a_variable_rate(track, tmp_path):
    write_video(tmp_path / "a.mp4", 30, seed=20, times=np.cumsum([0.03, 0.03, 0.2] * 10))
    track("a.mp4", "--save-detections")
    first = read_results("out/a.txt")
    stored = "--detections", "out/a.det.txt", "--camera-motion", "out/a.camera_motion.txt"
    steadytrack("track", "a.mp4", *stored, "--out", "out")
    again = read_results("out/a.txt")
    assert again.ids.tolist() == first.ids.tolist() and Path("out/a.det.txt").exists()
    np.testing.assert_allclose(again.boxes, first.boxes, atol=0.03)


def test_stored_detections_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frames = [*range(5), *range(9_000_000, 9_000_005)]
    Path("a.txt").write_text("".join(f"{frame},-1,10,10,20,40,0.9,2\n" for frame in frames))
    command = "track", "--detections", "a.txt", "--out", "out"
    steadytrack(*command)
    tracks = read_results("out/a.txt")
    assert [path.name for path in Path("out").glob("a*")] == ["a.txt"]
    assert tracks.frames[[0, -1]].tolist() == [0, 9_000_004] and set(tracks.classes) == {2}
    assert set(tracks.ids) == {1, 2}
    assert "has a frame 0" in refusal(*command, "--cvat")
    assert "names each, in order" in refusal(*command, "--classes", "car")


def test_stored_classes_take_their_names_and_stay_text(clip, tmp_path):
    (tmp_path / "a.txt").write_text("".join(f"{n},-1,10,10,20,40,0.9,2\n" for n in range(1, 31)))
    stored = "--detections", tmp_path / "a.txt", "--classes", "person", "=1+1"
    steadytrack("track", clip[0], *stored, "--out", tmp_path / "out", "--no-video")
    assert [row["class"] for row in people_in(tmp_path / "out/é clip.people.csv")] == ["'=1+1"]


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("--detections d.txt --size 64x64", "--size"),
        ("--detections d.txt --save-detections", "--save-detections"),
        ("--detections d.txt --runtime torch", "--runtime"),
        ("--detections d.txt --device cpu", "--device"),
        ("--detections d.txt --every 2", "--every"),
        ("--detections d.txt --blur", "--blur needs the footage"),
        ("--detections d.txt --show", "--show needs the footage"),
        ("a.mp4 b.mp4 --detections d.txt", "one source"),
        ("a.mp4 --camera-motion d.txt", "--camera-motion"),
        ("a.mp4 --preview --blur", "--blur"),
        ("a.mp4 --preview --front-end off", "--front-end"),
        ("a.mp4 --every 2 --save-detections", "--save-detections"),
        ("a.mp4 --blur --classes car", "must include person"),
        ("a.mp4 b.mp4 --start-time 2027-01-05T22:00", "one source"),
    ],
)
def test_a_flag_that_would_do_nothing_is_refused(tmp_path, monkeypatch, flags, named):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DISPLAY", ":0")
    for name in ("a.mp4", "b.mp4", "d.txt"):
        Path(name).touch()
    assert named in refusal("track", *flags.split(), "--out", "out")


def test_dark_frames_are_lifted_for_display_and_bright_ones_are_not():
    dark, bright = (np.full((16, 16, 3), level, np.uint8) for level in (4, 120))
    assert 70 < brightened(dark).mean() < 110 and (brightened(bright) == bright).all()
