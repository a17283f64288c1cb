"""Small videos in any codec, of pictures that say which they are."""

from fractions import Fraction

import av
import numpy as np


def numbered_images(count):
    """Noisy pictures, each with its number along the top as eight black or white squares."""
    images = np.random.default_rng(0).integers(60, 190, (count, 48, 64, 3), np.uint8)
    bits = np.unpackbits(np.arange(count).astype(np.uint8)[:, None], axis=1)
    images[:, :16] = 255 * np.repeat(bits, 8, axis=1)[:, None, :, None]
    return list(images)


def number_in(image):
    return int(np.packbits(image[8, 4::8, 1] > 127)[0])


def encode(
    path,
    images,
    codec="libx264",
    options=None,
    pixel_format="yuv420p",
    *,
    rate=25,
    rotation=0,
    pixel_aspect=1,
    metadata=(),
):
    with av.open(str(path), "w") as container:
        container.metadata.update(metadata)
        stream = container.add_stream(codec, rate, options)
        stream.height, stream.width = images[0].shape[:2]
        stream.pix_fmt = pixel_format
        stream.codec_context.sample_aspect_ratio = Fraction(pixel_aspect)
        if rotation:
            stream.set_display_rotation(rotation)
        for image in images:
            given_as = "bgr24" if image.ndim == 3 else pixel_format
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, format=given_as)))
        container.mux(stream.encode())
