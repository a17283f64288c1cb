"""The default head: one denoising step that starts from the dense head's boxes, not from noise."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import torch
from mmdet.models.task_modules import DeltaXYWHBBoxCoder
from mmdet.registry import MODELS
from mmdet.utils import reduce_mean
from scipy.optimize import linear_sum_assignment
from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import box_iou, generalized_box_iou_loss, nms

from consistencytrack.association_tower import GRID, AssociationTower, association_loss
from consistencytrack.pooling import FeaturePyramid
from consistencytrack.seeds import EVIDENCE_CHANNELS, distinct, evidence, strongest
from consistencytrack.structures import Frame, FrameTruth, Observations, Priors

ROI_GRID = (5, 3)
ROI_MARGIN = 0.15  # of a side: a box's edges are judged from both sides
TOKEN_CHANNELS = 16
DENSE_BOXES_PER_SEED = 8  # how many dense boxes are kept as evidence


class SeededFrame(NamedTuple):
    """A frame with its proposals."""

    maps: tuple[Tensor, ...]
    detail: FeaturePyramid
    dense: Tensor  # (M, 5) before NMS
    seeds: Tensor  # (N, 5) after NMS


@MODELS.register_module()
class SeededConsistencyHead(nn.Module):
    """Corrects and rescores the dense head's boxes, and scores which of them show one object.

    Args:
        in_channels: channels of the neck's first levels, all of which each box reads.
        strides: their strides in pixels.
        detail_channels, detail_stride: the same for the backbone's first output.
        channels: width of the head.
        max_seeds: the most proposals in a frame, and so the most objects.
        min_seed_score: dense boxes that score less are not proposed.
    """

    needs_seeds = True

    def __init__(
        self,
        in_channels: Sequence[int],
        detail_channels: int,
        strides: Sequence[int] = (8, 16, 32),
        detail_stride: int = 8,
        channels: int = 64,
        max_seeds: int = 300,
        min_seed_score: float = 0.03,
        nms_threshold: float = 0.7,
    ) -> None:
        super().__init__()
        self.strides, self.detail_stride = strides, detail_stride
        self.max_seeds, self.min_seed_score = max_seeds, min_seed_score
        self.nms_threshold = nms_threshold
        self.token_layers = nn.Sequential(
            nn.Dropout(0.1),
            nn.Linear(sum(in_channels), TOKEN_CHANNELS),
            nn.ReLU(True),
            nn.Flatten(),
            nn.Linear(ROI_GRID[0] * ROI_GRID[1] * TOKEN_CHANNELS, channels),
        )
        self.evidence_layers = _two_layers(2 * EVIDENCE_CHANNELS, channels, channels)
        self.feedforward = nn.Sequential(
            nn.LayerNorm(channels), _two_layers(channels, 2 * channels, channels)
        )
        self.output = nn.Sequential(nn.LayerNorm(channels), *_two_layers(channels, channels, 5))
        # The boundary condition: an untrained head returns its seeds.
        for parameter in self.output[-1].parameters():
            nn.init.zeros_(parameter)
        self.association = AssociationTower(detail_channels, channels)
        self.coder = DeltaXYWHBBoxCoder(target_stds=(0.1, 0.1, 0.2, 0.2), clip_border=False)

    def encode(self, frames: Sequence[Frame]) -> list[SeededFrame]:
        """Choose each frame's proposals."""
        encoded = []
        for frame in frames:
            dense = strongest(frame.dense, DENSE_BOXES_PER_SEED * self.max_seeds)
            seeds = distinct(dense[dense[:, 4] > self.min_seed_score], self.nms_threshold)
            detail = FeaturePyramid([frame.detail], [self.detail_stride])
            encoded.append(SeededFrame(frame.maps, detail, dense, seeds[: self.max_seeds]))
        return encoded

    def forward(self, pairs: Sequence[tuple[SeededFrame, SeededFrame]]) -> tuple[Tensor, Tensor]:
        """Boxes (N, 4) and class logits (N,) for the seeds of each pair's second frame."""
        seeds = torch.cat([current.seeds[:, :4] for _, current in pairs])
        tokens = torch.cat([self.pool(current) for _, current in pairs])
        said = torch.cat(
            [
                torch.cat([evidence(now.seeds[:, :4], frame.dense) for frame in (now, before)], 1)
                for before, now in pairs
            ]
        )
        queries = self.token_layers(tokens) + self.evidence_layers(said)
        change = self.output(queries + self.feedforward(queries)).float()
        return self.coder.decode(seeds, change[:, :4]), 4 * said[:, 0] + change[:, 4]

    def pool(self, frame: SeededFrame) -> Tensor:
        """RoI tokens (N, R, all levels' channels) of the frame's seeds."""
        margin = ROI_MARGIN * (frame.seeds[:, 2:4] - frame.seeds[:, :2])
        regions = frame.seeds[:, :4] + torch.cat([-margin, margin], dim=1)
        levels = zip(frame.maps, self.strides, strict=False)
        tokens = [
            FeaturePyramid([one], [stride]).pool(regions, ROI_GRID, 1) for one, stride in levels
        ]
        return torch.cat(tokens, dim=-1)

    def loss(
        self,
        pairs: Sequence[tuple[SeededFrame, SeededFrame]],
        truths: Sequence[tuple[FrameTruth, FrameTruth]],
    ) -> dict[str, Tensor]:
        """Score and box losses in each pair's second frame, and the association loss across it."""
        boxes, logits = self(pairs)
        parts = boxes.detach().split([len(current.seeds) for _, current in pairs])
        targets = [
            seed_targets(pair[1].seeds, part, truth[1])
            for pair, part, truth in zip(pairs, parts, truths, strict=True)
        ]
        quality, counted, objects, box_weights = map(torch.cat, zip(*targets, strict=True))
        divisor = reduce_mean((quality > 0).sum().float()).clamp(min=1)
        score_loss = functional.binary_cross_entropy_with_logits(
            logits, quality, counted.float(), reduction="sum"
        )
        box_loss = (generalized_box_iou_loss(boxes, objects) * box_weights).sum()
        (before, old_ids), (after, new_ids) = (
            self._identified([pair[side] for pair in pairs], [truth[side] for truth in truths])
            for side in range(2)
        )
        return {
            "loss_cls": score_loss / divisor,
            "loss_giou": 4 * box_loss / divisor,
            "loss_association": association_loss(
                (before @ after.T).float(), old_ids[:, None] == new_ids
            ),
        }

    def _identified(
        self, frames: Sequence[SeededFrame], truths: Sequence[FrameTruth]
    ) -> tuple[Tensor, Tensor]:
        """Embeddings and identities of the objects that a seed has found: the visible ones."""
        tokens, identities = [], []
        for frame, truth in zip(frames, truths, strict=True):
            seeds = frame.seeds[frame.seeds[:, 4] > 0.1, :4]
            objects, found = _best_matches(box_iou(truth.boxes, seeds), 0.5)
            # At test time the boxes are corrected, and so lie between seed and object.
            shares = torch.rand_like(seeds[found, :1])
            tokens.append(
                frame.detail.pool(seeds[found].lerp(truth.boxes[objects], shares), GRID, 1)
            )
            identities.append(truth.identities[objects])
        return self.association(torch.cat(tokens)), torch.cat(identities)

    def observe(
        self,
        previous: SeededFrame,
        current: SeededFrame,
        priors: Priors,
        generator: torch.Generator,
    ) -> Observations:
        """The current frame's detections, each with its association vector."""
        boxes, scores = self._detect(previous, current)
        embeddings = self.association(current.detail.pool(boxes, GRID, 1))
        return Observations(
            boxes.expand(2, -1, -1), scores.expand(2, -1), boxes, scores, embeddings
        )

    def detect(self, frame: SeededFrame, generator: torch.Generator) -> tuple[Tensor, Tensor]:
        """Boxes and scores in one image."""
        return self._detect(frame, frame)

    def _detect(self, previous: SeededFrame, current: SeededFrame) -> tuple[Tensor, Tensor]:
        boxes, logits = self([(previous, current)])
        kept = nms(boxes, logits, self.nms_threshold)
        return boxes[kept], logits[kept].sigmoid()


