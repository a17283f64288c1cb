"""The paper's head, which finds and pairs objects starting from random boxes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from mmdet.registry import MODELS
from mmdet.utils import reduce_mean
from mmengine.model import stack_batch
from torch import Tensor, nn
from torch.nn import functional

from consistencytrack.denoiser import Denoiser
from consistencytrack.matcher import LOSS_NAMES, PairedCriterion
from consistencytrack.pooling import FeaturePyramid
from consistencytrack.proposals import Padding, SimulatedTracks, UprightPadding
from consistencytrack.sampler import ConsistencySampler
from consistencytrack.schedule import NoiseSchedule, boxes_to_signal, signal_to_boxes
from consistencytrack.structures import (
    Frame,
    FrameTruth,
    Observations,
    Priors,
    StageOutput,
    shared_objects,
    undecided_regions,
)

_USUAL_SIDE = 64  # pixels


class ProjectedFrame(NamedTuple):
    """A frame's maps as the head pools them."""

    pyramid: FeaturePyramid
    extent: Tensor


class TokenProjection(nn.Module):
    """From pooled tokens (N, R, inputs) and their boxes (N, 4) in pixels to (N, R, channels)."""

    def __init__(self, inputs: int, channels: int) -> None:
        super().__init__()
        self.features = nn.Linear(inputs, channels)
        self.size = nn.Linear(2, channels, bias=False)
        self.norm = nn.LayerNorm(channels)

    def forward(self, tokens: Tensor, boxes: Tensor) -> Tensor:
        sides = (boxes[:, 2:] - boxes[:, :2]).nan_to_num().clamp(1, 4096)
        size = self.size((sides / _USUAL_SIDE).log() / 4)
        return functional.silu(self.norm(self.features(tokens) + size[:, None]))


