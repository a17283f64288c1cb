from types import SimpleNamespace

import pytest

from steadytrack.errors import InputError
from steadytrack.mm.datasets.mixture import MixedSourceSampler
from steadytrack.mm.datasets.video_sampler import share_out

SIX_AND_TWENTY = SimpleNamespace(sources=["labelled", "unlabelled"], starts=[0, 6, 26])


def sampler(rank=0, ranks=1):
    made = MixedSourceSampler(SIX_AND_TWENTY, 4, [3, 1], seed=7)
    made.rank, made.world_size = rank, ranks
    return made


def test_an_epoch_is_one_pass_over_the_labels_at_three_to_one():
    items = [draw.item for draw in sampler()]
    assert [item < 6 for item in items] == [True, True, True, False] * 2
    assert sorted(item for item in items if item < 6) == list(range(6))


def test_seeking_gives_the_same_draws_as_reading_on():
    whole, late = sampler(), sampler()
    whole.seek(0, 30)
    late.seek(17, 30)
    assert list(late) == list(whole)[17 * 4 :]
    assert len({draw.seed for draw in whole}) == 120


def test_ranks_share_no_image():
    ranks = [sampler(rank, 2) for rank in range(2)]
    for one in ranks:
        one.seek(0, 10)
    first, second = ([draw.item for draw in one] for one in ranks)
    assert sorted(first[:3] + second[:3]) == list(range(6))
    assert sorted(first[3::4] + second[3::4]) == list(range(6, 26))


def test_an_impossible_ratio_is_refused():
    with pytest.raises(InputError, match="ratio"):
        MixedSourceSampler(SIX_AND_TWENTY, 6, [3, 1], seed=0)


def test_videos_are_shared_by_length():
    assert share_out([5, 40, 200], 2) == [[2], [0, 1]]
    assert share_out([5, 40, 200], 4) == [[2], [1], [0], []]
