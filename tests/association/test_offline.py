import dataclasses

import numpy as np
import pytest

from steadytrack.association import Settings
from steadytrack.association.camera_motion import CUT
from steadytrack.association.offline import Refinement, refine_tracks
from steadytrack.pipeline.stored import track_detections
from steadytrack.structures.box_table import BoxTable


def walker(frames, y=0, speed=3.0):
    return np.array([0, y, 40, y + 100]) + np.outer(frames, [speed, 0, speed, 0])


def refine(*pieces, **options):
    """Each piece is (frames, id, boxes[, score[, class]])."""
    table = BoxTable.concatenate(BoxTable.of(*piece) for piece in pieces)
    columns = table.frames, table.ids, table.boxes, table.scores, table.classes
    return refine_tracks(*columns, **options)


def test_gap_is_filled_and_steady_motion_is_unchanged():
    seen = [*range(1, 20), *range(40, 60)]
    rows = refine((seen, 7, walker(seen)))
    assert rows.frames.tolist() == [*range(1, 60)] and set(rows.ids) == {7}
    np.testing.assert_allclose(rows.boxes, walker(rows.frames), atol=1e-6)


def test_longest_filled_gap_is_a_time():
    seen = [*range(1, 20), *range(40, 60)]
    assert refine((seen, 7, walker(seen)), frame_rate=5).frames.tolist() == seen


def test_gap_follows_the_camera():
    pans = np.cumsum(np.random.default_rng(0).normal(0, 10, 40))
    truth = walker(range(40)) + np.outer(pans, [1, 0, 1, 0])
    motions = {f: np.array([[1, 0, pans[f] - pans[f - 1]], [0, 1, 0]]) for f in range(1, 40)}
    seen = [*range(15), *range(25, 40)]
    rows = refine((seen, 1, truth[seen]), camera_motion=motions)
    np.testing.assert_allclose(rows.boxes, truth, atol=1e-6)


def test_jitter_is_reduced_and_a_real_jump_is_kept():
    truth = walker(range(100))
    truth[50:] += 60
    jittered = truth + np.random.default_rng(0).normal(0, 2, truth.shape)
    errors = np.abs(refine((range(100), 1, jittered)).boxes - truth)
    assert errors.mean() < 0.7 * np.abs(jittered - truth).mean() and errors.max() < 8


@pytest.mark.parametrize(
    ("change", "ids"),
    [({}, {1}), ({"y": 80}, {1, 2}), ({"speed": -3}, {1, 2}), ({"kind": 2}, {1, 2})],
)
def test_only_tracks_that_lead_to_each_other_are_linked(change, ids):
    early, late = range(30), range(45, 75)
    boxes = walker(range(30), change.get("y", 0), change.get("speed", 3)) + walker([45])[
        0, 0
    ] * np.array([1, 0, 1, 0])
    rows = refine((early, 1, walker(early)), (late, 2, boxes, 1.0, change.get("kind", 1)))
    assert set(rows.ids) == ids


def test_chain_of_links_takes_the_earliest_id():
    parts = {9: range(20), 2: range(25, 45), 5: range(50, 70)}
    rows = refine(*((frames, number, walker(frames)) for number, frames in parts.items()))
    assert rows.ids.tolist() == [9] * 70


def test_flickers_and_weak_tracks_go_but_a_weak_class_stays():
    frames = range(60)
    rows = refine(
        (frames, 1, walker(frames), 0.9),
        ([5, 6], 2, walker([5, 6], 300), 0.9),
        (frames, 3, walker(frames, 600), 0.2),
        (frames, 4, walker(frames, 900), 0.2, 2),
    )
    assert set(rows.ids) == {1, 4}


def test_predicted_boxes_are_replaced():
    boxes, indices = walker(range(20)), np.zeros(20, int)
    boxes[10] += 50
    indices[[10, 19]] = -1
    rows = refine((range(20), 1, boxes), detection_index=indices)
    np.testing.assert_allclose(rows.boxes, walker(range(19)), atol=1e-6)


@pytest.mark.parametrize("count", range(4))
def test_tiny_sequences_are_unchanged(count):
    rows = refine((range(count), 1, walker(range(count))))
    np.testing.assert_allclose(rows.boxes, walker(range(count)), atol=1e-6)


@pytest.fixture(scope="module")
def broken_tracks(street):
    video = enumerate(street(people=40, frames=150))
    table = BoxTable.concatenate(BoxTable.of(n, -1, *frame[:3]) for n, frame in video)
    tracks = track_detections(table, Settings(max_age=8))
    return tracks.frames, tracks.ids, tracks.boxes, tracks.scores, tracks.classes


def test_ids_stay_unique_in_a_frame(broken_tracks):
    rows = refine_tracks(*broken_tracks)
    assert len(set(zip(rows.frames, rows.ids, strict=True))) == len(rows.ids)
    assert np.isfinite(rows.boxes).all() and (rows.sizes > 0).all()


def test_appearance_joins_up_to_its_own_gap():
    spans = {1: range(60), 2: range(160, 220), 3: range(220)}
    pieces = [(span, n, walker(span, 500 * (n == 3), 0.5)) for n, span in spans.items()]
    embeddings = {1: [[1, 0], [1, 0.1]], 2: [[1, 0.1], [1, 0]], 3: [[0, 1]]}
    assert set(refine(*pieces, embeddings=embeddings).ids) == {1, 3}
    brief = Refinement(recovery_gap=60)
    assert set(refine(*pieces, embeddings=embeddings, refinement=brief).ids) == {1, 2, 3}


@pytest.mark.parametrize(
    "name", [field.name for field in dataclasses.fields(Refinement) if field.name != "recovery_gap"]
)
def test_every_setting_changes_the_result(name, broken_tracks):
    refinement = Refinement(**{name: getattr(Refinement, name) / 20 if name != "link_drift" else 1})
    changed = refine_tracks(*broken_tracks, refinement=refinement)
    assert not np.array_equal(changed.boxes, refine_tracks(*broken_tracks).boxes)


def test_a_long_track_at_half_is_kept_beside_sure_ones():
    frames = range(600)
    pieces = [(frames, n, walker(frames, 200 * n), 0.95 if n else 0.5) for n in range(4)]
    assert set(refine(*pieces).ids) == {0, 1, 2, 3}


@pytest.mark.parametrize(("pause", "is_filled"), [(0.0, True), (5.0, False)])
def test_limits_follow_the_frames_own_times(pause, is_filled):
    seen = [*range(1, 200), *range(205, 400)]
    timestamps = {frame: frame / 30 + pause * (frame > 202) for frame in range(1, 400)}
    assert (202 in refine((seen, 7, walker(seen)), timestamps=timestamps).frames) == is_filled


def test_frames_that_the_detector_skipped_are_filled():
    seen = range(0, 500, 100)
    assert refine((seen, 7, walker(seen))).frames.tolist() == [*range(401)]


def test_nothing_is_linked_across_a_cut():
    pieces = (range(30), 1, walker(range(30))), (range(32, 60), 2, walker(range(32, 60)))
    assert set(refine(*pieces).ids) == {1}
    assert set(refine(*pieces, camera_motion={31: CUT}).ids) == {1, 2}


def test_a_track_has_its_commonest_class_throughout():
    rows = refine((range(60), 1, walker(range(60)), 0.9, [8] * 5 + [3] * 55))
    assert set(rows.labels) == {3}
