import copy

import pytest
import torch
from torch import nn

from steadytrack.mm.engine.relative_muon import RelativeMuon


def network():
    torch.manual_seed(0)
    layers = nn.Conv2d(16, 24, 1), nn.Conv2d(24, 24, 3, groups=24), nn.Conv2d(24, 16, 3)
    return nn.Sequential(*layers).to(memory_format=torch.channels_last)


def train(model, optimiser, steps, scale=1.0):
    inputs = torch.randn(4, 16, 8, 8, generator=torch.Generator().manual_seed(1))
    for _ in range(steps):
        loss = (model(inputs) / scale - inputs[..., 2:-2, 2:-2]).square().mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return loss.item()


def test_it_learns_the_same_whatever_the_size_of_the_filters():
    losses = []
    for scale in (1.0, 256.0):
        model = network()
        model[2].bias = None
        model[2].weight.data *= scale
        losses.append(train(model, RelativeMuon(model.parameters(), 0.05), 20, scale))
    assert losses[0] < 0.3 and losses[1] == pytest.approx(losses[0], rel=0.02)


def test_a_step_is_about_the_rate_in_every_layer():
    model = network()
    before = copy.deepcopy(model)
    train(model, RelativeMuon(model.parameters(), 0.01), 1)
    for new, old in zip(model, before, strict=True):
        assert 0.005 < (new.weight - old.weight).norm() / old.weight.norm() < 0.015


def test_it_goes_on_exactly_from_its_saved_state():
    model = network()
    train(model, optimiser := RelativeMuon(model.parameters(), 0.05), 3)
    resumed = copy.deepcopy(model)
    again = RelativeMuon(resumed.parameters(), 0.05)
    again.load_state_dict(copy.deepcopy(optimiser.state_dict()))
    assert train(resumed, again, 3) == train(model, optimiser, 3)
