import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from consistencytrack import PairedBoxTracker, SeededPairTracker
from consistencytrack.structures import Observations

WALKERS = (0, 9), (305, -7), (102, 3), (503, -12)  # left edge and its speed


def boxes_at(*lefts):
    return torch.tensor([[left, 100, left + 40, 200] for left in lefts]).float().view(-1, 4)


def paired(pairs=(), detections=(), pair_score=0.9, score=0.9):
    previous, current = (boxes_at(*(pair[side] for pair in pairs)) for side in range(2))
    return Observations(
        torch.stack([previous, current]),
        torch.full((2, len(pairs)), pair_score),
        boxes_at(*detections),
        torch.full((len(detections),), score),
    )


def looking(people, score=0.9):
    """Detections from {left edge: index of a distinct look}."""
    found = paired([(left, left) for left in people], list(people), score, score)
    return found._replace(embeddings=torch.eye(8)[list(people.values())])


def follow(tracker, *frames):
    for found in frames:
        tracks = tracker.update(found)
    return dict(zip(tracks.ids.tolist(), tracks.boxes[:, 0].round().tolist(), strict=True))


def test_pairs_carry_identities_through_a_swap_of_places():
    swap = paired([(0, 300), (300, 0)], [0, 300])
    assert follow(PairedBoxTracker(), paired(detections=[0, 300]), swap) == {1: 300, 2: 0}


def test_only_strong_detections_start_the_first_frame():
    assert follow(PairedBoxTracker(), paired(detections=[0], score=0.7)) == {}


@pytest.mark.parametrize(("previous", "expected"), [(5, {1: 50}), (20, {})])
def test_a_low_pair_needs_a_closer_overlap(previous, expected):
    low = paired([(previous, 50)], pair_score=0.15)
    assert follow(PairedBoxTracker(), paired(detections=[0]), low) == expected


def test_a_pair_at_the_score_floor_keeps_no_track():
    floor = paired([(0, 5)], pair_score=0.09)
    assert follow(PairedBoxTracker(), paired(detections=[0]), floor) == {}


def test_true_boxes_give_the_true_tracks():
    """Four people walk through each other."""
    paths = [[start + speed * frame for frame in range(40)] for start, speed in WALKERS]
    tracker = PairedBoxTracker()
    follow(tracker, paired(detections=[path[0] for path in paths]))
    for frame in range(1, 40):
        now = [path[frame] for path in paths]
        found = paired([(path[frame - 1], path[frame]) for path in paths], now)
        assert follow(tracker, found) == dict(enumerate(now, start=1))


def test_lost_tracks_are_recovered_from_any_detection_with_no_pair_matched():
    lefts = [100 * index for index in range(7)]
    frames = paired(detections=lefts), paired(), paired(detections=lefts)
    assert follow(PairedBoxTracker(), *frames) == dict(enumerate(lefts, start=1))


def test_a_newcomer_in_both_pairs_starts_once_and_shows_on_its_second_frame():
    tracker, newcomer = PairedBoxTracker(), paired([(200, 200)], [201])
    assert follow(tracker, paired(), newcomer) == {}
    assert len(tracker.table.rows) == 1
    assert follow(tracker, newcomer) == {1: 200}


def test_priors_are_the_tracks_just_seen_and_their_motion():
    tracker = PairedBoxTracker()
    follow(tracker, paired(detections=[80, 300]), paired([(80, 90)]))
    priors = tracker.priors()
    assert priors.last.tolist() == boxes_at(90).tolist()
    assert priors.motion == pytest.approx(10 / 100 / 4)


@pytest.mark.parametrize("make", [PairedBoxTracker, SeededPairTracker])
@pytest.mark.parametrize(("gap", "identity"), [(10, 1), (130, 2)])
def test_identity_outlives_a_short_gap_only(make, gap, identity):
    walk = [8 * frame for frame in range(10 + gap + 3)]
    frames = [paired([(left - 8, left)], [left]) for left in walk]
    frames[10 : 10 + gap] = [paired()] * gap
    assert list(follow(make(), *frames)) == [identity]


@pytest.mark.parametrize(("weight", "expected"), [(2.0, [2, 1]), (0.0, [1, 2])])
def test_association_scores_outvote_overlap(weight, expected):
    frames = [looking({0: 0, 16: 1, 500: 2})] * 30
    tracks = follow(SeededPairTracker(appearance_weight=weight), *frames, looking({0: 1, 16: 0}))
    assert sorted([1, 2], key=tracks.get) == expected


@pytest.mark.parametrize(
    ("looks", "compensate", "kept"),
    [([0, 1, 2], True, {1, 2, 3}), ([0, 1, 2], False, set()), ([3, 4, 5], True, set())],
)
def test_likely_pairs_vote_on_a_camera_jolt(looks, compensate, kept):
    no_recovery = {"recovery_age": 0, "relink_odds": 0, "first_reach": 0}
    tracker = SeededPairTracker(compensate_camera=compensate, **no_recovery)
    jolted = looking(dict(zip([150, 550, 1050], looks, strict=True)))
    assert follow(tracker, looking({0: 0, 400: 1, 900: 2}), jolted).keys() & {1, 2, 3} == kept


@pytest.mark.parametrize("kind", [PairedBoxTracker, SeededPairTracker])
@pytest.mark.parametrize(("pause", "identity"), [(0.5, 1), (60.0, 2)])
def test_a_long_pause_between_two_frames_ends_a_track(kind, pause, identity):
    tracker, still = kind(), paired([(0, 0)], [0])
    for timestamp in (0.0, pause, pause + 1 / 30):
        tracks = tracker.update(still, timestamp)
    assert tracks.ids.tolist() == [identity]


@pytest.mark.parametrize("kind", [PairedBoxTracker, SeededPairTracker])
@given(st.lists(st.tuples(st.permutations(range(5)), st.integers(0, 5), st.integers(0, 5))))
@settings(max_examples=30, deadline=None, derandomize=True)
def test_detection_index_is_the_row_of_the_tracks_own_box(kind, frames):
    tracker = kind(smooth_boxes=False)
    tracker.update(paired(detections=[0, 100, 200]))
    for order, pair_count, detection_count in frames:
        lefts = [100 * place for place in order]
        detections = [left + 1 for left in lefts[::-1][:detection_count]]
        tracks = tracker.update(paired([(left, left) for left in lefts[:pair_count]], detections))
        seen = tracks.select(tracks.detection_index >= 0)
        assert tracker.boxes[seen.detection_index] == pytest.approx(seen.boxes, abs=1e-3)
        # Nobody is listed twice.
        assert len(set(tracker.boxes[:, 0] // 100)) == len(tracker.boxes) >= detection_count
