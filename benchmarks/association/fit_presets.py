"""Fit a preset's values with CMA-ES, on all sequences or cross-validated over them.

    python benchmarks/association/fit_presets.py default --night DIR
    python benchmarks/association/fit_presets.py default --night DIR --folds 3

Every search starts from the same round numbers, so a fold never inherits a fitted value.
"""

import argparse

import numpy as np
from clips import DANCE, LOW_RATE, MOT17, NIGHT, load_folder, load_reference, write_results
from cmaes import SepCMA
from quick_hota import QuickClip, hota

from steadytrack.association import Settings

# Setting: its start, and the spread of its logarithm.
SPACE = {
    "measurement_noise": ((0.05, 0.02, 0.1, 0.03), 0.3),
    "position_noise": ((0.02, 0.007, 0.04, 0.007), 0.4),
    "velocity_noise": ((0.003, 0.001, 0.001, 0.001), 0.4),
    "damping": ((0.005, 0.01, 0.05, 0.05), 0.6),
    "score_noise": (2.5, 0.25),
    "match_bonus": (0.1, 0.5),
    "search_margin": (0.7, 0.4),
    "last_box_weight": (0.15, 0.4),
    "score_weight": (0.4, 0.3),
    "score_change_weight": (0.3, 0.4),
    "depth_weight": (0.05, 0.4),
    "spread_weight": (0.02, 0.4),
    "birth_iou": (0.5, 0.15),
    "max_age": (45.0, 0.2),
    "occluded_coast": (15.0, 0.3),
    "occluded_spread": (0.15, 0.3),
    "detection_share": (0.5, 0.3),
}

# Preset: its space, and the weight of each data set.
TARGETS = {
    "default": (SPACE, {MOT17: 1.0, DANCE: 0.3, LOW_RATE: 0.3, NIGHT: 0.4}),
    "erratic": ({**SPACE, "birth_score": (0.7, 0.1)}, {DANCE: 1.0}),
}
POPULATION = 20
BATCH = 7  # sequences of each set in one generation
PULL = 0.05  # HOTA points that a mean squared distance of one spread from the start must earn


def decode(space, point):
    values, steps = {}, iter(point)
    for name, (start, spread) in space.items():
        parts = [
            float(f"{part * np.exp(spread * next(steps)):.2g}") for part in np.atleast_1d(start)
        ]
        is_share = name.endswith(("_score", "_iou", "_share", "last_box_weight"))
        values[name] = tuple(parts) if len(parts) > 1 else min(parts[0], 1.0 if is_share else 1e9)
    return Settings(**values)


def fit(space, weights, sets, trials):
    """The mean of the last quarter of the search: HOTA is too noisy to trust the best trial."""
    size = sum(np.size(start) for start, _ in space.values())
    search = SepCMA(np.zeros(size), 1.0, seed=0, population_size=POPULATION)
    rng, means = np.random.default_rng(0), []
    for _ in range(trials // POPULATION):
        batch = {name: rng.permutation(sets[name])[:BATCH] for name in weights}
        losses = []
        for point in [search.ask() for _ in range(POPULATION)]:
            loss, candidate = PULL * np.mean(point**2), decode(space, point)
            for name, clips in batch.items():
                counts = [clip.counts(candidate) for clip in clips]
                by_sequence = np.mean([hota([part]) for part in counts])
                loss -= weights[name] * (hota(counts) + by_sequence) / 2
            losses.append((point, loss))
        search.tell(losses)
        means.append(np.mean([point for point, _ in losses], axis=0))
    return decode(space, np.mean(means[-max(len(means) // 4, 1) :], axis=0))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preset", choices=TARGETS)
    parser.add_argument("--night", required=True, help="sequences with a weak detector's boxes")
    parser.add_argument("--folds", type=int, help="cross-validate, and write the held-out scores")
    parser.add_argument("--trials", type=int, default=1000)
    args = parser.parse_args()
    space, weights = TARGETS[args.preset]
    sets = {**load_reference(), NIGHT: load_folder(args.night)}
    sets = {name: [QuickClip(clip) for clip in sets[name]] for name in weights}
    next(iter(sets.values()))[0].check_against_evaluation()

    if not args.folds:
        fitted = fit(space, weights, sets, args.trials)
        print({name: getattr(fitted, name) for name in space})
        print({name: hota([clip.counts(fitted) for clip in sets[name]]) for name in sets})
        return
    online, offline = {name: [] for name in sets}, {name: [] for name in sets}
    for fold in range(args.folds):
        tests = {name: clips[fold :: args.folds] for name, clips in sets.items()}
        rest = {name: [clip for clip in sets[name] if clip not in tests[name]] for name in sets}
        fitted = fit(space, weights, rest, args.trials)
        for name in sets:
            online[name] += [clip.counts(fitted) for clip in tests[name]]
            offline[name] += [clip.counts(fitted, offline=True) for clip in tests[name]]
    start = decode(space, np.zeros(100))
    rows = [
        {
            "data": name,
            "start_HOTA": hota([clip.counts(start) for clip in sets[name]]),
            "cross_validated_HOTA": hota(online[name]),
            "cross_validated_offline_HOTA": hota(offline[name]),
            "folds": args.folds,
            "trials": args.trials,
        }
        for name in sets
    ]
    write_results(f"cross_validation_{args.preset}", rows)


if __name__ == "__main__":
    main()
