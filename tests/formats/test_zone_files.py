import json

import pytest

from steadytrack.errors import InputError
from steadytrack.formats.zone_files import read_zones

DOOR = dict(label="Tür", shape_type="line", points=[[10, 0], [10, 50]])


def read(tmp_path, *shapes, encoding="utf-8", **fields):
    text = json.dumps(dict(shapes=shapes, **fields), ensure_ascii=False)
    (tmp_path / "zones.json").write_bytes(text.encode(encoding))
    return read_zones(tmp_path / "zones.json")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_labelmes_shapes(tmp_path, encoding):
    zones = read(
        tmp_path,
        DOOR,
        dict(DOOR, shape_type="rectangle", points=[[8, 6], [2, 4]]),
        dict(DOOR, shape_type="circle", points=[[20, 20], [23, 24]]),
        dict(label="yard", points=[[0, 0], [9, 0], [0, 9]]),
        encoding=encoding,
    )
    assert [zone.name for zone in zones] == ["Tür", "Tür 2", "Tür 3", "yard"]
    assert [zone.is_line for zone in zones] == [True, False, False, False]
    assert zones[1].points.tolist() == [[8, 6], [2, 6], [2, 4], [8, 4]]
    assert zones[2].points.max(axis=0) == pytest.approx([25, 25])


def test_zones_drawn_on_a_smaller_picture_are_scaled_to_the_frame(tmp_path):
    (scaled,) = read(tmp_path, DOOR, imageWidth=100, imageHeight=50)
    assert scaled.fitted_to((200, 100)).points.tolist() == [[20, 0], [20, 100]]
    assert read(tmp_path, DOOR)[0].fitted_to((200, 100)).points.tolist() == DOOR["points"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (dict(shape_type="point"), "neither an area nor a line"),
        (dict(shape_type="polygon"), "encloses nothing"),
        (dict(points=[[1, 2], [1, 2]]), "ends where it begins"),
        (dict(points=[[1, 2], [3]]), "not pairs of numbers"),
        (dict(points=[[1, 2], [3, None]]), "not pairs of numbers"),
        (dict(points=None), "not pairs of numbers"),
    ],
)
def test_a_bad_shape_is_named(tmp_path, change, cause):
    with pytest.raises(InputError, match=f"zones.json, shape 2: .*{cause}"):
        read(tmp_path, DOOR, DOOR | change)


def test_a_file_without_usable_shapes(tmp_path):
    with pytest.raises(InputError, match='no "shapes"'):
        read(tmp_path)
    with pytest.raises(InputError, match="not a picture's size"):
        read(tmp_path, DOOR, imageWidth=0, imageHeight=50)
    (tmp_path / "zones.json").write_text("{\n,")
    with pytest.raises(InputError, match="line 2: not JSON"):
        read_zones(tmp_path / "zones.json")
