"""A light network that describes one stripe of a person."""

from collections.abc import Sequence
from typing import Any

import torch
from mmcv.cnn import ConvModule
from mmdet.registry import MODELS
from mmengine.model import BaseModule
from torch import Tensor, nn
from torch.nn.functional import normalize


@MODELS.register_module()
class StripeEmbedder(BaseModule):
    """Square BGR stripes in, unit vectors out.

    A crop k times as tall as it is wide is taken as k stripes, whose features are joined; so
    trackers that embed whole people, such as DeepSORT, can use it too.

    Args:
        widths: the channels of each stage; a stage halves the resolution.
    """

    def __init__(
        self, widths: Sequence[int] = (16, 32, 64), features: int = 64, init_cfg: Any = None
    ) -> None:
        super().__init__(init_cfg)
        norm, layers, channels = dict(type="BN"), [], 3
        for width in widths:
            layers.append(ConvModule(channels, width, 3, stride=2, padding=1, norm_cfg=norm))
            channels = width
        layers.append(ConvModule(channels, channels, 3, padding=1, norm_cfg=norm))
        self.body = nn.Sequential(*layers)
        # MMDetection's DeepSORT reads `head.out_channels`.
        self.head = nn.Conv2d(channels, features, 1, bias=False)
        # Centring makes strangers' cosines scatter about 0, which the split threshold relies on.
        self.centring = nn.BatchNorm1d(features, affine=False)

    def forward(self, crops: Tensor, data_samples: Any = None, mode: str = "tensor") -> Tensor:
        """(N, 3, k × S, S) pixels from 0 to 255 give (N, k × features)."""
        count = max(int(crops.shape[2]) // int(crops.shape[3]), 1)
        stripes = torch.stack(crops.chunk(count, dim=2), dim=1).flatten(0, 1)
        # Brightness is kept in part: in the dark it tells light clothes from dark ones.
        level = stripes.mean(dim=(1, 2, 3), keepdim=True).abs() + 4
        pooled = self.body(stripes / (8 * level.sqrt())).mean(dim=(2, 3), keepdim=True)
        features = self.centring(self.head(pooled).flatten(1))
        return normalize(features, dim=1).reshape(-1, count * features.shape[1])


def identity_loss(features: Tensor, identities: Tensor, temperature: float = 0.15) -> Tensor:
    """The supervised contrastive loss, each stripe compared with the same stripe of other crops.

    Args:
        features: (N, stripes, D). Each of the (N,) `identities` must appear at least twice.
    """
    by_stripe = normalize(features.float(), dim=2).transpose(0, 1)
    itself = torch.eye(len(identities), dtype=torch.bool, device=features.device)
    logits = (by_stripe @ by_stripe.transpose(1, 2)).float() / temperature
    log_chance = logits.masked_fill(itself, -1e4).log_softmax(dim=2)
    same = (identities[:, None] == identities) & ~itself
    return -((log_chance * same).sum(dim=2) / same.sum(dim=1)).mean()
