import torch
from mmengine.model import ExponentialMovingAverage

from steadytrack.mm.engine.averaging import FusedEMA
from steadytrack.mm.engine.runner import floats_of


def test_the_fused_average_is_mmengines():
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(3, 4), torch.nn.BatchNorm1d(4))
    averages = FusedEMA(model, 0.1), ExponentialMovingAverage(model, 0.1, update_buffers=True)
    for _ in range(3):
        for tensor in floats_of(model):
            tensor.data.normal_()
        for average in averages:
            average.update_parameters(model)
    torch.testing.assert_close(*map(floats_of, averages))
    assert not torch.equal(averages[0].module[0].weight, model[0].weight)
