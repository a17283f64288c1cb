import lap
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from steadytrack.association.matching import best_pairs, box_overlaps, match_boxes


def dense_iou(first, second):
    low = np.maximum(first[:, None, :2], second[:, :2])
    shared = (np.minimum(first[:, None, 2:], second[:, 2:]) - low).clip(0).prod(axis=2)
    areas = [(boxes[:, 2:] - boxes[:, :2]).prod(axis=1) for boxes in (first, second)]
    return shared / (areas[0][:, None] + areas[1] - shared)


def random_boxes(rng, count, extent):
    corners = rng.uniform(0, extent, (count, 2))
    return np.hstack([corners, corners + rng.lognormal(3.5, 0.8, (count, 2))])


def test_assignment_is_optimal():
    rng = np.random.default_rng(0)
    for _ in range(1500):
        gains = rng.normal(0.5, 1, rng.integers(1, 25, 2)).round(rng.integers(4))  # with ties
        gains *= rng.random(gains.shape) < rng.random()
        rows, columns = (index[::-1] for index in np.nonzero(gains))
        chosen = best_pairs(rows, columns, gains[rows, columns])
        assert len(set(rows[chosen])) == len(set(columns[chosen])) == len(chosen)
        best = gains.clip(0)[linear_sum_assignment(gains.clip(0), maximize=True)].sum()
        assert gains[rows[chosen], columns[chosen]].sum() == pytest.approx(best)


@pytest.mark.parametrize("count", [0, 1, 30, 64, 65, 400])
@pytest.mark.parametrize("extent", [(1, 1), (500, 500), (50_000, 10)])
def test_sparse_overlaps_equal_dense_ones(count, extent):
    rng = np.random.default_rng(count)
    first, second = random_boxes(rng, 100, extent), random_boxes(rng, count, extent)
    first[0] = -1e6, -1e6, 1e6, 1e6
    rows, columns, values = box_overlaps(first, second)
    sparse = np.zeros((100, count))
    np.add.at(sparse, (rows, columns), values)
    np.testing.assert_allclose(sparse, dense_iou(first, second), atol=1e-12)


@pytest.mark.parametrize("seed", range(10))
def test_box_matching_equals_lap(seed):
    rng = np.random.default_rng(seed)
    first, second = random_boxes(rng, 200, 300), random_boxes(rng, 170, 300)
    _, partner, _ = lap.lapjv(1 - dense_iou(first, second), extend_cost=True, cost_limit=0.8)
    rows, columns = match_boxes(first, second, 0.2)
    assert rows.tolist() == np.flatnonzero(partner >= 0).tolist()
    assert columns.tolist() == partner[partner >= 0].tolist()


def test_matching_respects_classes_and_skips_bad_boxes():
    first, second = [[np.nan] * 4, [0, 0, 9, 9]], [[0, 0, 9, 9], [5, 5, 5, 5], [1, 1, 9, 9]]
    rows, columns = match_boxes(first, second, 0.1, np.array([1, 1]), np.array([0, 1, 1]))
    assert (rows.tolist(), columns.tolist()) == ([1], [2])