def seed_targets(seeds: Tensor, boxes: Tensor, truth: FrameTruth) -> tuple[Tensor, ...]:
    """What seeds (N, 5), now corrected to `boxes` (N, 4), must learn.

    Each object teaches one seed to score by its overlap, and all the others to score 0: a head
    that also rewards second-best boxes starts a second track on every person.

    Returns:
        Target scores (N,), whether each counts (N,), target boxes (N, 4), and their weights (N,).
    """
    nowhere = boxes.new_zeros(1, 4)  # so that each maximum exists
    objects = torch.cat([truth.boxes, nowhere])
    overlap = box_iou(boxes, objects).nan_to_num()
    seed_overlap, owners = box_iou(seeds[:, :4], objects).nan_to_num().max(1)
    winners, won = _best_matches(overlap * (overlap > 0.3) * seeds[:, 4:] ** 0.3, 0.0)
    quality = torch.zeros_like(seed_overlap)
    quality[winners] = ((overlap[winners, won] - 0.2) / 0.6).clamp(max=1)
    box_weights = 0.3 * seed_overlap * (seed_overlap > 0.45)
    box_weights[winners], owners[winners] = 1.0, won
    on_ignored = (box_iou(boxes, truth.ignored) > 0.5).any(1) & (overlap.amax(1) < 0.5)
    return quality, ~on_ignored, objects[owners], box_weights


def _best_matches(gains: Tensor, minimum: float) -> tuple[Tensor, Tensor]:
    """Rows and columns of the one-to-one matches of most total gain, each above `minimum`."""
    matches = linear_sum_assignment((gains * (gains > minimum)).cpu().numpy(), maximize=True)
    rows, columns = (torch.from_numpy(side).to(gains.device) for side in matches)
    kept = gains[rows, columns] > minimum
    return rows[kept], columns[kept]


def _two_layers(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(True), nn.Linear(hidden, outputs))
