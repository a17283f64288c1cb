"""Draws tracks for a person to watch."""

import colorsys
from collections import deque

import cv2
import numpy as np

from steadytrack.media.gain import with_gain
from steadytrack.media.images import as_bytes
from steadytrack.structures.frames import Frame
from steadytrack.structures.tracks import Tracks

_FONT = cv2.FONT_HERSHEY_SIMPLEX
_TRAIL_SECONDS = 1.5
_DISPLAY_MEAN = 90.0
_DARK_MEAN = 60.0
_GOLDEN_RATIO = (5**0.5 - 1) / 2
_BLUR_MARGIN, _BLUR_PATCHES = 0.15, (3, 4)


def track_colour(identity: int) -> tuple[int, int, int]:
    """A bright BGR colour; consecutive ids get hues far apart."""
    red, green, blue = colorsys.hsv_to_rgb(identity * _GOLDEN_RATIO % 1, 0.75, 1.0)
    return int(255 * blue), int(255 * green), int(255 * red)


def brightened(image: np.ndarray) -> np.ndarray:
    """A uint8 copy, lifted for display if it is dark."""
    mean = max(float(image[::8, ::8].mean()), 0.5)
    if mean >= _DARK_MEAN:
        return as_bytes(image).copy()
    # The lift fades out towards _DARK_MEAN, so that dusk does not flicker between two looks.
    target = _DISPLAY_MEAN + (_DARK_MEAN - _DISPLAY_MEAN) * (mean / _DARK_MEAN) ** 4
    return with_gain(image, target * (255 - mean) / (mean * (255 - target)))


def caption(picture: np.ndarray, lines: list[str]) -> np.ndarray:
    """The picture under a black band with these lines of ASCII text."""
    framed = cv2.copyMakeBorder(picture, 21 * len(lines) + 6, 0, 0, 0, cv2.BORDER_CONSTANT)
    for row, line in enumerate(lines):
        cv2.putText(framed, line, (6, 19 + 21 * row), _FONT, 0.5, (255, 255, 255), 1, cv2.LINE_AA)
    return framed


class Annotator:
    """Boxes, ids and trails over one video's frames, at the size of `frame.image`."""

    def __init__(self, class_names: tuple[str, ...]) -> None:
        self._names = class_names
        self._trails: dict[int, deque[tuple[float, float, float]]] = {}

    def draw(self, frame: Frame, tracks: Tracks) -> np.ndarray:
        picture = brightened(frame.image)
        self._extend_trails(frame.timestamp, tracks)
        thickness = max(round(max(picture.shape) / 600), 1)
        # OpenCV refuses coordinates beyond 32 bits.
        corners = np.rint(tracks.boxes * np.tile(frame.scale, 2)).clip(-1e6, 1e6).astype(int)
        for identity, label, box in zip(
            tracks.ids.tolist(), tracks.labels.tolist(), corners.tolist(), strict=True
        ):
            colour = track_colour(identity)
            trail = np.rint(np.array(self._trails[identity])[:, 1:] * frame.scale).astype(np.int32)
            cv2.polylines(picture, [trail], False, colour, thickness)
            cv2.rectangle(picture, box[:2], box[2:], colour, thickness)
            name = f"{self._names[label]} " if len(self._names) > 1 else ""
            _tag(picture, f"{name}{identity}", box[:2], colour, 0.15 + 0.15 * thickness)
        return picture

    def _extend_trails(self, now: float, tracks: Tracks) -> None:
        for identity, trail in list(self._trails.items()):
            while trail and now - trail[0][0] > _TRAIL_SECONDS:
                trail.popleft()
            if not trail:
                del self._trails[identity]
        feet = np.column_stack([tracks.boxes[:, ::2].mean(axis=1), tracks.boxes[:, 3]])
        for identity, (x, y) in zip(tracks.ids.tolist(), feet.tolist(), strict=True):
            self._trails.setdefault(identity, deque()).append((now, x, y))


def _tag(
    picture: np.ndarray, text: str, corner: list[int], colour: tuple[int, int, int], size: float
) -> None:
    (width, height), _ = cv2.getTextSize(text, _FONT, size, 1)
    left, bottom = max(corner[0], 0), max(corner[1], height + 4)
    cv2.rectangle(picture, (left, bottom - height - 4), (left + width + 4, bottom), colour, -1)
    cv2.putText(picture, text, (left + 2, bottom - 2), _FONT, size, (0, 0, 0), 1, cv2.LINE_AA)


def blurred(image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """A copy with only a few patches of colour left in each of (N, 4) boxes and a margin."""
    image, boxes = image.copy(), boxes[np.isfinite(boxes).all(axis=1)]
    margins = _BLUR_MARGIN * (boxes[:, 2:] - boxes[:, :2]) + 1
    limits = np.tile(image.shape[1::-1], 2)
    corners = (boxes + np.hstack([-margins, margins])).clip(0, limits).round().astype(int)
    for left, top, right, bottom in corners.tolist():
        region = image[top:bottom, left:right]
        if region.size:
            patches = cv2.resize(region, _BLUR_PATCHES, interpolation=cv2.INTER_AREA)
            region[:] = cv2.resize(patches, region.shape[1::-1])
    return image
