"""The public interface, and what the default preset adds."""

import json
import math
import subprocess
import sys

import numba
import numpy as np
import pytest

from steadytrack import Tracker
from steadytrack.association import PRESETS, load_preset
from steadytrack.association.core.compilation import entry_point
from steadytrack.association.presets import preset_text
from steadytrack.errors import InputError

BOXES, SCORES = [[0, 0, 40, 100], [200, 0, 240, 100]], [0.875, 0.75]


def box(x):
    return [x, 0, x + 40, 100]


def test_tracker_imports_no_heavy_package():
    Tracker().update(BOXES, SCORES)  # so that the child finds compiled code
    script = (
        "import sys; from steadytrack import Tracker; Tracker().update([[0, 0, 9, 9]], [0.9]);"
        "from steadytrack.association.core.entry_points import track_frame;"
        "assert not {'torch', 'cv2', 'mmengine', 'pandas', 'scipy.linalg'} & set(sys.modules);"
        "assert track_frame.stats.cache_hits and not track_frame.stats.cache_misses"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_code_compiles_where_no_cache_can_be_written(monkeypatch):
    def refuse(*_):
        raise PermissionError("read-only")

    def double(value):
        return 2 * value

    monkeypatch.setattr("tempfile.TemporaryFile", lambda **_: refuse())
    with pytest.raises(RuntimeError, match="cannot cache"):
        numba.njit(cache=True)(double)
    assert entry_point(double)(2) == 4


def test_any_float_array_list_or_tensor(as_lists):
    import torch

    def read_only(values):
        return np.broadcast_to(np.array(values, float), np.shape(values))

    converters = [
        tuple,
        read_only,
        lambda values: np.array(values, np.float16),
        lambda values: np.array(values, ">f4"),
        lambda values: np.asfortranarray(values, np.longdouble),
        lambda values: np.repeat(np.array(values, float), 2, axis=-1)[..., ::2],
        lambda values: torch.tensor(values, dtype=torch.bfloat16),
        lambda values: torch.tensor(values, dtype=torch.float64, requires_grad=True),
    ]
    frame = BOXES, SCORES, [3, 5], [[1, 0], [0, 1]], [[1, 0, 2], [0, 1, 0]]
    outcomes = []
    for convert in [list, *converters]:
        tracker = Tracker()
        outcomes.append([as_lists(tracker.update(*map(convert, frame))) for _ in range(2)])
    assert outcomes[0][1][0] == [1, 2]
    assert all(outcome == outcomes[0] for outcome in outcomes)


def test_empty_frame():
    tracker = Tracker()
    tracker.update(BOXES, SCORES, embeddings=np.eye(2))
    tracks = tracker.update([], [], [], [])
    assert len(tracks) == 0 and tracks.boxes.shape == (0, 4) and tracks.ids.dtype == np.int64


def test_results_are_the_callers_to_keep():
    tracker = Tracker()
    first = tracker.update(BOXES, SCORES)
    tracker.update(np.add(BOXES, 3), SCORES)
    np.testing.assert_allclose(first.boxes, BOXES)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"boxes": [[0, 0, 9, 9, 1]] * 2}, r"boxes must have shape \(N, 4\)"),
        ({"boxes": [[0, 0, 9, 9], [1]]}, "boxes must be an array of numbers"),
        ({"boxes": np.zeros((20_001, 4))}, "the limit is 20,000"),
        ({"scores": [0.9]}, r"scores must have shape \(2,\)"),
        ({"labels": ["cat", "dog"]}, "labels must be an array of numbers"),
        ({"embeddings": np.eye(3)}, r"embeddings must have shape \(2, D\)"),
        ({"embeddings": np.eye(2, 5)}, "embeddings changed"),
        ({"camera_motion": np.eye(3)}, r"camera_motion must have shape \(2, 3\)"),
        ({"timestamp": 0.5}, "timestamp went back"),
        ({"timestamp": math.nan}, "finite number of seconds"),
        ({"timestamp": "noon"}, "finite number of seconds"),
    ],
)
def test_bad_frame_is_refused_and_changes_nothing(changes, message, as_lists):
    tracker, untouched = Tracker(), Tracker()
    for each in (tracker, untouched):
        each.update(BOXES, SCORES, embeddings=np.eye(2), timestamp=1)
    with pytest.raises(InputError, match=message):
        tracker.update(**{"boxes": BOXES, "scores": SCORES, "timestamp": 2, **changes})
    frame = np.add(BOXES, 2), SCORES
    assert as_lists(tracker.update(*frame)) == as_lists(untouched.update(*frame))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"max_ages": 3}, "unknown tracker setting 'max_ages'; try max_age"),
        ({"max_age": -1}, "max_age must be a number from 0"),
        ({"max_age": math.nan}, "max_age must be a number from 0"),
        ({"birth_score": 60}, "from 0 to 1,"),
        ({"min_hits": 1.5}, "whole number"),
        ({"reupdate": "no"}, "true or false"),
        ({"damping": 0.1}, "four numbers"),
        ({"box_model": "round"}, "one of width_height"),
        ({"box_model": "area_aspect"}, "joint_matching needs"),
    ],
)
def test_bad_setting_is_refused(overrides, message):
    with pytest.raises(InputError, match=message):
        Tracker(**overrides)


