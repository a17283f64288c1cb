"""Reading, writing and resizing single images."""

import io
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from steadytrack.errors import InputError
from steadytrack.system.files import replacing

MAX_PIXELS = 2**26  # Twice an 8K frame.
TRAINING_JPEG_QUALITY = 100  # Dark detail is the first thing that JPEG gives up.
# Below this median out of 255, rounding a resized picture to whole numbers loses much of it.
_NEARLY_BLACK = 10

_JPEG_REDUCTIONS = {
    8: cv2.IMREAD_REDUCED_COLOR_8,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    2: cv2.IMREAD_REDUCED_COLOR_2,
}
_EXIF_ORIENTATION, _FIRST_QUARTER_TURN = 0x0112, 5


def read_image(path: str | Path) -> np.ndarray:
    """An image file as (H, W, 3) uint8 BGR."""
    return read_resized(path, None)[0]


def read_resized(
    path: str | Path, bounds: tuple[int, int] | None, keep_fractions: bool = False
) -> tuple[np.ndarray, tuple[int, int]]:
    """An image resized to fit `bounds`, and its (width, height) in the file.

    It is uint8 unless it is nearly black and `keep_fractions` is set, which makes it float32.
    """
    try:
        encoded = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    size, is_jpeg = _read_header(path, encoded)
    target = fitted_size(size, bounds) if bounds else size
    # JPEG can be decoded at a fraction of its size for less work.
    flags = [flag for n, flag in _JPEG_REDUCTIONS.items() if is_jpeg and size[0] >= n * target[0]]
    image = _decode(path, encoded, flags[0] if flags else cv2.IMREAD_COLOR)
    if keep_fractions and is_nearly_black(image):
        image = (_decode(path, encoded, cv2.IMREAD_COLOR) if flags else image).astype(np.float32)
    return resize(image, target), size


def is_nearly_black(image: np.ndarray) -> bool:
    step = max(image.shape[0] // 16, 1)
    sample = image[::step, ::step]
    return bool(2 * np.count_nonzero(sample < _NEARLY_BLACK) > sample.size)


def as_bytes(image: np.ndarray) -> np.ndarray:
    """Values from 0 to 255, rounded to uint8 unless they are that already."""
    return image if image.dtype == np.uint8 else cv2.convertScaleAbs(image)


def _decode(path: str | Path, encoded: bytes, flags: int) -> np.ndarray:
    image = cv2.imdecode(np.frombuffer(encoded, np.uint8), flags)
    if image is None:
        raise InputError(f"{path}: the image is damaged")
    return image


def require_size_within_limit(name: object, size: tuple[int, int]) -> None:
    if size[0] * size[1] > MAX_PIXELS:
        raise InputError(f"{name}: {size[0]}×{size[1]} is over the limit of {MAX_PIXELS:,} pixels")


def _read_header(path: str | Path, encoded: bytes) -> tuple[tuple[int, int], bool]:
    """The upright (width, height), and whether the file is a JPEG."""
    try:
        with Image.open(io.BytesIO(encoded)) as header:
            require_size_within_limit(path, header.size)
            has_exif = "exif" in header.info or header.format == "TIFF"
            turn = header.getexif().get(_EXIF_ORIENTATION, 1) if has_exif else 1
            width, height = header.size[:: -1 if turn >= _FIRST_QUARTER_TURN else 1]
            return (width, height), header.format == "JPEG"
    except Image.DecompressionBombError:
        raise InputError(f"{path}: over the limit of {MAX_PIXELS:,} pixels") from None
    except OSError:
        raise InputError(f"{path}: not a readable image") from None


def write_image(path: Path, image: np.ndarray, jpeg_quality: int = 95) -> None:
    is_jpeg = path.suffix.lower() in (".jpg", ".jpeg")
    options = [cv2.IMWRITE_JPEG_QUALITY, jpeg_quality] if is_jpeg else []
    with replacing(path) as scratch:
        scratch.write_bytes(cv2.imencode(path.suffix, image, options)[1].tobytes())


def fitted_size(size: tuple[int, int], bounds: tuple[int, int]) -> tuple[int, int]:
    """The largest (width, height) of the shape of `size` within `bounds`, turned either way."""
    scale = min(max(bounds) / max(size), min(bounds) / min(size))
    return max(int(size[0] * scale + 0.5), 1), max(int(size[1] * scale + 0.5), 1)


def halved(image: np.ndarray) -> np.ndarray:
    """The mean of each 2×2 pixels. OpenCV's area filter is fast only for whole ratios."""
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def resize(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Resize to (width, height), averaging pixels when shrinking so that noise falls."""
    while image.shape[1] >= 4 * size[0] and image.shape[0] >= 4 * size[1]:
        image = halved(image)
    if image.shape[1::-1] == size:
        return image
    shrinks_much = image.shape[1] >= 2 * size[0]
    return cv2.resize(
        image, size, interpolation=cv2.INTER_AREA if shrinks_much else cv2.INTER_LINEAR
    )
