import numpy as np
import pytest
from PIL import Image

from steadytrack.media.masks import read_mask

MASK = np.zeros((16, 24), bool)
MASK[:8, :8] = True


def painted(inside, outside, dtype=np.uint8):
    chosen = MASK[..., None] if isinstance(inside, tuple) else MASK
    return Image.fromarray(np.where(chosen, inside, outside).astype(dtype))


def with_palette():
    image = painted(1, 0)
    image.putpalette([0, 0, 0, 128, 0, 0])
    return image


MASKS = {
    "white on black.png": painted(255, 0),
    "white on black.jpg": painted(255, 0),
    "one bit.png": Image.fromarray(MASK),
    "one on zero.png": painted(1, 0),
    "one on zero in 16 bits.png": painted(1, 0, np.uint16),
    "palette.png": with_palette(),
    "white on clear white.png": painted((255, 255, 255, 255), (255, 255, 255, 0)),
    "black on clear.png": painted((0, 0, 0, 255), (0, 0, 0, 0)),
    "faint blue on clear.png": painted((0, 0, 90, 80), (255, 255, 255, 0)),
    "opaque with alpha.png": painted((255, 255, 255, 255), (0, 0, 0, 255)),
}


@pytest.mark.parametrize("name", MASKS)
def test_masks_as_people_save_them(tmp_path, name):
    MASKS[name].save(tmp_path / name)
    np.testing.assert_array_equal(read_mask(tmp_path / name), MASK)


@pytest.mark.parametrize("mode", ["L", "RGBA"])
def test_a_blank_mask_covers_nothing(tmp_path, mode):
    Image.new(mode, (8, 8)).save(tmp_path / "blank.png")
    assert not read_mask(tmp_path / "blank.png").any()
