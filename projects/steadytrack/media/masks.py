"""Masks, as paint programs and labelling tools save them."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from steadytrack.media.images import opened_image

_LARGEST_LABEL = 15  # A picture with no greater value holds class numbers, not brightness.


def read_mask(path: str | Path) -> np.ndarray:
    """(H, W) booleans: true for white on black, 1 on 0, or any paint on a transparent layer."""
    with opened_image(path) as stored:
        brightness, opacity = _brightness_and_opacity(ImageOps.exif_transpose(stored) or stored)
    painted = opacity > opacity.max() / 2
    brightest = brightness[painted].max(initial=0)
    bright = painted & (brightness > (0 if brightest <= _LARGEST_LABEL else brightest / 2))
    is_black_on_clear = not painted.all() and brightest <= _LARGEST_LABEL
    return painted if is_black_on_clear else bright


def _brightness_and_opacity(image: Image.Image) -> tuple[np.ndarray, np.ndarray]:
    if image.mode.startswith(("I", "F")):  # Converting would clip these to 8 bits.
        values = np.asarray(image)
        return values, np.ones(values.shape, np.uint8)
    pixels = np.asarray(image.convert("RGBA"))
    return pixels[..., :3].max(axis=2), pixels[..., 3]
