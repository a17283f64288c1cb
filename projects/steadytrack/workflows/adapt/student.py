"""Fine-tunes a detector until a deadline, or until it has learnt what the footage holds."""

import copy
import math
import time
from collections.abc import Iterator
from typing import Any

import torch
from mmcv.cnn import ConvModule
from mmengine.dataset import pseudo_collate

from steadytrack.mm.engine.averaging import move_towards
from steadytrack.mm.engine.mixed_precision import BFloat16OptimWrapper
from steadytrack.workflows.adapt.examples import Examples

_BATCH = 6
_RATE = 3e-4
_FROZEN_STAGES = 1
_STEPS_A_FRAME, _FEWEST_STEPS = 5, 400
_STUDENT_SHARE = 0.6  # of each weight
_OBJECTNESS_SHIFT = 0.55  # in log odds
_WARM_UP = 0.05  # of the run
_AVERAGED_SHARE = 0.2  # of the steps so far


def train(
    detector: Any, examples: Examples, deadline: float, device: torch.device
) -> Iterator[None]:
    """Train in place, yielding after each step. The detector holds the weights' moving average."""
    student = copy.deepcopy(detector).to(device, memory_format=torch.channels_last)
    detector.to(device)
    student.backbone.frozen_stages, student.bbox_head.use_l1 = _FROZEN_STAGES, True
    student.requires_grad_(True).train()
    for part in student.modules():
        # Statistics from one camera's frames made the student worse, and cost time.
        if isinstance(part, ConvModule) and part.with_norm:
            part.norm.eval()
            part.turn_on_efficient_conv_bn_eval()
    trained = [weights for weights in student.parameters() if weights.requires_grad]
    optimizer = torch.optim.AdamW(trained, _RATE, weight_decay=0.0, foreach=True)
    wrapper = BFloat16OptimWrapper(optimizer, clip_grad=dict(max_norm=35))
    start, steps = time.monotonic(), 0
    seconds, most_steps = (
        max(deadline - start, 1e-9),
        max(_STEPS_A_FRAME * len(examples), _FEWEST_STEPS),
    )
    while (used := max((time.monotonic() - start) / seconds, steps / most_steps)) < 1:
        rate = _RATE * min((used + 1e-3) / _WARM_UP, 0.55 + 0.45 * math.cos(math.pi * used))
        optimizer.param_groups[0]["lr"] = rate
        student.train_step(pseudo_collate([examples.draw() for _ in range(_BATCH)]), wrapper)
        steps += 1
        move_towards(detector, student, 1 / (1 + _AVERAGED_SHARE * steps))
        yield


@torch.no_grad()
def mix_with_original(detector: Any, original: Any) -> None:
    """Go part of the way back to `original`, which knows people that the footage did not show.

    Objectness is lowered too, since weak boxes were learnt as certain people.
    """
    move_towards(detector.cpu(), original, 1 - _STUDENT_SHARE)
    for layer in detector.bbox_head.multi_level_conv_obj:
        layer.bias -= _OBJECTNESS_SHIFT
