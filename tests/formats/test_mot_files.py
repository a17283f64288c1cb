import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steadytrack.errors import InputError
from steadytrack.formats.mot_files import (
    read_camera_motion,
    read_detections,
    read_labels,
    read_results,
    write_table,
)
from steadytrack.structures.box_table import BoxTable

CLEAN = "1,1,10.5,20,30,40,1,1,0.5\n1,2,50,60,7,8,0,7,1\n2,1,11,21,30,40,1,1,0.25\n"
AS_PEOPLE_SAVE_IT = {
    "spaces": CLEAN.replace(",", "  "),
    "tabs": CLEAN.replace(",", "\t"),
    "comma and space": CLEAN.replace(",", ", "),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "byte-order mark": "\ufeff" + CLEAN,
    "header": "frame,id,x,y,w,h,conf,class,vis\n" + CLEAN,
    "numbered columns": "0,1,2,3,4,5,6,7,8\n" + CLEAN,
    "a dated title": "2024-05-01 export of camera 2\n" + CLEAN,
    "title and comment": "Exported labels\n\n" + CLEAN + "# the end, at last\n",
    "empty lines": "\n" + CLEAN.replace("\n", "\n\n") + ",,,,\n",
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "quoted": "".join('"' + row.replace(",", '","') + '"\n' for row in CLEAN.split()),
    "floats": CLEAN.replace("1,1,10", "1.0,1.0,10"),
    "unsorted": "\n".join(np.array(CLEAN.split())[[2, 0, 1]]),
}


def read(tmp_path, text, reader=read_labels):
    (path := tmp_path / "gt é.TXT").write_bytes(text.encode())
    return reader(path)


def assert_same(first, second, tolerance=0.0):
    for name, column in vars(first).items():
        np.testing.assert_allclose(column, getattr(second, name), atol=tolerance)


def test_columns(tmp_path):
    table = read(tmp_path, CLEAN)
    assert table.frames.tolist() == [1, 1, 2]
    assert table.boxes[0].tolist() == [10.5, 20, 40.5, 60]
    assert (table.classes.tolist(), table.scores.tolist()) == ([1, 7, 1], [1, 0, 1])
    assert table.visibility.tolist() == [0.5, 1, 0.25]


@pytest.mark.parametrize("text", AS_PEOPLE_SAVE_IT.values(), ids=AS_PEOPLE_SAVE_IT)
def test_files_as_people_save_them(tmp_path, text):
    assert_same(read(tmp_path, text), read(tmp_path, CLEAN))


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_files_as_windows_saves_them(tmp_path, encoding):
    (tmp_path / "gt.txt").write_bytes(f"Straße, Süd\n{CLEAN}".encode(encoding))
    assert_same(read_labels(tmp_path / "gt.txt"), read(tmp_path, CLEAN))


@pytest.mark.parametrize("tail", ["", ",1", ",1,-1", ",1,-1,-1", ",1,-1,-1,-1", ",1,7.0,0.2,0"])
def test_short_rows_and_world_coordinates_are_visible_people(tmp_path, tail):
    table = read(tmp_path, f"1,1,1,2,3,4{tail}\n")
    assert (table.classes[0], table.scores[0], table.visibility[0]) == (1, 1, 1)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("3,1,ten,2,3,4,1,1,1", "column 3 is 'ten'"),
        ("3,1,,2,3,4,1,1,1", "column 3 is empty"),
        ("3,1,nan,2,3,4,1,1,1", "column 3"),
        ("#N/A,1,1,2,3,4,1,1,1", "column 1 is '#N/A'"),
        ("3,1,1,2", "fewer than 6"),
        ("3,1,1,2,3,4,1", "other rows have 9"),
        ("2,1,1,2,3,4,1,1,1", "twice"),
        ("3.5,1,1,2,3,4,1,1,1", "whole number"),
        ("2000000000,1,1,2,3,4,1,1,1", "frame is not from 0"),
        ("3,1,1,2,-3,4,1,1,1", "negative"),
    ],
)
def test_a_bad_row_is_named_with_its_line(tmp_path, row, cause):
    with pytest.raises(InputError, match=f"gt é.TXT, line 6: .*{cause}"):
        read(tmp_path, "header\n" + CLEAN + "\n" + row)


