"""Reading, writing and resizing single images."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from steadytrack.errors import InputError
from steadytrack.structures.frames import Frame, RawFrame
from steadytrack.system.files import replacing

MAX_PIXELS = 2**26  # Twice an 8K frame.
TRAINING_JPEG_QUALITY = 100  # Dark detail is the first thing that JPEG gives up.
SMALL_GREY_SIDE = 320
# Below this median out of 255, rounding a resized picture to whole numbers loses much of it.
_NEARLY_BLACK = 10
# A 16-bit picture that spans less than this is a sensor's raw counts, as from a thermal camera.
_NARROW_BAND = 2**14
_LEAST_BAND = 64  # Stretching further would show only noise.

_JPEG_REDUCTIONS = {
    8: cv2.IMREAD_REDUCED_COLOR_8,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    2: cv2.IMREAD_REDUCED_COLOR_2,
}
_EXIF_ORIENTATION, _FIRST_QUARTER_TURN = 0x0112, 5
_TIFF_WIDTH, _TIFF_HEIGHT = 256, 257


class ArrayFrame(RawFrame):
    """An (H, W, 3) uint8 BGR image that is already in memory."""

    def __init__(self, index: int, timestamp: float, image: np.ndarray) -> None:
        self.index, self.timestamp, self._image = index, timestamp, image
        self.source_size = image.shape[1], image.shape[0]

    def fitted(self, bounds: tuple[int, int] | None) -> Frame:
        image = self._image
        if bounds:
            image = image.astype(np.float32) if is_nearly_black(image) else image
            image = resize(image, fitted_size(self.source_size, bounds))
        return Frame(image, self.index, self.timestamp, self.source_size)

    def grey(self) -> np.ndarray:
        return small_grey(self._image)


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
    with opened_image(path, encoded) as header:
        size, is_jpeg = _upright_size(header), header.format == "JPEG"
    target = fitted_size(size, bounds) if bounds else size
    # JPEG can be decoded at a fraction of its size for less work.
    flags = [flag for n, flag in _JPEG_REDUCTIONS.items() if is_jpeg and size[0] >= n * target[0]]
    image = _decode(path, encoded, flags[0] if flags else cv2.IMREAD_COLOR)
    if keep_fractions and is_nearly_black(image):
        image = (_decode(path, encoded, cv2.IMREAD_COLOR) if flags else image).astype(np.float32)
    return resize(image, target), size


def image_size(path: str | Path) -> tuple[int, int]:
    """The upright (width, height), from the file's header alone."""
    with opened_image(path) as header:
        return _upright_size(header)


@contextmanager
def opened_image(path: str | Path, encoded: bytes | None = None) -> Iterator[Image.Image]:
    """An image whose header has been read and checked, from its bytes if those are at hand."""
    try:
        with Image.open(path if encoded is None else io.BytesIO(encoded)) as image:
            require_size_within_limit(path, image.size)
            yield image
    except Image.DecompressionBombError:
        raise InputError(f"{path}: over the limit of {MAX_PIXELS:,} pixels") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or 'not a readable image'}") from None


def _upright_size(header: Any) -> tuple[int, int]:
    is_tiff = header.format == "TIFF"
    # Some releases of Pillow turn a TIFF's `size` themselves, and others do not.
    width, height = (
        (header.tag_v2[_TIFF_WIDTH], header.tag_v2[_TIFF_HEIGHT]) if is_tiff else header.size
    )
    has_exif = is_tiff or "exif" in header.info
    orientation = header.getexif().get(_EXIF_ORIENTATION, 1) if has_exif else 1
    return (height, width) if orientation >= _FIRST_QUARTER_TURN else (width, height)


def _decode(path: str | Path, encoded: bytes, flags: int) -> np.ndarray:
    image = cv2.imdecode(np.frombuffer(encoded, np.uint8), flags | cv2.IMREAD_ANYDEPTH)
    if image is None:
        raise InputError(f"{path}: the image is damaged")
    return image if image.dtype == np.uint8 else from_deep_values(image)


def from_deep_values(image: np.ndarray) -> np.ndarray:
    """16-bit or floating-point values as uint8, stretched if they lie in a narrow band."""
    step = max(image.shape[0] // 256, 1)
    # The ends are left out for the sake of dead and hot pixels.
    low, high = np.nanpercentile(image[::step, ::step], [0.1, 99.9])
    if image.dtype == np.uint16 and high - low >= _NARROW_BAND:
        return (image >> 8).astype(np.uint8)
    least_band = _LEAST_BAND if image.dtype.kind in "iu" else 1e-6
    stretched = (image.astype(np.float32) - low) * (255 / max(high - low, least_band))
    return np.nan_to_num(stretched).clip(0, 255).round().astype(np.uint8)


def is_nearly_black(image: np.ndarray) -> bool:
    step = max(image.shape[0] // 16, 1)
    sample = image[::step, ::step]
    return bool(2 * np.count_nonzero(sample < _NEARLY_BLACK) > sample.size)


def as_bytes(image: np.ndarray) -> np.ndarray:
    """Values from 0 to 255, rounded to uint8 unless they are that already."""
    return image if image.dtype == np.uint8 else cv2.convertScaleAbs(image)


def require_size_within_limit(name: object, size: tuple[int, int]) -> None:
    if size[0] * size[1] > MAX_PIXELS:
        raise InputError(f"{name}: {size[0]}×{size[1]} is over the limit of {MAX_PIXELS:,} pixels")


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


def small_grey(image: np.ndarray) -> np.ndarray:
    """A BGR or grey image, halved until it fits `SMALL_GREY_SIDE`, as (h, w) float32."""
    while max(image.shape[:2]) > SMALL_GREY_SIDE and min(image.shape[:2]) > 1:
        is_last = max(image.shape[:2]) <= 2 * SMALL_GREY_SIDE
        image = halved(image.astype(np.float32) if is_last else image)
    image = np.array(image, np.float32)
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.ndim == 3 else image
