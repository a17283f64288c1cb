"""Picks the worst few frames of a video, without listing one event many times."""

import numpy as np


def spaced_peaks(frames: np.ndarray, heights: np.ndarray, gap: float, count: int) -> list[int]:
    """Indices of up to `count` positive (N,) heights, highest first, and `gap` frames apart."""
    left, chosen = heights.astype(float), list[int]()
    while len(chosen) < count and left.max(initial=0) > 0:
        chosen.append(int(left.argmax()))
        left[np.abs(frames - frames[chosen[-1]]) < gap] = 0
    return chosen
