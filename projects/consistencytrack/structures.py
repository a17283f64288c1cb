"""What the detector, the heads and the tracker hand to each other. Boxes are x1, y1, x2, y2."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor

from steadytrack.errors import InputError


class Frame(NamedTuple):
    """What the detector makes of one image, in pixels of the network's input."""

    maps: tuple[Tensor, ...]  # the neck's levels, each (C, H, W)
    detail: Tensor  # the backbone's finest level, (C, H, W)
    dense: Tensor  # (N, 5) the dense head's boxes and scores before NMS, if it was run
    extent: Tensor  # (width, height, width, height) of the padded input


class FrameTruth(NamedTuple):
    """The labels of one frame."""

    boxes: Tensor  # (G, 4)
    identities: Tensor  # (G,)
    ignored: Tensor  # (I, 4)


class StageOutput(NamedTuple):
    """One stage's predictions for B pairs of frames with N proposals each."""

    boxes: Tensor  # (B, 2, N, 4)
    class_logits: Tensor  # (B, 2, N)
    association_logits: Tensor  # (B, N)

    @property
    def probabilities(self) -> Tensor:
        """√(class · association), (B, 2, N): what the paper's focal loss acts on."""
        log_sigmoid = torch.nn.functional.logsigmoid
        return (
            (log_sigmoid(self.class_logits) + log_sigmoid(self.association_logits)[:, None]) / 2
        ).exp()


class Priors(NamedTuple):
    """What the tracker knows before a frame, for the head to start from."""

    last: Tensor  # (T, 4) last boxes of the tracks seen in the previous frame
    motion: float | None  # mean relative change of the boxes last matched; None before any

    def scaled(self, scale: Tensor) -> Priors:
        """On the device of `scale` (4,), with boxes multiplied by it."""
        return Priors(self.last.to(scale) * scale, self.motion)


class Observations(NamedTuple):
    """A head's findings in one frame, for the tracker."""

    pairs: Tensor  # (2, P, 4) one object in the previous and the current frame
    pair_scores: Tensor  # (2, P)
    boxes: Tensor  # (D, 4) detections in the current frame
    scores: Tensor  # (D,)
    embeddings: Tensor | None = None  # (D, E) unit vectors, when pair i is also detection i

    def scaled(self, scale: Tensor) -> Observations:
        """With boxes multiplied by `scale` (4,)."""
        return self._replace(pairs=self.pairs * scale, boxes=self.boxes * scale)


def require_one_class(count: int, whose: str) -> None:
    """The heads score a box as an object or not, so more classes would be merged or lost."""
    if count > 1:
        raise InputError(
            f"ConsistencyTrack follows one class, and {whose} {count}; train a model for each "
            "class, or use CRTrack"
        )


def shared_objects(previous: FrameTruth, current: FrameTruth) -> Tensor:
    """Paired boxes (2, G, 4) of the identities that both frames show."""
    before, after = (previous.identities[:, None] == current.identities).nonzero(as_tuple=True)
    return torch.stack([previous.boxes[before], current.boxes[after]])


def undecided_regions(previous: FrameTruth, current: FrameTruth) -> Tensor:
    """Boxes (I, 4) in the current frame that hold neither a pair nor background."""
    is_new = ~torch.isin(current.identities, previous.identities)
    return torch.cat([current.ignored, current.boxes[is_new]])
