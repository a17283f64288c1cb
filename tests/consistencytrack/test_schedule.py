import pytest
import torch

from consistencytrack.schedule import NoiseSchedule, boxes_to_signal, pad_signal, signal_to_boxes

EXTENT = torch.tensor([200.0, 100.0, 200.0, 100.0])


def test_noise_levels_follow_equation_8():
    sigmas = NoiseSchedule().sigma(torch.tensor([0, 20, 38, 39, 40]))
    assert sigmas.tolist() == pytest.approx([40, 1.283, 0.00343, 0.002, 0.00112], rel=5e-3)


def test_corruption_follows_equations_9_to_11():
    schedule, step = NoiseSchedule(), torch.tensor(20)
    signal, noise = torch.tensor([[0.2, -0.4, 0.0, 1.0]]), torch.tensor([[1.0, -1.0, 0.0, 3.0]])
    noisy = schedule.corrupt(signal, noise, step)
    assert noisy[0].tolist() == pytest.approx([1.483, -1.683, 0, 4.849], abs=2e-3)
    # c_in / 2 = 0.5 / sqrt(1.283² + 0.5²) = 0.3631
    restricted = schedule.restrict(noisy, step)
    assert restricted[0].tolist() == pytest.approx([0.5385, -0.6111, 0, 1], abs=1e-3)


def test_signals_are_centred_shares_of_the_image():
    boxes = torch.tensor([[50.0, 0.0, 150.0, 25.0]])
    signal = boxes_to_signal(boxes, EXTENT)
    assert signal[0].tolist() == [0, -0.75, 0, -0.5]
    torch.testing.assert_close(signal_to_boxes(signal, EXTENT), boxes)
    flat = signal_to_boxes(torch.full((1, 4), -1.0), EXTENT)
    assert (flat[:, 2:] > flat[:, :2]).all()


def test_padding_keeps_the_labels_and_differs_between_frames():
    labels = torch.rand(2, 3, 4)
    padded = pad_signal(labels, 4003, torch.Generator().manual_seed(0))
    assert torch.equal(padded[:, :3], labels)
    shares = (padded[:, 3:] + 1) / 2
    assert shares.mean().item() == pytest.approx(0.5, abs=0.01)
    assert shares.std().item() == pytest.approx(1 / 6, abs=0.01)
    assert shares[..., 2:].min() > 0
    assert not torch.equal(shares[0], shares[1])


def test_excess_labels_are_thinned_alike_in_both_frames():
    thinned = pad_signal(torch.arange(50.0)[None, :, None].repeat(2, 1, 4), 10)
    assert torch.equal(thinned[0], thinned[1])
    assert len(thinned[0, :, 0].unique()) == 10


@pytest.mark.parametrize(("motion", "step"), [(0, 38), (0.1, 34), (0.5, 16), (9, 0)])
def test_more_motion_starts_from_more_noise(motion, step):
    assert NoiseSchedule().start_step(motion) == step


def test_sampling_steps_are_evenly_spaced():
    assert NoiseSchedule().sampling_steps(0, 4) == [0, 10, 20, 30]
    assert NoiseSchedule().sampling_steps(38, 4) == [38, 38, 39, 39]


@pytest.mark.parametrize(("share", "expected"), [(0.0, 0.25), (0.8, 0.85)])
def test_training_can_dwell_on_low_noise(share, expected):
    torch.manual_seed(0)
    steps = [NoiseSchedule(low_noise_share=share).training_step() for _ in range(2000)]
    assert set(steps) == set(range(40))
    assert sum(step >= 30 for step in steps) / 2000 == pytest.approx(expected, abs=0.04)
