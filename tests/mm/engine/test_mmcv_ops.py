"""mmcv's ops give the right numbers, compiled or through the stand-in."""

import mmcv._ext
import pytest
import torch
from mmcv.ops import RoIAlign, nms, soft_nms

IS_STAND_IN = mmcv._ext.__spec__.origin is None


@pytest.mark.parametrize(("offset", "kept"), [(0, [1, 0]), (1, [1])])
def test_nms(offset, kept):
    # IoU is 2/6 as they are, and 6/12 with a pixel added to each side.
    boxes = torch.tensor([[0.0, 0, 2, 2], [1, 0, 3, 2]])
    assert nms(boxes, torch.tensor([0.5, 0.9]), 0.4, offset)[1].tolist() == kept


def test_roi_align_and_its_gradient():
    ramp = torch.arange(8.0).expand(1, 1, 8, 8).clone().requires_grad_()
    pooled = RoIAlign((1, 2), spatial_scale=0.5, sampling_ratio=2)(
        ramp, torch.tensor([[0.0, 2, 2, 10, 10]])
    )
    assert pooled.flatten().tolist() == pytest.approx([1.5, 3.5])
    pooled.sum().backward()
    assert ramp.grad.sum().item() == pytest.approx(2) and not ramp.grad[..., 6:].any()


@pytest.mark.skipif(not IS_STAND_IN, reason="compiled ops are installed")
def test_any_other_op_says_how_to_get_it():
    with pytest.raises(NotImplementedError, match=r"softnms needs .* pip install"):
        soft_nms(torch.ones(1, 4), torch.ones(1))
