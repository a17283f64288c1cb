"""Which frames of a sequence train, select and validate."""

from steadytrack.errors import InputError

SPLITS = ("all", "train-half", "fit", "dev", "val-half")


def split_frames(length: int, split: str) -> range:
    """Positions, from 0, of a split's frames in a sequence of `length` frames.

    `train-half` is the first ⌊n/2⌋+1 frames and `val-half` the rest. `dev` is the last fifth of
    `train-half`, for choosing teachers, checkpoints and thresholds; `fit` is what precedes it.
    """
    if split not in SPLITS:
        raise InputError(f"unknown split {split!r}; choose from {', '.join(SPLITS)}")
    half = min(length // 2 + 1, length)
    fit = half - half // 5
    bounds = (0, length), (0, half), (0, fit), (fit, half), (half, length)
    return range(*bounds[SPLITS.index(split)])
