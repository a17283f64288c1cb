"""Reading, writing and resizing single images."""

from pathlib import Path

import cv2
import numpy as np

from steadytrack.errors import InputError
from steadytrack.files import replacing


def read_image(path: str | Path) -> np.ndarray:
    """An image file as (H, W, 3) uint8 BGR."""
    try:
        encoded = np.fromfile(path, np.uint8)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    image = cv2.imdecode(encoded, cv2.IMREAD_COLOR) if encoded.size else None
    if image is None:
        raise InputError(f"{path}: not a readable image")
    return image


def write_image(path: Path, image: np.ndarray, jpeg_quality: int = 95) -> None:
    is_jpeg = path.suffix.lower() in (".jpg", ".jpeg")
    options = [cv2.IMWRITE_JPEG_QUALITY, jpeg_quality] if is_jpeg else []
    with replacing(path) as scratch:
        scratch.write_bytes(cv2.imencode(path.suffix, image, options)[1].tobytes())


def fitted_size(size: tuple[int, int], bounds: tuple[int, int]) -> tuple[int, int]:
    """The largest (width, height) of the shape of `size` within `bounds`, turned either way."""
    scale = min(max(bounds) / max(size), min(bounds) / min(size))
    return max(int(size[0] * scale + 0.5), 1), max(int(size[1] * scale + 0.5), 1)


def resize(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Resize to (width, height), averaging pixels when shrinking so that noise falls."""
    while image.shape[1] >= 4 * size[0] and image.shape[0] >= 4 * size[1]:
        # OpenCV's area filter is fast only for whole ratios.
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    if image.shape[1::-1] == size:
        return image
    shrinks_much = image.shape[1] >= 2 * size[0]
    return cv2.resize(
        image, size, interpolation=cv2.INTER_AREA if shrinks_much else cv2.INTER_LINEAR
    )
