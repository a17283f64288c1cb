"""`track --zones` and `--clips`, on stored boxes over a plain video."""

import csv
import json
import re
import shutil
import subprocess
from html import unescape
from urllib.parse import unquote

import numpy as np
import pytest
from support.commands import refusal, steadytrack
from support.videos import encode

from steadytrack.formats.mot_files import write_table
from steadytrack.media.video import Video
from steadytrack.outputs.visits.page import write_page
from steadytrack.outputs.visits.records import Footage, write_footage
from steadytrack.outputs.writers import clips
from steadytrack.structures.box_table import BoxTable

SHAPES = [
    dict(label="=gate", shape_type="line", points=[[160, 0], [160, 180]]),
    dict(label="yard", shape_type="rectangle", points=[[200, 60], [244, 180]]),
]


def track(folder, *flags, name="door", began="2024-03-01T22:15:00Z"):
    """12 s at 10 frames a second. One walks to the right from 2 s to 4 s, one back from 8 s."""
    video = folder / f"{name}.mp4"
    images = [np.full((90, 160, 3), 90, np.uint8)] * 120
    encode(video, images, rate=10, metadata={"creation_time": began} if began else {})
    lefts = np.concatenate([np.linspace(40, 140, 21), np.linspace(140, 40, 21)])
    boxes = lefts[:, None] * [1, 0, 1, 0] + [-12, 30, 12, 70]
    frames = [*range(21, 42), *range(81, 102)]
    write_table(folder / "found.txt", BoxTable.of(frames, -1, boxes, 0.9))
    steadytrack(
        "track", video, "--detections", folder / "found.txt", "--out", folder / "out", *flags
    )
    return folder / "out"


def rows(path, *columns):
    with path.open(newline="") as file:
        return [tuple(row[name] for name in columns) for row in csv.DictReader(file)]


