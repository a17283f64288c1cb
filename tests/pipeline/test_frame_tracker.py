"""What the tracker reads from pictures: cuts, changes of size, and appearance."""

import cv2
import numpy as np
import pytest

from steadytrack import Tracker
from steadytrack.pipeline.frame_tracker import FrameTracker
from steadytrack.pipeline.history import refined_table
from steadytrack.structures.detections import Detections
from steadytrack.structures.tracks import FrameTracks, Tracks

COLOURS = np.array([[250, 20, 20], [20, 250, 20], [20, 20, 250], [20, 200, 200]])


class MeanColour:
    def __init__(self):
        self.crops = 0

    def embed(self, image, boxes):
        self.crops += len(boxes)
        corners = boxes.astype(int)
        means = [image[y1:y2, x1:x2].mean(axis=(0, 1)) for x1, y1, x2, y2 in corners]
        return np.array(means, np.float32)[:, None]


def scene(seed=0):
    blocks = np.random.default_rng(seed).integers(0, 256, (18, 32, 3), np.uint8)
    return cv2.resize(blocks, (320, 180), interpolation=cv2.INTER_NEAREST)


def people(lefts):
    """A picture and its detections. `lefts` maps each person's number to their place."""
    image = np.zeros((100, 1000, 3), np.uint8)
    for person, left in lefts.items():
        image[20:70, left : left + 20] = COLOURS[person]
    boxes = np.array([[left, 20, left + 20, 70] for left in lefts.values()], float)
    return image, Detections(boxes, np.full(len(boxes), 0.9), np.zeros(len(boxes), int))


def run(places, embedder, preset="default", **settings):
    tracker = FrameTracker(Tracker.from_preset(preset, compensate_camera=False, **settings))
    history = []
    for index, lefts in enumerate(places):
        image, found = people(lefts)
        tracks, motion = tracker.update(found, index / 10, image, embedder=embedder)
        history.append(FrameTracks(index, index / 10, tracks, motion))
    return history


@pytest.mark.parametrize(
    ("after", "last_id"),
    [(scene(1), 2), (scene() // 4, 1), (0 * scene(), 1), (np.roll(scene(), 3, axis=1), 1)],
    ids=["cut", "dimmed", "black", "pan"],
)
def test_only_a_cut_ends_the_ids(after, last_id):
    tracker, (_, found) = FrameTracker(Tracker()), people({0: 100})
    for image in [scene()] * 3 + [after] * 3:
        tracks, _ = tracker.update(found, image=image)
    assert tracks.ids.tolist() == [last_id]


@pytest.mark.parametrize("preset", ["default", "bytetrack"])
@pytest.mark.parametrize("is_refitted", [True, False])
def test_ids_last_when_the_source_halves_its_size(preset, is_refitted):
    tracker, (_, found) = FrameTracker(Tracker.from_preset(preset)), people({0: 100, 1: 200})
    for _ in range(3):
        tracker.update(found, image=scene())
    image, scale = (scene(), (2.0, 2.0)) if is_refitted else (scene()[::2, ::2].copy(), (1.0, 1.0))
    for _ in range(3):
        tracks, _ = tracker.update(found._replace(boxes=found.boxes / 2), image=image, scale=scale)
        assert (tracks.ids.tolist(), tracks.detection_index.tolist()) == ([1, 2], [0, 1])


def test_people_who_keep_apart_are_seldom_embedded():
    places = [{person: 200 * person + step for person in range(4)} for step in range(100)]
    sparing, published = MeanColour(), MeanColour()
    run(places, sparing)
    run(places, published, "crtrack")
    assert 4 <= sparing.crops <= 100 and published.crops == 400


def test_a_crowd_keeps_to_the_allowance():
    places = [{person: 12 * person + step for person in range(4)} for step in range(100)]
    embedder = MeanColour()
    run(places, embedder, embeddings_per_frame=0.5)
    assert 40 <= embedder.crops <= 54


@pytest.mark.parametrize(("returning", "expected"), [(0, 1), (3, 4)])
def test_someone_hidden_for_seconds_is_known_by_appearance(returning, expected):
    others = {1: 600, 2: 800}
    places = [{0: 100, **others}] * 20 + [others] * 45 + [{returning: 190, **others}] * 5
    tracks = run(places, MeanColour())[-1].tracks
    assert tracks.ids[tracks.detection_index == 0].tolist() == [expected]


@pytest.mark.parametrize(("returning", "count"), [(0, 3), (3, 4)])
def test_hindsight_links_by_appearance(returning, count):
    others = {1: 600, 2: 800}
    places = [{0: 100, **others}] * 20 + [others] * 45 + [{returning: 190, **others}] * 20
    history = run(places, MeanColour(), recovery_age=0, max_age=30)
    assert history[-1].tracks.ids.max() == 4
    assert len(np.unique(refined_table(history).ids)) == count


def test_hindsight_keeps_whoever_stands_through_frames_that_were_not_detected_on():
    box, one = np.array([[0.0, 0, 40, 100]]), np.ones(1, int)
    history = [
        FrameTracks(at, at / 30, Tracks(one, box, 0.9 * one, 0 * one, -one * (at % 30 > 0)), None)
        for at in range(110)
    ]
    assert refined_table(history).frames.tolist() == [*range(1, 111)]
