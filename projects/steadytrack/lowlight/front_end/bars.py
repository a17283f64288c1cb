"""Finds the picture between black bars, which say nothing about its light."""

import cv2
import numpy as np

_SAMPLE = (128, 72)
# Out of 255. Video of limited range that is read as full range has its black at 16.
_BRIGHTEST_BAR = 18
_FLATNESS = 0.5
_EDGE_STEP = 12
_MOST_WRITING = 0.1  # the share of a bar that a clock or a caption may cover


def picture_area(image: np.ndarray) -> tuple[slice, slice]:
    """The rows and columns of an (H, W, 3) image that lie between its bars; all, if it has none.

    A bar is of one black, and ends in a straight edge. The dark side of a night scene is grainy, or
    fades into the light.
    """
    sample = cv2.resize(image, _SAMPLE, interpolation=cv2.INTER_NEAREST)
    grey = cv2.cvtColor(sample, cv2.COLOR_BGR2GRAY).astype(np.float32)
    black = min(grey[0, 0], grey[-1, -1])
    if black > _BRIGHTEST_BAR:
        return slice(0, image.shape[0]), slice(0, image.shape[1])
    contrast = np.abs(grey - black)
    rows, columns = _filled_lines(contrast), _filled_lines(contrast.T)
    return (
        _between_bars(contrast[:, columns], rows, image.shape[0]),
        _between_bars(contrast.T[:, rows], columns, image.shape[1]),
    )


def _filled_lines(contrast: np.ndarray) -> slice:
    """From the first to the last line that has at least half as much picture as the fullest."""
    filled = (contrast > _FLATNESS).sum(axis=1)
    lines = np.flatnonzero(2 * filled >= filled.max())
    return slice(int(lines[0]), int(lines[-1]) + 1)


def _between_bars(contrast: np.ndarray, lines: slice, length: int) -> slice:
    """`lines` in the image's `length` pixels, widened to the border on a side that has no bar."""
    count = len(contrast)
    first = lines.start if _has_bar(contrast, lines.start) else 0
    last = lines.stop if _has_bar(contrast[::-1], count - lines.stop) else count
    return slice(first * length // count, -(-last * length // count))


def _has_bar(contrast: np.ndarray, depth: int) -> bool:
    if not 0 < depth < len(contrast) - 1:
        return False
    is_flat = (contrast[:depth] > _FLATNESS).mean() < _MOST_WRITING
    # The picture's outermost line may hold the codec's ringing, so the next one decides.
    return bool(is_flat and np.median(contrast[depth + 1]) > _EDGE_STEP)
