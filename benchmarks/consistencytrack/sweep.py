"""Accuracy and speed over the sampler's settings and under box noise, on one clip, with a plot.

The clip is the first 100 frames of the second half of MOT17-09, by day. Times are of the head and
tracker, on cached features. Noise moves each edge of the boxes that a contender starts from (dense
boxes, or the tracks' last boxes) by a Gaussian share of their side.
"""

import time
from dataclasses import replace

import torch
from contenders import (
    cached_frames,
    results_path,
    score,
    sequences,
    start,
    track,
    trained,
    with_parts,
    write_rows,
)
from matplotlib.figure import Figure

from consistencytrack import DenseBoxes

CLIP_FRAMES, TIMING_FRAMES, MOST_BOXES_SCORED = 100, 20, 500
SWEEPS = {
    "num_steps": (1, 2, 4, 6),
    "num_boxes": (50, 100, 200, 500, 2000),
    "prior_repeats": (1, 4, 8),
    "renewal_threshold": (0.0, 0.25, 0.6),
}
NOISE_LEVELS = (0.0, 0.05, 0.1, 0.2)


class Measured:
    """Times a model's `track_frame`, after adding noise to the boxes that it starts from."""

    def __init__(self, model, noise=0.0):
        self.model, self.noise, self.seconds = with_parts(model), noise, []
        self.generator = torch.Generator().manual_seed(0)
        priors = self.model.tracker.priors
        self.model.tracker.priors = lambda: priors()._replace(last=self.shaken(priors().last))

    def shaken(self, boxes):
        sides = (boxes[:, 2:] - boxes[:, :2]).repeat(1, 2)
        draws = torch.randn(boxes.shape, generator=self.generator).clamp(-2, 2)
        return boxes + self.noise * sides * draws

    def track_frame(self, frame, sample):
        dense = torch.cat([self.shaken(frame.dense[:, :4]), frame.dense[:, 4:]], dim=1)
        began = time.perf_counter()
        self.model.track_frame(frame._replace(dense=dense), sample)
        self.seconds.append(time.perf_counter() - began)

    def speed(self):
        return dict(ms_per_frame=round(1000 * torch.tensor(self.seconds).median().item(), 1))


def rows(args):
    seeded, paper = (trained(args.work_dirs, variant, "day") for variant in ("seeded", "paper"))
    sequence = sequences("day")[1]
    positions = sequence.split("val-half")[:CLIP_FRAMES]

    def measure(model, noise=0.0):
        contender = Measured(model, noise)
        scores = score(contender, seeded, [(sequence, positions)])
        return contender.speed() | scores

    by_sampler = {}
    for setting, values in SWEEPS.items():
        for value in values:
            # Boxes are only renewed between steps.
            steps = {"num_steps": 2} if setting == "renewal_threshold" else {}
            model = with_parts(paper)
            sampler = model.head.sampler = replace(paper.head.sampler, **{setting: value}, **steps)
            if sampler.num_boxes > MOST_BOXES_SCORED:
                contender = Measured(model)
                track(contender, cached_frames(seeded, sequence, positions[:TIMING_FRAMES]))
                by_sampler[repr(sampler)] = contender.speed()
            elif repr(sampler) not in by_sampler:
                by_sampler[repr(sampler)] = measure(model)
            row = dict(contender="ConsistencyTrack", setting=setting, value=value)
            yield row | by_sampler[repr(sampler)]
    dense = with_parts(seeded, head=DenseBoxes())
    contenders = {"ConsistencyTrack": paper, "seeded variant": seeded, "dense boxes": dense}
    for name, model in contenders.items():
        for noise in NOISE_LEVELS:
            yield dict(contender=name, setting="box_noise", value=noise) | measure(model, noise)


def plot(measured):
    figure = Figure((14, 5), layout="constrained")
    grid = figure.subplots(2, len(SWEEPS) + 1, sharex="col", sharey="row")
    for column, setting in zip(grid.T, [*SWEEPS, "box_noise"], strict=True):
        for axes, measure in zip(column, ("HOTA", "ms_per_frame"), strict=True):
            shown = [row for row in measured if row["setting"] == setting and measure in row]
            for name in dict.fromkeys(row["contender"] for row in shown):
                points = [(row["value"], row[measure]) for row in shown if row["contender"] == name]
                axes.plot(*zip(*points, strict=True), "o-", label=name)
            axes.grid(alpha=0.3)
        column[1].set(xlabel=setting, yscale="log")
    grid[1, 1].set_xscale("log")
    grid[0, 0].set_ylabel("HOTA")
    grid[1, 0].set_ylabel("head and tracker, ms a frame")
    grid[1, -1].legend()
    figure.savefig(results_path("sweep.png"), dpi=80)


if __name__ == "__main__":
    plot(write_rows("sweep", rows(start(__doc__).parse_args())))
