"""Algorithm 2: from noisy paired boxes to scored pairs and detections."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor
from torchvision.ops import nms

from consistencytrack.paired_boxes import paired_nms
from consistencytrack.proposals import Padding
from consistencytrack.schedule import (
    NoiseSchedule,
    boxes_to_signal,
    gaussian_like,
    signal_to_boxes,
)
from consistencytrack.structures import Observations, Priors, StageOutput
from steadytrack.errors import InputError

MAX_BOXES = 20_000
_PAPER_PADDING = Padding()
STRETCHES: dict[str, Callable[[Tensor], Tensor]] = {
    "linear": torch.clone,
    "exp": torch.exp,
    "sqrt": torch.sqrt,
    "tanh": torch.tanh,
    "log": torch.log,  # the paper's base of 1.01 cancels in the normalisation
}


def stretch_scores(logits: Tensor, stretch: str) -> Tensor:
    """Table 7: spread each frame's class logits (..., N) over scores from 0.1 to 1."""
    values = STRETCHES[stretch]((logits / 10).sigmoid())
    low, high = values.aminmax(dim=-1, keepdim=True)
    return 0.1 + 0.9 * (values - low) / (high - low).clamp(min=1e-12)


@dataclass
class ConsistencySampler:
    """The test-time settings of `ConsistencyHead`. All can change without training again.

    Attributes:
        num_boxes: proposals in each pair of frames (n_p).
        num_steps: evaluations of the head (n_ss).
        prior_repeats: copies of each live track among the tracking pair's proposals (n_rp).
        detection_repeats: the same for the detection pair.
        first_step: the noise level to start from until tracks show how fast things move. At 0,
            the noisiest, nothing is left of the tracks or the padding.
        renewal_threshold: between steps, pairs with a lower association score are drawn anew.
        association_threshold: pairs with a lower association score are not reported.
        min_probability: nor are those whose √(class · association) is lower in either frame.
            Stretched scores are relative, so this floor is what keeps an empty scene empty.
        stretch: a key of `STRETCHES`.
    """

    num_boxes: int = 500
    num_steps: int = 1
    prior_repeats: int = 8
    detection_repeats: int = 4
    first_step: int = 0
    renewal_threshold: float = 0.6
    association_threshold: float = 0.65
    min_probability: float = 0.1
    stretch: str = "log"
    max_pairs: int = 500
    paired_nms_threshold: float = 0.65
    nms_threshold: float = 0.7

    def __post_init__(self) -> None:
        if self.stretch not in STRETCHES:
            raise InputError(f"stretch is {self.stretch!r}; choose from {', '.join(STRETCHES)}")
        if not 2 <= self.num_boxes <= MAX_BOXES:
            raise InputError(f"num_boxes is {self.num_boxes}; it must be from 2 to {MAX_BOXES}")
        if self.num_steps < 1:
            raise InputError(f"num_steps is {self.num_steps}; it must be at least 1")

    def start(
        self,
        schedule: NoiseSchedule,
        priors: Priors | None,
        extent: Tensor,
        generator: torch.Generator,
        padding: Padding = _PAPER_PADDING,
    ) -> tuple[Tensor, int]:
        """Noisy signals (2, 2, N, 4) for the tracking and the detection pair, and their step."""
        noise = gaussian_like(extent.expand(2, 2, self.num_boxes, 4), generator)
        if priors is None or len(priors.last) == 0:
            priors = Priors(extent.new_zeros(0, 4), None)
        known = boxes_to_signal(priors.last, extent)
        clean = [
            padding.fill(known.repeat(2, repeats, 1), self.num_boxes, extent, generator)
            for repeats in (self.prior_repeats, self.detection_repeats)
        ]
        step = self.first_step if priors.motion is None else schedule.start_step(priors.motion)
        return schedule.corrupt(torch.stack(clean), noise, extent.new_tensor(step)), step

    def sample(
        self,
        denoise: Callable[[Tensor, Tensor], StageOutput],
        schedule: NoiseSchedule,
        signal: Tensor,
        start: int,
        extent: Tensor,
        generator: torch.Generator,
        padding: Padding = _PAPER_PADDING,
    ) -> StageOutput:
        """Run `denoise(boxes, steps)` `num_steps` times from `signal` (B, 2, N, 4) at `start`."""

        def evaluate(signal: Tensor, step: Tensor) -> StageOutput:
            boxes = signal_to_boxes(schedule.restrict(signal, step), extent)
            return denoise(boxes, step.expand(len(signal), 2))

        steps = extent.new_tensor(schedule.sampling_steps(start, self.num_steps))
        for step, next_step in pairwise(steps):
            output = evaluate(signal, step)
            sigma, next_sigma = schedule.sigma(step), schedule.sigma(next_step)
            clean = boxes_to_signal(output.boxes, extent).clamp(-1, 1)
            advanced = signal + (signal - clean) * (next_sigma - sigma) / sigma
            kept = output.association_logits.sigmoid() >= self.renewal_threshold
            noise = gaussian_like(signal, generator)
            renewed = padding.renewed(signal, extent, generator) + noise * next_sigma
            signal = torch.where(kept[:, None, :, None], advanced, renewed)
        return evaluate(signal, steps[-1])

    def observations(self, output: StageOutput) -> Observations:
        """Filter the output for the tracking pair (row 0) and the detection pair (row 1)."""
        scores = stretch_scores(output.class_logits, self.stretch)
        kept = self.confident_pairs(output, 0)
        kept = kept[nms(output.boxes[0, 0, kept], scores[0, 0, kept], self.nms_threshold)]
        return Observations(
            output.boxes[0][:, kept], scores[0][:, kept], *self.detections(output, scores, 1)
        )

    def detections(self, output: StageOutput, scores: Tensor, row: int) -> tuple[Tensor, Tensor]:
        """Boxes and `scores` of a pair whose two frames are one image: both halves, pooled."""
        kept = self.confident_pairs(output, row)
        boxes, scores = output.boxes[row][:, kept].flatten(0, 1), scores[row][:, kept].flatten()
        kept = nms(boxes, scores, self.nms_threshold)
        return boxes[kept], scores[kept]

    def confident_pairs(self, output: StageOutput, row: int) -> Tensor:
        """Indices of the pairs that pass both thresholds and paired NMS."""
        association = output.association_logits[row].sigmoid()
        likely = output.probabilities[row].amin(0) >= self.min_probability
        kept = (likely & (association > self.association_threshold)).nonzero().flatten()
        kept = kept[association[kept].argsort(descending=True, stable=True)[: self.max_pairs]]
        pairs = output.boxes[row][:, kept]
        return kept[paired_nms(pairs, association[kept], self.paired_nms_threshold)]
