"""A test loop that runs the network as `steadytrack track` does in PyTorch."""

import copy

import torch
from mmdet.registry import LOOPS
from mmengine.runner import TestLoop

from steadytrack.engine.runner import unwrapped
from steadytrack.models.fusing import fuse


@LOOPS.register_module()
class FusedTestLoop(TestLoop):
    """Tests a copy of the model whose BatchNorms are folded into its convolutions."""

    def run(self) -> dict:
        model = self.runner.model
        fused = fuse(copy.deepcopy(unwrapped(model)))
        self.runner.model = fused.to(memory_format=torch.channels_last)
        try:
            return super().run()
        finally:
            self.runner.model = model