@pytest.mark.parametrize("flags", [[], ["--offline"]])
def test_zones_are_counted_and_drawn(tmp_path, flags):
    (tmp_path / "z.json").write_text(
        json.dumps(dict(imageWidth=320, imageHeight=180, shapes=SHAPES))
    )
    out = track(tmp_path, "--zones", tmp_path / "z.json", *flags)
    events = rows(out / "door.zones.csv", "zone", "event", "how", "time_s", "clock", "dwell_s")
    assert [event[:3] for event in events] == [
        ("'=gate", "crossing", "right"),
        *[("yard", "entry", "crossed"), ("yard", "exit", "crossed")] * 2,
        ("'=gate", "crossing", "left"),
    ]
    assert float(events[0][3]) == pytest.approx(2.85, abs=0.11) and ":02." in events[0][4]
    assert float(events[2][5]) == pytest.approx(0.4, abs=0.11)
    totals = rows(out / "door.zone_totals.csv", "event", "direction", "count")
    assert totals[:2] == [("crossing", "left", "1"), ("crossing", "right", "1")]
    assert totals[2:] == [("entry", "", "2"), ("exit", "", "2")]

    first, still_empty, *_, last = (f.image.astype(int) for f in Video(out / "door.mp4").frames())
    height, width = first.shape[:2]
    blue, _, red = first[height * 9 // 10, width // 2]
    assert red > blue + 100
    # The counts at the top of the line change only when somebody has crossed it.
    changes = [np.abs(later - first)[:24].max() for later in (still_empty, last)]
    assert changes[0] < 60 < changes[1]


def test_a_bad_zone_file_is_refused_before_a_model_is_loaded(tmp_path):
    (tmp_path / "z.json").write_text("[]")
    flags = "--zones", tmp_path / "z.json", "--model", "absent"
    assert 'no "shapes"' in refusal("track", tmp_path, "--out", tmp_path / "out", *flags)


def test_each_visit_has_a_clip_with_a_lead_in_and_out(tmp_path):
    folder = track(tmp_path, "--clips", "--no-video") / "door.clips"
    assert sorted(path.stem for path in folder.iterdir()) == ["1", "1", "2", "2", "visits"]
    first, second = json.loads((folder / "visits.json").read_text())["clips"]
    times = [first[key] for key in ("start", "first_seen", "last_seen", "end")]
    assert times == pytest.approx([1, 2, 4, 6], abs=0.35)
    assert first["ids"] == {"person": [1]} and second["first_seen"] == pytest.approx(8, abs=0.35)
    assert Video(folder / "1.mp4").length == round(10 * (first["end"] - first["start"])) + 1


def test_a_long_visit_is_cut_and_a_long_run_renews_its_page(tmp_path, monkeypatch):
    monkeypatch.setattr(clips, "_LONGEST", 2.0)
    monkeypatch.setattr(clips, "_RENEW_EVERY", 0.0)
    monkeypatch.setattr(clips.VisitClips, "_page_due", 0.0)
    monkeypatch.setattr(clips.VisitClips, "finish", lambda *_: None)
    out = track(tmp_path, "--clips", "--no-video")
    assert (out / "visits.html").exists() and len(list(out.glob("door.clips/*.mp4"))) == 4


def three_cameras(folder):
    track(folder, "--clips", "--no-video", name="<b>door #1", began="2024-03-01T22:15:12Z")
    track(folder, "--clips", "--no-video", name="gate")
    return track(folder, "--clips", "--no-video", name="no clock", began=None) / "visits.html"


def test_one_page_lines_cameras_up_by_the_clock_and_links_only_to_its_files(tmp_path):
    path = three_cameras(tmp_path)
    page = path.read_text()
    assert "<h1>6 visits" in page and "<b>door" not in page and "<script" not in page
    links = [unescape(link) for link in re.findall(r'(?:href|src)="([^"]*)"', page)]
    files = [link for link in links if not link.startswith(("#", "data:"))]
    assert len(files) == 12 and all((path.parent / unquote(link)).is_file() for link in files)
    assert all(f'id="{link[1:]}"' in page for link in links if link.startswith("#"))
    lefts = [float(left) for left in re.findall(r'class="visit".*?left:([\d.]+)%', page)]
    seconds = np.array([14 / 24, 20 / 24, 2 / 24, 8 / 24, 2 / 12, 8 / 12])
    assert lefts == pytest.approx(100 * seconds, abs=3)


@pytest.mark.parametrize(
    ("second_start", "lanes"), [("22:16", ["yard"]), ("22:15", ["yard/a", "yard/b"])]
)
def test_a_folders_recordings_are_one_camera_unless_they_overlap(tmp_path, second_start, lanes):
    for name, start in ("a", "22:15"), ("b", second_start):
        footage = Footage(f"2024-03-01T{start}:00+01:00", 0.0, 60.5)
        write_footage(tmp_path / "yard" / f"{name}.clips", footage)
    write_page(tmp_path / "visits.html")
    assert re.findall(r"<div>(.+)</div>", (tmp_path / "visits.html").read_text()) == lanes


def test_a_page_that_is_not_ours_is_kept(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "visits.html").write_text("mine")
    out = track(tmp_path, "--clips", "--no-video")
    assert (out / "visits.html").read_text() == "mine" and (out / "visits-2.html").exists()


@pytest.mark.skipif(not shutil.which("chromium"), reason="no Chromium")
def test_a_browser_shows_the_pictures_from_the_disk(tmp_path):
    page = track(tmp_path, "--clips", "--no-video", name="door #1 ü") / "visits.html"
    probe = "<script>onload = () => document.title = [...document.images].map(i => i.naturalWidth)"
    page.write_text(page.read_text().replace(' loading="lazy"', "") + probe + "</script>")
    flags = "--headless --no-sandbox --disable-gpu --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --disable-quic --dump-dom"
    command = ["chromium", *flags.split(), f"--user-data-dir={tmp_path / 'profile'}", page.as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=300, check=True)
    assert "<title>400,400</title>" in shown.stdout
