"""Turns a daylight picture into a lit street at night, as a small video camera records it."""

import cv2
import numpy as np

from steadytrack.lowlight.sensor import compressed

# Blue, green and red: white, sodium, brake lights, traffic lights and signs.
_LAMP_COLOURS = np.array(
    [(1, 1, 1), (0.8, 0.95, 1), (0.25, 0.65, 1), (0.15, 0.15, 1), (0.7, 1, 0.1), (1, 0.4, 0.2)]
)
_PIXELS_FOR_A_CLUSTER = 11_000
_NO_OBJECTS = np.zeros((0, 4))


def lit_street(
    image: np.ndarray, rng: np.random.Generator, objects: np.ndarray = _NO_OBJECTS
) -> np.ndarray:
    """A random such night of an (H, W, 3) uint8 BGR picture at a network's input size.

    Real streets are not merely dim: light lies in coloured pools, lamps burn out and glare, the
    long exposure blurs, and the codec flattens the shadows. No lamp is put in front of `objects`,
    which are (N, 4) boxes of x1, y1, x2, y2.
    """
    tones = 255 * (np.arange(256, dtype=np.float32) / 255) ** rng.uniform(1.0, 2.0)
    pixels: np.ndarray = cv2.LUT(image, tones.astype(np.float32))
    pixels *= _pools_of_light(image, rng)
    level = rng.uniform(8, 50)
    pixels *= level / (float(pixels[::8, ::8].mean()) + 1)
    pixels = _blurred(pixels + _lamps(image, rng, objects), rng)
    grain = rng.uniform(0, level / 12) * rng.standard_normal(image.shape[:2], np.float32)
    pixels += (grain + rng.uniform(0, level / 4))[..., None]
    night = cv2.convertScaleAbs(np.maximum(pixels, 0, out=pixels))
    return compressed(night, int(rng.integers(45, 95)))


def _pools_of_light(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    cells = rng.integers(3, 8)
    strength = rng.uniform(0.3, 0.9) * rng.standard_normal((cells, cells, 1))
    tint = 0.1 * rng.standard_normal((cells, cells, 3))
    warmth = rng.uniform(-0.1, 0.35) * np.array([-1, 0, 0.7])
    return cv2.resize(np.exp(strength + tint + warmth).astype(np.float32), image.shape[1::-1])


def _lamps(image: np.ndarray, rng: np.random.Generator, objects: np.ndarray) -> np.ndarray:
    """Burnt-out cores with their halos, drawn at half the size."""
    height, width = image.shape[:2]
    lamps = np.zeros((height // 2 + 1, width // 2 + 1, 3), np.float32)
    for _ in range(rng.integers(height * width // _PIXELS_FOR_A_CLUSTER + 1)):
        _draw_cluster(lamps, rng)
    # Lamps on top of the objects would teach that a lamp is one.
    for left, top, right, bottom in (objects / 2).clip(0).astype(int):
        lamps[top : bottom + 1, left : right + 1] = 0
    halos = cv2.GaussianBlur(lamps, (0, 0), rng.uniform(2, 5))
    return cv2.resize(cv2.GaussianBlur(lamps, (3, 3), 0.7) + halos, (width, height))


def _draw_cluster(lamps: np.ndarray, rng: np.random.Generator) -> None:
    """A few lamps close together, as traffic is, some with a streak on the road below."""
    middle, spread = rng.integers(lamps.shape[1::-1]), rng.uniform(2, 10)
    for _ in range(rng.integers(1, 7)):
        x, y = (middle + spread * rng.standard_normal(2)).astype(int).tolist()
        radii = np.exp(rng.uniform(-0.5, 1.2) + rng.uniform(-0.3, 0.3, 2)).astype(int).tolist()
        colour = rng.uniform(100, 700) * rng.choice(_LAMP_COLOURS)
        if rng.uniform() < 0.3:
            end = x + int(rng.integers(-4, 5)), y + int(rng.integers(6, 25))
            cv2.line(lamps, (x, y), end, (colour / 4).tolist(), max(radii[0], 1))
        cv2.ellipse(lamps, (x, y), radii, 0, 0, 360, colour.tolist(), cv2.FILLED)


def _blurred(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Soft focus, and more of it sideways, the way that cameras and people move."""
    focus = rng.uniform(0.3, 1.0)
    return cv2.GaussianBlur(pixels, (0, 0), sigmaX=focus * rng.uniform(1, 1.8), sigmaY=focus)
