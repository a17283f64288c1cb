"""mmcv's ops give the right numbers, compiled or through the stand-in."""

import mmcv._ext
import pytest
import torch
from mmcv.ops import RoIAlign, nms, sigmoid_focal_loss, soft_nms
from mmcv.ops.multi_scale_deform_attn import (
    MultiScaleDeformableAttnFunction,
    multi_scale_deformable_attn_pytorch,
)
from mmdet.models.losses.focal_loss import py_sigmoid_focal_loss

IS_STAND_IN = mmcv._ext.__spec__.origin is None
# MMDetection calls these two ops only on a GPU, and compiled mmcv has them only there.
GPU_OP_DEVICES = [*["cpu"] * IS_STAND_IN, pytest.param("cuda", marks=pytest.mark.gpu)]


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


def assert_same_with_gradients(result, expected, inputs):
    torch.testing.assert_close(result, expected)
    direction = torch.rand_like(result)
    torch.testing.assert_close(
        *(torch.autograd.grad(one, inputs, direction) for one in (result, expected))
    )


@pytest.mark.parametrize("device", GPU_OP_DEVICES)
def test_focal_loss(device):
    logits = torch.randn(4, 3, device=device, requires_grad=True)
    targets = torch.tensor([0, 3, 2, 1], device=device)
    one_hot = torch.eye(4, device=device)[targets, :3]
    expected = py_sigmoid_focal_loss(logits, one_hot, gamma=1.5, alpha=0.3, reduction="none")
    result = sigmoid_focal_loss(logits, targets, 1.5, 0.3, None, "none")
    assert_same_with_gradients(result, expected, logits)


@pytest.mark.parametrize("device", GPU_OP_DEVICES)
def test_deformable_attention(device):
    shapes, starts = (torch.tensor(x, device=device) for x in ([[4, 3], [2, 2]], [0, 12]))
    sizes = (1, 16, 2, 4), (1, 5, 2, 2, 3, 2), (1, 5, 2, 2, 3)
    inputs = [torch.rand(size, device=device, requires_grad=True) for size in sizes]
    value, *sampling = inputs
    result = MultiScaleDeformableAttnFunction.apply(value, shapes, starts, *sampling, 64)
    expected = multi_scale_deformable_attn_pytorch(value, shapes, *sampling)
    assert_same_with_gradients(result, expected, inputs)


@pytest.mark.skipif(not IS_STAND_IN, reason="compiled ops are installed")
def test_any_other_op_says_how_to_get_it():
    with pytest.raises(NotImplementedError, match=r"softnms needs .* pip install"):
        soft_nms(torch.ones(1, 4), torch.ones(1))