@pytest.mark.parametrize("preset", PRESETS)
def test_preset_file_round_trip(preset, tmp_path):
    path = tmp_path / "mine.json"
    path.write_text(preset_text(load_preset(preset)))
    assert Tracker.from_preset(path, max_age=7).settings == load_preset(preset, max_age=7)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "neither a file nor one of default"),
        ("max_age: 3", "a preset file is JSON"),
        ("[]", "a preset file is JSON"),
        (json.dumps({"version": 3, "settings": {}}), "version 3; expected 1 or 2"),
    ],
)
def test_bad_preset_file_is_refused(content, message, tmp_path):
    if content:
        (tmp_path / "mine.json").write_text(content)
    with pytest.raises(InputError, match=message):
        Tracker.from_preset(tmp_path / "mine.json")


@pytest.mark.parametrize("preset", PRESETS)
def test_what_lies_below_the_lowest_scores_can_be_skipped(preset, street, as_lists):
    full, lean = Tracker.from_preset(preset), Tracker.from_preset(preset)
    for boxes, scores, labels, embeddings in street(people=30):
        needed = embeddings * (scores > lean.lowest_embedding_score)[:, None, None]
        kept = (column[scores > lean.lowest_score] for column in (boxes, scores, labels, needed))
        assert as_lists(lean.update(*kept)) == as_lists(
            full.update(boxes, scores, labels, embeddings)
        )


def test_matching_does_not_depend_on_the_scale_of_scores(street):
    by_hits = {"min_evidence": 0, "birth_score": 0.6, "faint_coast": 0, "first_reach": 0}
    strong, weak = Tracker(min_score=0.2, **by_hits), Tracker(min_score=0.12, **by_hits)
    for boxes, scores, *_ in street():
        expected = strong.update(boxes, 0.8 * scores)
        tracks = weak.update(boxes, 0.48 * scores)
        assert tracks.ids.tolist() == expected.ids.tolist()
    assert len(tracks) > 5


def test_mere_noise_starts_no_track():
    tracker = Tracker()
    assert not any(len(tracker.update(BOXES, [0.2, 0.15])) for _ in range(50))


def test_predicted_boxes_during_a_miss():
    tracker = Tracker(coast=3)
    for frame in range(20):
        tracker.update([box(4 * frame)], [0.9])
    missed = [tracker.update([], []) for _ in range(5)]
    assert [tracks.detection_index.tolist() for tracks in missed] == [[-1]] * 3 + [[]] * 2
    np.testing.assert_allclose(missed[2].boxes, [box(88)], atol=1.5)


@pytest.mark.parametrize(("other_x", "expected"), [(70, [1, 2]), (400, [2])])
def test_by_default_only_hidden_objects_are_predicted(other_x, expected):
    tracker, wall = Tracker(), [other_x, -50, other_x + 150, 300]
    for frame in range(20):
        tracker.update([box(4 * frame), wall], [0.9, 0.9])
    assert tracker.update([wall], [0.9]).ids.tolist() == expected


@pytest.mark.parametrize(("preset", "expected"), [("default", [1]), ("bytetrack", [2])])
def test_a_jolt_of_the_camera(preset, expected):
    tracker = Tracker.from_preset(preset)
    tracker.update([box(0)], [0.9])
    tracker.update([box(300)], [0.9], camera_motion=[[1, 0, 300], [0, 1, 0]])
    assert tracker.update([box(300)], [0.9]).ids.tolist() == expected


@pytest.mark.parametrize("common_part", [0, 3])
def test_appearance_untangles_two_who_meet_and_turn_back(common_part):
    """With a large common part, all cosines are above 0.9, as with many real embedders."""

    def final_order(embeddings):
        tracker = Tracker()
        for gap in [*range(30, 2, -1), *[None] * 5, *range(3, 30)]:
            boxes = [box(-gap), box(gap)] if gap else []
            tracks = tracker.update(boxes, [0.9] * len(boxes), None, embeddings if gap else None)
        return tracks.ids[np.argsort(tracks.detection_index)].tolist()

    assert final_order(None) == [2, 1]
    assert final_order(np.eye(2, 4) + common_part) == [1, 2]


def test_supervisions_detections_go_in_and_come_out(as_lists):
    supervision = pytest.importorskip("supervision")
    boxes = np.array(BOXES, np.float32)
    found = supervision.Detections(boxes, confidence=np.array(SCORES), class_id=np.array([3, 5]))
    tracks = Tracker().update(found, timestamp=0)
    assert as_lists(tracks) == as_lists(Tracker().update(BOXES, SCORES, [3, 5]))
    assert Tracker().update(tracks.to_supervision()).ids.tolist() == [1, 2]
    assert len(Tracker().update(supervision.Detections(boxes))) == 2
    assert len(Tracker().update(supervision.Detections.empty())) == 0
    with pytest.raises(InputError, match="boxes and their scores"):
        Tracker().update(BOXES)


def test_a_slip_in_a_preset_file_is_named_with_its_line(tmp_path):
    (tmp_path / "mine.json").write_text('{"version": 2,\n"settings": {"max_age": 9,}}')
    with pytest.raises(InputError, match="line 2"):
        Tracker.from_preset(tmp_path / "mine.json")
