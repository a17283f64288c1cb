"""Fine-tunes a detector until a deadline."""

import copy
import math
import time
from collections.abc import Iterator
from typing import Any

import torch
from mmengine.dataset import pseudo_collate
from mmengine.device import get_device
from torch import nn

from steadytrack.adaptation.examples import Examples
from steadytrack.engine.mixed_precision import BFloat16OptimWrapper
from steadytrack.engine.runner import floats_of

_BATCH = 6
_RATE = 3e-4
_FROZEN_STAGES = 1
_BOLDNESS = 0.9  # in log odds
_WARM_UP = 0.05  # of the time
_AVERAGED_SHARE = 0.2  # of the steps so far


def train(detector: Any, examples: Examples, deadline: float) -> Iterator[None]:
    """Train in place, yielding after each step. The detector holds the weights' moving average."""
    student = copy.deepcopy(detector).to(get_device(), memory_format=torch.channels_last)
    average = floats_of(detector.to(get_device()))
    student.backbone.frozen_stages, student.bbox_head.use_l1 = _FROZEN_STAGES, True
    student.requires_grad_(True).train()
    for part in student.modules():
        # Statistics from one camera's frames made the student worse, and cost time.
        if isinstance(part, nn.modules.batchnorm._BatchNorm):
            part.eval()
    trained = [weights for weights in student.parameters() if weights.requires_grad]
    optimizer = torch.optim.AdamW(trained, _RATE, weight_decay=0.0, foreach=True)
    wrapper = BFloat16OptimWrapper(optimizer, clip_grad=dict(max_norm=35))
    start, steps = time.monotonic(), 0
    while (used := (time.monotonic() - start) / max(deadline - start, 1e-9)) < 1:
        rate = _RATE * min((used + 1e-3) / _WARM_UP, 0.55 + 0.45 * math.cos(math.pi * used))
        optimizer.param_groups[0]["lr"] = rate
        student.train_step(pseudo_collate([examples.draw() for _ in range(_BATCH)]), wrapper)
        steps += 1
        with torch.no_grad():
            torch._foreach_lerp_(average, floats_of(student), 1 / (1 + _AVERAGED_SHARE * steps))
        yield


@torch.no_grad()
def temper(detector: Any) -> None:
    """Undo the boldness that comes of learning weak boxes as certain people."""
    for layer in detector.bbox_head.multi_level_conv_obj:
        layer.bias -= _BOLDNESS