@MODELS.register_module()
class ConsistencyHead(nn.Module):
    """Denoises paired boxes over the feature pyramids of two frames. It knows one class.

    Args:
        in_channels: channels of the neck's first levels; further levels are not read.
        strides: their strides in pixels.
        channels: width of the head (d).
        roi_grid: rows and columns of RoI tokens.
        num_train_boxes: proposals to which the labels of a pair are padded (N_train).
        every_level: each token reads all levels and its box's size, and is projected afterwards.
            A frozen detector keeps an object on the level that suits it, and pooling from frozen
            maps needs no gradient. By default, maps are projected and a box reads one level.
        denoiser, schedule, criterion, sampler: arguments of `Denoiser`, `NoiseSchedule`,
            `PairedCriterion` and `ConsistencySampler`.
        upright_padding, simulated_tracks: arguments of `UprightPadding` and `SimulatedTracks`.
            With None, the padding and the training boxes are the paper's.
    """

    needs_seeds = False

    def __init__(
        self,
        in_channels: Sequence[int],
        strides: Sequence[int] = (8, 16, 32),
        channels: int = 320,
        roi_grid: tuple[int, int] = (7, 7),
        num_train_boxes: int = 500,
        every_level: bool = False,
        denoiser: dict[str, Any] | None = None,
        schedule: dict[str, Any] | None = None,
        criterion: dict[str, Any] | None = None,
        sampler: dict[str, Any] | None = None,
        upright_padding: dict[str, Any] | None = None,
        simulated_tracks: dict[str, Any] | None = None,
    ) -> None:
        super().__init__()
        self.strides, self.roi_grid, self.num_train_boxes = strides, roi_grid, num_train_boxes
        self.projections = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(width, channels, 1, bias=False), nn.BatchNorm2d(channels), nn.SiLU(True)
            )
            for width in (() if every_level else in_channels)
        )
        self.token_projection = TokenProjection(sum(in_channels), channels) if every_level else None
        self.denoiser = Denoiser(channels, roi_grid[0] * roi_grid[1], **denoiser or {})
        self.schedule = NoiseSchedule(**schedule or {})
        self.criterion = PairedCriterion(**criterion or {})
        self.sampler = ConsistencySampler(**sampler or {})
        self.padding = Padding() if upright_padding is None else UprightPadding(**upright_padding)
        self.tracks = None if simulated_tracks is None else SimulatedTracks(**simulated_tracks)

    def encode(self, frames: Sequence[Frame]) -> list[ProjectedFrame]:
        """The work that is done once a frame, however many pairs and steps read it."""
        if self.token_projection is not None:
            count = len(self.strides)
            return [
                ProjectedFrame(FeaturePyramid(frame.maps[:count], self.strides), frame.extent)
                for frame in frames
            ]
        levels = []
        for index, projection in enumerate(self.projections):
            maps = stack_batch([frame.maps[index].float() for frame in frames])
            levels.append(projection(maps.contiguous(memory_format=torch.channels_last)))
        return [
            ProjectedFrame(FeaturePyramid(maps, self.strides), frame.extent)
            for frame, *maps in zip(frames, *levels, strict=True)
        ]

    def forward(
        self, pairs: Sequence[tuple[ProjectedFrame, ProjectedFrame]], boxes: Tensor, steps: Tensor
    ) -> list[StageOutput]:
        """Each stage's output for boxes (B, 2, N, 4) at `steps` (B, 2) on B pairs of frames."""
        frames = [frame for pair in pairs for frame in pair]
        rows: dict[FeaturePyramid, list[int]] = {}
        for row, frame in enumerate(frames):
            rows.setdefault(frame.pyramid, []).append(row)
        order = torch.tensor([row for own in rows.values() for row in own]).argsort()

        def pool(boxes: Tensor) -> Tensor:
            """Each frame is pooled in one call, however many pairs it is in."""
            tokens = [
                self._tokens(pyramid, boxes.flatten(0, 1)[own].flatten(0, 1))
                for pyramid, own in rows.items()
            ]
            by_frame = torch.cat(tokens).unflatten(0, (len(frames), -1))
            return by_frame.index_select(0, order.to(boxes.device)).unflatten(0, (-1, 2))

        return self.denoiser(pool, boxes, steps)

    def _tokens(self, pyramid: FeaturePyramid, boxes: Tensor) -> Tensor:
        if self.token_projection is None:
            return pyramid.pool(boxes, self.roi_grid, samples=2)
        return self.token_projection(pyramid.pool_every_level(boxes, self.roi_grid), boxes)

    def loss(
        self,
        pairs: Sequence[tuple[ProjectedFrame, ProjectedFrame]],
        truths: Sequence[tuple[FrameTruth, FrameTruth]],
    ) -> dict[str, Tensor]:
        """Algorithm 1 and equation 15: equation 12 at two adjacent steps and in every stage."""
        objects = [shared_objects(*truth) for truth in truths]
        extents = [current.extent for _, current in pairs]
        noisy, steps = zip(*map(self.noisy_proposals, objects, extents), strict=True)
        twice = [pair for pair in pairs for _ in range(2)]
        outputs = self(twice, torch.cat(noisy), torch.cat(steps))
        # For each pair, its sets of predictions: two steps of every stage.
        parts = (torch.stack(part, 1) for part in zip(*outputs, strict=True))
        by_pair = zip(*(part.unflatten(0, (-1, 2)).flatten(1, 2) for part in parts), strict=True)
        predictions = [StageOutput(*sets) for sets in by_pair]
        regions = [undecided_regions(*truth) for truth in truths]
        sums, counts = zip(
            *map(self.criterion.losses, predictions, objects, extents, regions), strict=True
        )
        divisor = reduce_mean(torch.stack(counts).sum(0).float()).clamp(min=1)
        return dict(zip(LOSS_NAMES, (torch.stack(sums).sum(0) / divisor).sum(1), strict=True))

    def noisy_proposals(self, objects: Tensor, extent: Tensor) -> tuple[Tensor, Tensor]:
        """Boxes (2, 2, N, 4) and steps (2, 2): one draw of noise, at a step and at the next."""
        known = objects if self.tracks is None else self.tracks.draw(objects[0])
        signal = self.padding.fill(boxes_to_signal(known, extent), self.num_train_boxes, extent)
        steps = self.training_steps().to(signal.device)
        noisy = self.schedule.corrupt(signal, torch.randn_like(signal), steps)
        return signal_to_boxes(self.schedule.restrict(noisy, steps), extent), steps

    def training_steps(self) -> Tensor:
        """(2, 2): a step and the next, for each frame. Both stand at one, as at test time."""
        step = self.schedule.training_step()
        return torch.tensor([[step] * 2, [step + 1] * 2])

    def observe(
        self,
        previous: ProjectedFrame,
        current: ProjectedFrame,
        priors: Priors,
        generator: torch.Generator,
    ) -> Observations:
        """Algorithm 2 on the tracking pair (previous, current) and the detection pair."""
        pairs = [(previous, current), (current, current)]
        return self.sampler.observations(self._sample(pairs, priors, generator))

    def detect(self, frame: ProjectedFrame, generator: torch.Generator) -> tuple[Tensor, Tensor]:
        """Boxes and probabilities in one image, from pure noise. Unstretched, so images compare."""
        output = self._sample([(frame, frame)], None, generator)
        return self.sampler.detections(output, output.probabilities, 0)

    def _sample(
        self,
        pairs: Sequence[tuple[ProjectedFrame, ProjectedFrame]],
        priors: Priors | None,
        generator: torch.Generator,
    ) -> StageOutput:
        extent = pairs[0][1].extent
        signal, start = self.sampler.start(self.schedule, priors, extent, generator, self.padding)
        return self.sampler.sample(
            lambda boxes, steps: self(pairs, boxes, steps)[-1],
            self.schedule,
            signal[: len(pairs)],
            start,
            extent,
            generator,
            self.padding,
        )
