"""The pixel values that networks expect."""

import numpy as np

IMAGENET_MEAN, IMAGENET_STD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)  # R, G, B

_NEIGHBOUR_CORRELATION = 0.9  # of pixels in photographs
_WIDEST_NORMALISED_SPREAD = 8.0  # Normalised pixels spread by about 1, and raw ones by about 60.


def takes_raw_pixels(kernel: np.ndarray) -> bool:
    """Whether a first convolution, (outputs, ...), was trained on values from 0 to 255.

    With its BatchNorm folded in, its outputs spread by about 1, which tells the inputs' spread.
    """
    filters = kernel.reshape(len(kernel), -1).astype(float)
    shared, own = filters.sum(axis=1) ** 2, (filters**2).sum(axis=1)
    gain = np.sqrt(_NEIGHBOUR_CORRELATION * shared + (1 - _NEIGHBOUR_CORRELATION) * own)
    return bool(np.median(gain) * _WIDEST_NORMALISED_SPREAD < 1)
