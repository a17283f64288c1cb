import base64
import json
from html.parser import HTMLParser

import cv2
import numpy as np
import pytest
from support.blobs import blob_frames, write_sequence, write_video
from support.commands import refusal, steadytrack

from steadytrack.formats.mot_files import read_labels, write_table
from steadytrack.media.images import write_image
from steadytrack.outputs.report.timeline import MAX_LANES
from steadytrack.structures.box_table import BoxTable


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text.strip())

    def find(self, name, kind=None):
        return [a for tag, a in self.tags if tag == name and kind in (None, a.get("class"))]

    def pictures(self):
        files = (base64.b64decode(image["href"].split(",")[1]) for image in self.find("image"))
        return [cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR) for file in files]


@pytest.fixture
def report(tmp_path):
    def run(*arguments):
        steadytrack("eval", *arguments, "--report", tmp_path / "new" / "report.html")
        return Page(tmp_path / "new" / "report.html")

    return run


def write_flawed(path, labels):
    """Person 1 is missed in frame 25 and comes back as track 7; frame 33 has a false box."""
    ids = np.where((labels.ids == 1) & (labels.frames > 25), 7, labels.ids)
    kept = BoxTable.of(labels.frames, ids, labels.boxes)[(labels.frames != 25) | (ids != 1)]
    write_table(path, BoxTable.concatenate([kept, BoxTable.of(33, 9, [180, 0, 190, 9])]))
    return path


def shows(picture, number):
    """Whether the picture is that frame of the blocks, and no other."""
    images = [image for image, _ in blob_frames(40)]
    small = cv2.resize(picture, images[0].shape[1::-1], interpolation=cv2.INTER_AREA)
    return np.argmin([cv2.norm(small, image) for image in images]) + 1 == number


def test_two_result_sets_side_by_side(tmp_path, report, capsys):
    labels = write_sequence(tmp_path / "a", 40) / "gt" / "gt.txt"
    write_table(perfect := tmp_path / "good" / "a.txt", read_labels(labels))
    flawed = write_flawed(tmp_path / "bad" / "a.txt", read_labels(labels))
    page = report(tmp_path / "a", perfect, flawed, "--json")

    scores = json.loads(capsys.readouterr().out)["results"]
    assert [one["combined"]["IDSW"] for one in scores.values()] == [0, 1]
    # Combined, by class and by sequence.
    assert page.texts.count(f"{scores['bad/a.txt']['combined']['HOTA']:.2f}") >= 3
    assert {"Frames 25 to 25: missed", "Frame 26: switch to track 7"} <= set(page.texts)
    assert page.texts.count("Frames 1 to 40: track 2") == 2 and len(page.find("circle")) == 1
    assert "bad/a.txt: 0 missed, 1 false, 0 switched" in page.texts
    switch, false_box = page.pictures()
    assert shows(switch, 26) and shows(false_box, 33)
    assert [box["x"] for box in page.find("rect", "false")] == ["180.0"]
    links = [a[key] for _, a in page.tags for key in ("href", "src") if key in a]
    assert links and all(link.startswith(("#", "data:")) for link in links)


def test_pictures_from_a_video_in_a_split(tmp_path, report):
    write_table(tmp_path / "labels.txt", labels := write_video(tmp_path / "clip.mp4", 40))
    inputs = tmp_path / "labels.txt", write_flawed(tmp_path / "mine.txt", labels)
    assert not report(*inputs).pictures()
    page = report(*inputs, "--split", "val-half", "--footage", tmp_path / "clip.mp4")
    assert "Frame 26" in page.texts and shows(page.pictures()[0], 26)
    write_video(tmp_path / "short.mp4", 30)
    options = "--report", tmp_path / "r.html", "--footage", tmp_path / "short.mp4"
    assert "ends before frame 33" in refusal("eval", *inputs, *options)


def test_dark_frames_are_brightened_and_no_results_are_all_misses(tmp_path, report):
    write_image(tmp_path / "a" / "img1" / "1.png", np.full((64, 64, 3), 5, np.uint8))
    write_table(tmp_path / "a" / "gt" / "gt.txt", BoxTable.of(1, 1, [0, 0, 9, 9]))
    (tmp_path / "a.txt").touch()
    page = report(tmp_path / "a", tmp_path / "a.txt")
    assert page.pictures()[0].mean() > 60 and "Frames 1 to 1: missed" in page.texts


def test_names_stay_text(tmp_path, report):
    name = '<img src=x onerror="a">{{ 7 }}&é'
    both = BoxTable.of(1, [1, 2], [[0, 0, 9, 9], [20, 0, 29, 9]], classes=[1, 2])
    for folder in ("labels", name):
        write_table(tmp_path / folder / f"{name}.txt", both)
    page = report(tmp_path / "labels", tmp_path / name, "--classes", name, "<b>", "absent")
    assert {name, "<b>", f"{name} 1"} <= set(page.texts)
    assert not page.find("img") and not page.find("b")


def test_a_crowd_is_cut_down_to_the_identities_with_errors(tmp_path, report):
    ids = np.arange(MAX_LANES + 50)
    crowd = BoxTable.of(1, ids, 20 * ids[:, None] + [0, 0, 9, 9])
    write_table(tmp_path / "labels.txt", crowd)
    write_table(tmp_path / "mine.txt", crowd[:-3])
    page = report(tmp_path / "labels.txt", tmp_path / "mine.txt")
    assert (len(page.find("rect")), len(page.find("rect", "miss"))) == (MAX_LANES, 3)


def test_refusals_destroy_nothing(tmp_path):
    for name in ("labels/a.txt", "labels/b.txt", "a.txt", "b.txt", "a.html"):
        write_table(tmp_path / name, BoxTable.of(1, 1, [0, 0, 9, 9]))
    labels, first, odd = tmp_path / "labels", tmp_path / "a.txt", tmp_path / "a.html"
    write_video(tmp_path / "other.mp4", 1)
    page = "--report", tmp_path / "r.html"
    for arguments, cause in [
        ((first, "--report", first), "ends in .html"),
        ((odd, "--report", odd), "would be overwritten"),
        ((first, "--report", first / "r.html"), "a.txt"),
        ((first, *page, "--detection"), "does not go with"),
        ((first, "--footage", tmp_path), "--report"),
        ((tmp_path, *page, "--footage", tmp_path / "other.mp4"), "no footage is named after"),
        ((first, tmp_path / "b.txt"), "different sequences"),
        ((first, first), "named twice"),
    ]:
        assert cause in refusal("eval", labels, *arguments)
    assert first.read_text() == odd.read_text() == (tmp_path / "b.txt").read_text()
