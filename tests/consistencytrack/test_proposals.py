import pytest
import torch

from consistencytrack.proposals import SimulatedTracks, UprightPadding
from consistencytrack.schedule import signal_to_boxes

EXTENT = torch.tensor([400.0, 100.0, 400.0, 100.0])


def test_upright_padding_keeps_the_tracks_and_is_shaped_like_people_all_over_the_image():
    torch.manual_seed(0)
    tracks, padding = torch.rand(2, 3, 4), UprightPadding(heights=(0.1, 0.4), aspects=(0.3, 0.5))
    filled = padding.fill(tracks, 2003, EXTENT)
    assert torch.equal(filled[:, :3], tracks) and torch.equal(*filled[:, 3:])
    for signal in (filled[0, 3:], padding.renewed(filled[None], EXTENT, torch.Generator())[0, 0]):
        left, top, right, bottom = signal_to_boxes(signal, EXTENT).T
        heights, aspects = bottom - top, (right - left) / (bottom - top)
        assert [heights.min(), heights.median(), heights.max()] == pytest.approx([10, 20, 40], 0.05)
        assert [aspects.min(), aspects.max()] == pytest.approx([0.3, 0.5], abs=0.01)
        assert torch.histc((left + right) / 2, 4, 0, 400).min() > 400
    assert padding.fill(tracks, 2, EXTENT).shape == (2, 2, 4)


def test_simulated_tracks_are_shaken_copies_of_most_objects():
    torch.manual_seed(0)
    objects = torch.tensor([[0.0, 0, 20, 100]]).repeat(1000, 1)
    previous, current = SimulatedTracks(repeats=3, missed=0.2, jitter=(0.1, 0.1)).draw(objects)
    assert torch.equal(previous, current)
    assert len(current) % 3 == 0 and len(current) == pytest.approx(2400, rel=0.05)
    centres = (current[:, :2] + current[:, 2:]) / 2
    assert centres.mean(0).tolist() == pytest.approx([10, 50], abs=0.6)
    assert centres.std(0).tolist() == pytest.approx([2, 10], rel=0.1)
