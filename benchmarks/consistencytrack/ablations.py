"""ConsistencyTrack's ablations, by day, on the development frames.

`sampler` varies the trained model's test-time settings, as the paper does. `training` makes one
short training for STF and for each of our departures. `recall` shows what one pass of the head
finds at each noise level, from random boxes and from the true boxes of the frame before.
"""

import time

import torch
from contenders import cached_frames, clips_of, score, start, trained, with_sampler, write_rows
from torchvision.ops import box_iou

from consistencytrack.structures import Priors

SAMPLERS = {
    "as shipped": {},
    **{f"{count} boxes": dict(num_boxes=count) for count in (60, 500)},
    **{f"{count} steps": dict(num_steps=count) for count in (2, 4)},
    **{
        f"{count} copies of each track": dict(prior_repeats=count, detection_repeats=min(count, 4))
        for count in (0, 1, 8)
    },
}
SHORT = {"train_cfg.max_iters": 300, "param_scheduler.0.end": 40, "param_scheduler.1.begin": 40}
TRAININGS = {
    "as shipped": {},
    "without STF": {"denoiser.fuse_frames": False},
    "the paper's training boxes": {"simulated_tracks": None},
    "the paper's padding": {"upright_padding": None},
    "the paper's noise levels": {"schedule.low_noise_share": 0.0},
    "the paper's loss": {
        "criterion.association_weight": 0.0,
        "criterion.min_iou": 0.0,
        # The association score then stays near 0.3.
        "sampler.association_threshold": 0.25,
        "sampler.min_probability": 0.4,
    },
}
NOISE_STEPS = 0, 20, 30, 34, 38
RECALL_FRAME_STEP = 10


def sampler_rows(args):
    model = trained(args.work_dirs, "paper", "day")
    clips = clips_of("dev")
    frames = sum(len(positions) for _, positions in clips)
    for name, settings in SAMPLERS.items():
        began = time.process_time()
        scores = score(with_sampler(model, **settings), model, clips)
        milliseconds = round(1000 * (time.process_time() - began) / frames)
        yield dict(setting=name, cpu_ms_per_frame=milliseconds) | scores


def training_rows(args):
    for number, (name, changes) in enumerate(TRAININGS.items()):
        of_head = {f"model.head.{key}": value for key, value in changes.items()}
        model = trained(args.work_dirs, "paper", "day", f"ablation{number}", SHORT | of_head)
        yield dict(training=name) | score(model, model, clips_of("dev"))


def recall_rows(args):
    model = trained(args.work_dirs, "paper", "day")
    for step in NOISE_STEPS:
        head = with_sampler(model, first_step=step).head
        sigma = round(float(head.schedule.sigma(torch.tensor(step))), 4)
        from_random, from_tracks = (recall(head, model, known) for known in (False, True))
        yield dict(step=step, sigma=sigma, from_random=from_random, from_tracks=from_tracks)


def recall(head, model, has_tracks):
    """The per cent of labelled people that some detection overlaps by a half."""
    found = []
    for sequence, positions in clips_of("dev"):
        for position in positions[1::RECALL_FRAME_STEP]:
            pair = range(position - 1, position + 1)
            (before, meta), (now, _) = cached_frames(model, sequence, pair)
            labels = sequence.labels_at(pair)
            scale = torch.tensor(meta["scale_factor"]).repeat(2)
            last, truth = (
                torch.tensor(labels.boxes[(labels.frames == number) & (labels.scores != 0)]).float()
                for number in (1, 2)
            )
            priors = Priors(last * scale, None) if has_tracks else None
            seen = head.observe(*head.encode([before, now]), priors, torch.Generator())
            found += (box_iou(truth * scale, seen.boxes) >= 0.5).any(dim=1).tolist()
    return round(100 * sum(found) / len(found), 1)


PARTS = dict(sampler=sampler_rows, training=training_rows, recall=recall_rows)

if __name__ == "__main__":
    parser = start(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    for part in arguments.only:
        write_rows(part, PARTS[part](arguments))
