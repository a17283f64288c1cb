import copy
from types import SimpleNamespace

import torch
from mmcv.cnn import ConvModule
from torch import nn

from steadytrack.mm.engine.frozen_norm import FrozenNormHook


def test_folding_gives_the_gradients_of_batch_norm_with_fixed_statistics():
    torch.manual_seed(0)
    norm = dict(norm_cfg=dict(type="BN"))
    model = nn.Sequential(ConvModule(3, 4, 3, **norm), ConvModule(4, 4, 3, 2, groups=4, **norm))
    images = torch.randn(2, 3, 12, 12) + 1
    model(images)
    plain = copy.deepcopy(model).eval()

    hook, runner = FrozenNormHook(), SimpleNamespace(model=model)
    hook.before_train(runner)
    model.train()
    hook.before_train_iter(runner, 0)
    for one in (model, plain):
        one(images).square().sum().backward()
    torch.testing.assert_close(model.state_dict(), plain.state_dict())
    for folded, expected in zip(model.parameters(), plain.parameters(), strict=True):
        torch.testing.assert_close(folded.grad, expected.grad, rtol=1e-3, atol=1e-4)
