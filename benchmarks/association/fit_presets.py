"""Fit a preset's motion and matching values with CMA-ES, or cross-validate that fit.

    python benchmarks/association/fit_presets.py erratic
    python benchmarks/association/fit_presets.py erratic --folds 3

Every search starts from the same round numbers, so a fold never inherits a fitted value of these
settings. The others keep their defaults.
"""

import argparse
from functools import partial

import numpy as np
from clips import DANCE, KITTI, LOW_RATE, MOT17, load_reference, write_results
from cmaes import SepCMA
from quick_hota import QuickClip, hota

from steadytrack.association import Settings

# Setting: its start, and the spread of its logarithm.
SPACE = {
    "measurement_noise": ((0.05, 0.02, 0.1, 0.03), 0.3),
    "position_noise": ((0.02, 0.005, 0.02, 0.005), 0.4),
    "velocity_noise": ((0.003, 0.0003, 0.001, 0.0003), 0.4),
    "damping": ((0.005, 0.01, 0.05, 0.05), 0.6),
    "agility_rate": (0.1, 0.4),
    "score_noise": (5.0, 0.25),
    "match_bonus": (0.02, 0.7),
    "search_margin": (1.0, 0.3),
    "last_box_weight": (0.1, 0.5),
    "score_weight": (0.5, 0.2),
    "score_change_weight": (0.4, 0.4),
    "depth_weight": (0.05, 0.4),
    "spread_weight": (0.03, 0.4),
    "birth_iou": (0.5, 0.2),
    "search_age": (45.0, 0.2),
    "occluded_spread": (0.2, 0.3),
}

# Preset: its other settings, and the weight of each data set.
TARGETS = {
    "default": ({}, {MOT17: 1.0, DANCE: 0.3, KITTI: 0.5, LOW_RATE: 0.3}),
    "erratic": ({"detection_share": 1.0, "occluded_coast": 10.0, "relink_odds": 9.0}, {DANCE: 1.0}),
}
POPULATION = 16
BATCH = 6  # sequences of each set in one generation
PULL = 0.05  # HOTA points that a mean squared distance of one spread from the start must earn


def decode(fixed, point, space=SPACE):
    values, steps = dict(fixed), iter(point)
    for name, (start, spread) in space.items():
        parts = [
            float(f"{part * np.exp(spread * next(steps)):.2g}") for part in np.atleast_1d(start)
        ]
        is_share = name.endswith(("_iou", "_rate", "_share", "_score", "last_box_weight"))
        values[name] = tuple(parts) if len(parts) > 1 else min(parts[0], 1.0 if is_share else 1e9)
    return Settings(**values)


def steady_hota(weight, clips, settings):
    """Half by frames and half by sequences, so that no long sequence decides."""
    counts = [clip.counts(settings) for clip in clips]
    return weight * (hota(counts) + np.mean([hota([part]) for part in counts])) / 2


def search(fixed, worths, sets, trials, space=SPACE):
    """The point that the last quarter of the search centres on: the best trial is mostly luck.

    `worths` has, for each of `sets`, a function from some of its clips and settings to points.
    """
    size = sum(np.size(start) for start, _ in space.values())
    optimiser = SepCMA(np.zeros(size), 1.0, seed=0, population_size=POPULATION)
    rng, means = np.random.default_rng(0), []
    for _ in range(trials // POPULATION):
        batch = {name: rng.permutation(sets[name])[:BATCH] for name in sets}
        losses = []
        for point in [optimiser.ask() for _ in range(POPULATION)]:
            candidate = decode(fixed, point, space)
            points = sum(worths[name](clips, candidate) for name, clips in batch.items())
            losses.append((point, PULL * np.mean(point**2) - points))
        optimiser.tell(losses)
        means.append(np.mean([point for point, _ in losses], axis=0))
    return np.mean(means[-max(len(means) // 4, 1) :], axis=0)


def fit(fixed, weights, sets, trials):
    worths = {name: partial(steady_hota, weight) for name, weight in weights.items()}
    return decode(fixed, search(fixed, worths, sets, trials))


def folds_of(sets, count):
    """Each fold's sequences to fit on, and to score."""
    for fold in range(count):
        tests = {name: clips[fold::count] for name, clips in sets.items()}
        yield {name: [c for c in sets[name] if c not in tests[name]] for name in sets}, tests


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preset", choices=TARGETS)
    parser.add_argument("--folds", type=int, help="cross-validate over sequences")
    parser.add_argument("--trials", type=int, default=400)
    args = parser.parse_args()
    fixed, weights = TARGETS[args.preset]
    sets = load_reference()
    sets = {name: [QuickClip(clip) for clip in sets[name]] for name in weights}
    next(iter(sets.values()))[0].check_against_evaluation()

    if not args.folds:
        fitted = fit(fixed, weights, sets, args.trials)
        print(fixed | {name: getattr(fitted, name) for name in SPACE})
        print({name: hota([clip.counts(fitted) for clip in sets[name]]) for name in sets})
        return
    held_out = {name: [] for name in sets}
    for rest, tests in folds_of(sets, args.folds):
        fitted = fit(fixed, weights, rest, args.trials)
        for name, clips in tests.items():
            held_out[name] += [clip.counts(fitted) for clip in clips]
    start = decode(fixed, np.zeros(100))
    rows = [
        {
            "data": name,
            "start_HOTA": hota([clip.counts(start) for clip in sets[name]]),
            "cross_validated_HOTA": hota(held_out[name]),
            "held_out": f"1 in {args.folds} sequences",
            "trials": args.trials,
        }
        for name in sets
    ]
    write_results(f"cross_validation_{args.preset}", rows)


if __name__ == "__main__":
    main()
