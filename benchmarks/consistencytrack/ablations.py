"""ConsistencyTrack's ablations, by day, on the development frames.

`sampler` varies the trained model's test-time settings, as the paper does. `training` makes one
short training for STF and for each of our departures. `length` scores the long recipe. `recall`
shows what one pass of the head finds at each noise level, from random boxes and from the true boxes
of the frame before.
"""

import time

import stills
import torch
from contenders import (
    DATA,
    cached_frames,
    clips_of,
    recipe_of,
    score,
    start,
    trained,
    with_sampler,
    write_rows,
)
from torchvision.ops import box_iou
from unshared_levels import UnsharedLevelsHead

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
HEADS = {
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
    # Reading them fills the feature cache, which the first setting would otherwise pay for.
    frames = sum(1 for clip in clips for _ in cached_frames(model, *clip))
    for name, settings in SAMPLERS.items():
        began = time.process_time()
        scores = score(with_sampler(model, **settings), model, clips)
        milliseconds = round(1000 * (time.process_time() - began) / frames)
        yield dict(setting=name, cpu_ms_per_frame=milliseconds) | scores


def trainings(work_dirs):
    """Each training's changes, by the dotted keys of `--cfg-options`."""
    recipe = recipe_of("paper", "day")
    loader = recipe.train_dataloader
    sources, ratio = loader.dataset.sources, loader.sampler.get("source_ratio", [3])
    if not (clips := work_dirs / "stills").exists():
        stills.write_clips(DATA / "voc-people" / "train.json", clips)
    from_stills = dict(sources[0], data_root=str(clips), split="all", frame_gaps=[-1, 1])
    return {
        **{
            name: {f"model.head.{key}": value for key, value in changes.items()}
            for name, changes in HEADS.items()
        },
        "a noise level for each frame": {
            "model.head.type": UnsharedLevelsHead.__name__,
            "custom_imports.imports": [*recipe.custom_imports.imports, "unshared_levels"],
        },
        "hidden people as targets": {
            "train_dataloader.dataset.sources": [dict(one, min_visibility=0) for one in sources]
        },
        "with pairs from stills": {
            "train_dataloader.dataset.sources": [*sources, from_stills],
            "train_dataloader.batch_size": 4,
            "train_dataloader.sampler": dict(batch_size=4, source_ratio=[*ratio, 1]),
        },
    }


def training_rows(args):
    for seed in args.seeds:
        for number, (name, changes) in enumerate(trainings(args.work_dirs).items()):
            if args.trainings and name not in args.trainings:
                continue
            changes = SHORT | changes | {"randomness.seed": seed}
            model = trained(args.work_dirs, "paper", "day", f"ablation{number}-{seed}", changes)
            yield dict(training=name, seed=seed) | score(model, model, clips_of("dev"))


def length_rows(args):
    model = trained(args.work_dirs, "long", "day")
    for split in ("dev", "val-half"):
        yield dict(split=split) | score(model, model, clips_of(split))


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


PARTS = dict(sampler=sampler_rows, training=training_rows, length=length_rows, recall=recall_rows)

if __name__ == "__main__":
    parser = start(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--trainings", nargs="+", help="only these rows of `training`")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0], help="of `training`")
    arguments = parser.parse_args()
    for part in arguments.only:
        keys = ("training", "seed") if part == "training" else None
        write_rows(part, PARTS[part](arguments), keys)
