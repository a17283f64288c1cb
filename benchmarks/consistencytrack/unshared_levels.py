"""A head for the ablations, in a module of its own so that a training can import it."""

import torch
from mmdet.registry import MODELS

from consistencytrack import ConsistencyHead


@MODELS.register_module()
class UnsharedLevelsHead(ConsistencyHead):
    """Each frame of a pair draws its own noise level, as in the authors' code."""

    def training_steps(self) -> torch.Tensor:
        return torch.stack([ConsistencyHead.training_steps(self)[:, 0] for _ in range(2)], dim=1)