def test_detections_are_not_taken_for_tracks(tmp_path):
    text = "1,-1,1,2,3,4,0.9\n1,-1,5,6,7,8,0.8\n"
    assert len(read(tmp_path, text, read_detections)) == 2
    with pytest.raises(InputError, match="detections, not tracks"):
        read(tmp_path, text, read_results)


def test_empty_file(tmp_path):
    assert read(tmp_path, "").boxes.shape == (0, 4)


def test_camera_motion(tmp_path):
    motion = read(tmp_path, "2,1,0,5,0,1,-3\n", read_camera_motion)
    assert motion[2].tolist() == [[1, 0, 5], [0, 1, -3]]


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 2**31), st.integers(0, 30))
def test_what_is_written_reads_back(tmp_path_factory, seed, count):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(-500, 4000, (count, 2))
    boxes = np.hstack([corners, corners + rng.uniform(0, 500, (count, 2))])
    frames, classes = rng.integers(0, 9, count), rng.integers(1, 5, count)
    table = BoxTable.of(frames, rng.permutation(count), boxes, rng.uniform(size=count), classes)
    write_table(path := tmp_path_factory.getbasetemp() / "round trip.txt", table)
    assert_same(read_results(path), table, tolerance=0.011)


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.integers(0, len(CLEAN)), st.integers(0, 5), st.text(',;\t\n "#-.e19x', max_size=6))
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, at, cut, junk):
    try:
        table = read(tmp_path_factory.getbasetemp(), CLEAN[:at] + junk + CLEAN[at + cut :])
    except InputError as error:
        assert "gt é.TXT" in str(error)
    else:
        assert np.isfinite(table.boxes).all() and len(table) >= 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,frame,x,y,w,h\n1,1,1,2,3,4", "column 1 is headed 'id'"),
        ("frame,id,x1,y1,x2,y2\n1,1,1,2,3,4", "column 5 is headed 'x2'"),
        (",frame,id,x,y,w,h\n0,1,1,1,2,3,4", "column 2 is headed 'frame'"),
        ("l,1,1,2,3,4\n2,1,1,2,3,4", "line 1: column 1 is 'l'"),
        ("1;1;1.010;2,5;3;4", "line 1: both points and commas"),
        ('1,1,1,2,3,"4\n2,1,1,2,3,4', "line 1: a quotation mark"),
        ("1,1,1e300,2,3,4", "line 1: a position or size beyond"),
        ("1,1,1,2,3,4,1,1\n1,2,1,2,3,4,1,0", "line 2: class 0 among others"),
        ("".join(f"1,{n},1,2,3,4\n" for n in range(20_001)), "more than 20,000 boxes"),
    ],
    ids=lambda value: value[:30],
)
def test_what_would_be_misread_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text, read_results)


def test_a_trackers_class_0_is_a_person(tmp_path):
    assert read(tmp_path, "1,1,1,2,3,4,0.9,0,-1", read_results).classes.tolist() == [1]


def test_one_fraction_among_whole_numbers_is_kept(tmp_path):
    rows = [f"{frame},1,{2.5 if frame == 1 else 2},2,3,4\n" for frame in range(300)]
    assert read(tmp_path, "".join(rows)).boxes[:3, 0].tolist() == [2, 2.5, 2]


def test_a_table_that_is_written_in_several_parts_loses_no_row(tmp_path):
    frames = np.arange(1, 150_001)
    write_table(tmp_path / "long.txt", BoxTable.of(frames, 1, [[0, 0, 5, 9]] * len(frames), 0.5))
    assert np.array_equal(read_results(tmp_path / "long.txt").frames, frames)
