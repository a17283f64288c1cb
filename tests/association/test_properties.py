"""What holds for every preset on any input, and that every setting does something."""

import dataclasses

import numpy as np
import pytest

from steadytrack import Tracker
from steadytrack.association import PRESETS, Settings

every_preset = pytest.mark.parametrize("preset", PRESETS)


@every_preset
@pytest.mark.parametrize("people", [12, 150])
def test_input_order_is_irrelevant(preset, people, street, as_lists):
    rng = np.random.default_rng(0)
    plain, shuffled = Tracker.from_preset(preset), Tracker.from_preset(preset)
    for boxes, scores, *rest in street(people=people, width=40 * people, frames=40):
        frame = boxes.round(-1), scores.round(1), *rest  # rounded, so that there are ties
        order = rng.permutation(len(boxes))
        expected = plain.update(*frame[:3])
        tracks = shuffled.update(*(column[order] for column in frame[:3]))
        assert as_lists(tracks) == as_lists(expected)


@every_preset
@pytest.mark.parametrize("seed", range(5))
def test_wild_input_gives_sound_tracks(preset, seed):
    rng, time = np.random.default_rng(seed), 0.0
    tracker = Tracker.from_preset(preset, coast=3, relabel_iou=1)
    scale, reported = 10.0 ** (2 * seed - 3), 0
    anchors = rng.normal(0, 100, (90, 2)), rng.lognormal(3, 1.5, (90, 2))
    for _ in range(200):
        rows = rng.permutation(90)[: rng.choice([0, 5, 60, 90])]
        corners = anchors[0][rows] + rng.normal(0, 3, (len(rows), 2))
        sizes = anchors[1][rows] * rng.lognormal(0, 0.2, (len(rows), 2))
        boxes, scores = (
            np.hstack([corners, corners + sizes]) * scale,
            rng.uniform(0, 1.3, len(rows)),
        )
        embeddings = rng.normal(size=(len(rows), 2, 4))
        motion = np.eye(2, 3) + rng.normal(0, rng.choice([0.001, 0.01, 0.3]), (2, 3))
        for array in (boxes, scores, embeddings, motion):
            array[rng.random(array.shape) < 0.02] = rng.choice([np.nan, np.inf, -np.inf, 0])
        time += rng.choice([0, 1e-3, 1 / 30, 1 / 30, 0.3, 1e9], p=[0.1, 0.1, 0.4, 0.3, 0.09, 0.01])
        tracks = tracker.update(boxes, scores, rows % 2, embeddings, motion, time)

        seen = tracks.detection_index[tracks.detection_index >= 0]
        assert len(set(tracks.ids)) == len(tracks) and (tracks.ids > 0).all()
        assert len(set(seen)) == len(seen)
        np.testing.assert_array_equal(tracks.scores[tracks.detection_index >= 0], scores[seen])
        np.testing.assert_array_equal(tracks.labels[tracks.detection_index >= 0], rows[seen] % 2)
        assert np.isfinite(tracks.boxes).all() and (tracks.boxes[:, 2:] > tracks.boxes[:, :2]).all()
        assert np.isfinite(tracker.rows["filter"]).all()
        reported += len(tracks)
    assert reported > 0 or tracker.settings.min_area > scale


def test_distant_groups_are_tracked_as_if_alone(street):
    """The crowd goes through the grid, and the lone group does not."""
    alone, crowd = Tracker(calibrate_scores=False), Tracker(calibrate_scores=False)
    offsets = np.array([[3000 * x, 3000 * y] * 2 for x in range(4) for y in range(5)])
    for boxes, scores, *_ in street():
        expected = alone.update(boxes, scores)
        tracks = crowd.update((offsets[:, None] + boxes).reshape(-1, 4), np.tile(scores, 20))
        assert len(tracks) == 20 * len(expected)
        np.testing.assert_allclose(tracks.boxes[tracks.boxes.max(axis=1) < 1500], expected.boxes)


# A preset in which the setting is at work, and another value. The rest are halved, or flipped.
CHANGES = {
    "min_score": ("default", 0.5),
    "high_score": ("default", 0.8),
    "box_model": ("bytetrack", "width_height"),
    "reupdate": ("default", True),
    "appearance_momentum": ("crtrack", 0),
    "match_bonus": ("default", 0.5),
    "min_iou": ("ocsort", 0.6),
    "low_score_iou": ("bytetrack", 1),
    "tentative_iou": ("bytetrack", 0.6),
    "last_seen_iou": ("ocsort", 1),
    "gate_first": ("ocsort", True),
    "fuse_score": ("bytetrack", False),
    "direction_weight": ("ocsort", 0),
    "adaptive_weight_cap": ("crtrack", 0),
    "split_cosine": ("crtrack", False),
    "split_threshold": ("crtrack", 0.9),
    "recovery_age": ("crtrack", 150),
    "instant_score": ("default", 1),
    "keep_score": ("default", 0.9),
    "first_reach": ("default", 0),
    "embeddings_per_frame": ("default", 0),
    "relink_odds": ("default", 50),
    "min_hits": ("ocsort", 1),
    "max_age": ("default", 3),
    "tentative_misses": ("ocsort", 0),
    "warmup_frames": ("ocsort", 0),
    "reconfirm": ("ocsort", False),
    "duplicate_iou": ("bytetrack", 0.5),
    "coast": ("default", 2),
    "occluded_coast": ("default", 0),
    "min_area": ("default", 3000),
    "max_aspect": ("default", 0.4),
}


@pytest.mark.parametrize("name", [field.name for field in dataclasses.fields(Settings)])
def test_every_setting_changes_the_tracks(name, street, as_lists):
    usual = getattr(Settings(), name)
    other = (
        not usual if isinstance(usual, bool) else None if name in CHANGES else np.divide(usual, 2)
    )
    preset, value = CHANGES.get(name, ("default", other))
    trackers = Tracker.from_preset(preset), Tracker.from_preset(preset, **{name: value})
    motion = [[1, 0, 1], [0, 1, 0]]
    video = street(people=40, frames=150, look_noise=1)
    if name == "calibrate_scores":
        video = [(boxes, 0.7 * scores, *rest) for boxes, scores, *rest in video]
    if name == "first_reach":
        video = [([[50 * frame, 0, 50 * frame + 40, 40]], [0.6], None, None) for frame in range(9)]
    assert any(
        as_lists(trackers[0].update(*frame, motion)) != as_lists(trackers[1].update(*frame, motion))
        for frame in video
    )
