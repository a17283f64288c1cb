"""MOTChallenge text files: `frame, id, left, top, width, height[, score[, class[, ...]]]`."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from steadytrack.errors import InputError
from steadytrack.formats.number_table import NumberTable, read_numbers
from steadytrack.structures.box_table import PEDESTRIAN, BoxTable
from steadytrack.system.files import replacing

MAX_FRAME = 10_000_000
MAX_ID = 2**53 - 1
MAX_BOXES_PER_FRAME = 20_000
MAX_COORDINATE = 1e9

# The classes of MOTChallenge on which a track is neither right nor wrong.
DISTRACTORS = {"person on vehicle": 2, "static person": 7, "distractor": 8, "reflection": 12}

# VisDrone grades occlusion as none, up to a half, or more.
_VISIBLE_AT_OCCLUSION = np.array([1.0, 0.75, 0.25])
_ROWS_AT_ONCE = 50_000

# Headings that tell which column is which, each with the one place where it may stand.
_HEADINGS = {
    r"frame(id|no|num|number|idx|index)?": 0,
    r"(track|object|obj)?id": 1,
    r"(bb|bbox|box)?(x|left|x1|xmin)": 2,
    r"(bb|bbox|box)?(y|top|y1|ymin)": 3,
    r"(bb|bbox|box)?(w|width)": 4,
    r"(bb|bbox|box)?(h|height)": 5,
    r"conf|confidence|score": 6,
    r"class(id)?|cls|category(id)?": 7,
    r"(bb|bbox|box)?(x2|xmax|right|cx|xc|xcent(er|re)|cent(er|re)x)": None,
}


def read_labels(path: str | Path) -> BoxTable:
    """Read a `gt.txt`. MOT15's world coordinates are not mistaken for class and visibility."""
    return as_boxes(read_numbers(Path(path), min_columns=6), with_ids=True)


def read_results(path: str | Path) -> BoxTable:
    """Read a tracker's output. An empty file gives an empty table."""
    return _read_found(Path(path), with_ids=True)


def read_detections(path: str | Path) -> BoxTable:
    """Read a `det.txt`, whose id column is not used."""
    return _read_found(Path(path), with_ids=False)


def read_camera_motion(path: str | Path) -> dict[int, np.ndarray]:
    """Read rows of `frame, a, b, tx, c, d, ty` as (2, 3) maps from the previous frame."""
    table = read_numbers(Path(path), min_columns=7)
    frames = _frame_numbers(table)
    table.refuse(np.full(len(frames), table.values.shape[1] != 7), "camera motion has 7 columns")
    table.refuse(_repeats(frames, np.zeros_like(frames)), "a second row for this frame")
    maps = np.ascontiguousarray(table.values[:, 1:]).reshape(-1, 2, 3)
    return dict(zip(frames.tolist(), maps, strict=True))


def format_rows(table: BoxTable) -> str:
    """The table as lines of MOTChallenge's ten columns."""
    return _format(table, "{score:.4f},{number},-1,-1")


def format_labels(table: BoxTable) -> str:
    """The table as the nine columns of a `gt.txt`, with every box wholly visible."""
    return _format(table, "{score:.0f},{number},1")


def _format(table: BoxTable, last_columns: str) -> str:
    sizes = table.boxes[:, 2:] - table.boxes[:, :2]
    columns = table.frames, table.ids, *table.boxes.T[:2], *sizes.T, table.scores, table.classes
    line = "{},{},{:.2f},{:.2f},{:.2f},{:.2f}," + last_columns + "\n"
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return "".join(line.format(*box, score=score, number=number) for *box, score, number in rows)


def write_table(path: str | Path, table: BoxTable) -> None:
    with replacing(Path(path)) as scratch, scratch.open("w") as file:
        for start in range(0, len(table), _ROWS_AT_ONCE):
            file.write(format_rows(table[start : start + _ROWS_AT_ONCE]))


def _read_found(path: Path, with_ids: bool) -> BoxTable:
    table = read_numbers(path, min_columns=6)
    boxes = as_boxes(table, with_ids)
    if _is_visdrone(table.values):
        return boxes[boxes.classes > 0]  # Its class 0 marks regions to ignore.
    if boxes.classes.all():
        return boxes
    # Many trackers write a detector's label, which is 0 for a person.
    if boxes.classes.any():
        table.refuse(table.values[:, 7] == 0, "class 0 among others; number the classes from 1")
    return replace(boxes, classes=boxes.classes + PEDESTRIAN)


def as_boxes(table: NumberTable, with_ids: bool) -> BoxTable:
    """Check rows of MOTChallenge's columns. Without ids, each is -1."""
    _require_usual_order(table)
    values = table.values
    table.refuse(np.full(len(values), values.shape[1] > 10), "more than 10 columns")
    frames = _frame_numbers(table)
    _, frame_of_row, counts = np.unique(frames, return_inverse=True, return_counts=True)
    too_many = counts[frame_of_row] > MAX_BOXES_PER_FRAME
    table.refuse(too_many, f"more than {MAX_BOXES_PER_FRAME:,} boxes in this frame")
    table.refuse(values[:, 4:6].min(axis=1) < 0, "a negative width or height")
    too_far = (np.abs(values[:, 2:6]) > MAX_COORDINATE).any(axis=1)
    table.refuse(too_far, f"a position or size beyond {MAX_COORDINATE:,.0f} pixels")
    classes, visibility = _classes_and_visibility(table)
    ids = np.full(len(frames), -1)
    if with_ids:
        ids = _whole_numbers(table, 1, "id", -MAX_ID, MAX_ID)
        repeated = _repeats(frames, ids, classes)
        if _is_visdrone(values):
            repeated &= classes > 0  # Its regions to ignore may share an id.
        table.refuse(repeated & (ids == -1), "the ids are -1, so these are detections, not tracks")
        table.refuse(repeated, "this id appears twice in one frame")
    boxes = np.hstack([values[:, 2:4], values[:, 2:4] + values[:, 4:6]])
    scores = values[:, 6] if values.shape[1] > 6 else 1.0
    return BoxTable.of(frames, ids, boxes, scores, classes, visibility)


def _require_usual_order(table: NumberTable) -> None:
    # Columns 8 to 10 may be the world's x, y and z.
    for column, heading in enumerate(table.header[:7]):
        plain = re.sub(r"[\W_]", "", heading)
        if any(re.fullmatch(name, plain) and column != at for name, at in _HEADINGS.items()):
            raise InputError(
                f"{table.path}: column {column + 1} is headed {heading!r}, but the columns must be "
                "frame, id, left, top, width, height, score, class"
            )


def _classes_and_visibility(table: NumberTable) -> tuple[np.ndarray, np.ndarray]:
    values = table.values
    classes, visibility = np.full(len(values), PEDESTRIAN), np.ones(len(values))
    if _is_visdrone(values):
        return values[:, 7].astype(np.int64), _VISIBLE_AT_OCCLUSION[values[:, 9].astype(int)]
    world_coordinates = values.shape[1] == 10 and (values[:, 9] != -1).any()
    if values.shape[1] >= 8 and not world_coordinates:
        stated = _whole_numbers(table, 7, "class", -1, MAX_ID)
        classes = np.where(stated < 0, classes, stated)
        if values.shape[1] >= 9:
            visibility = np.where(values[:, 8] < 0, visibility, values[:, 8])
    return classes, visibility


def _is_visdrone(values: np.ndarray) -> bool:
    """Whether columns 8 to 10 are class, truncation and occlusion, not a place in the world."""
    if values.shape[1] != 10:
        return False
    classes, grades = values[:, 7], values[:, 8:]
    are_grades = np.isin(grades, (0, 1, 2)).all()
    return bool(
        are_grades and classes.any() and (classes == np.rint(classes).clip(0, MAX_ID)).all()
    )


def _frame_numbers(table: NumberTable) -> np.ndarray:
    return _whole_numbers(table, 0, "frame", 0, MAX_FRAME)


def _whole_numbers(table: NumberTable, column: int, name: str, low: int, high: int) -> np.ndarray:
    values = table.values[:, column]
    table.refuse(values != np.rint(values), f"the {name} is not a whole number")
    table.refuse((values < low) | (values > high), f"the {name} is not from {low:,} to {high:,}")
    return values.astype(np.int64)


def _repeats(*keys: np.ndarray) -> np.ndarray:
    """Marks each row whose keys an earlier row has too."""
    order = np.lexsort(keys)
    repeated = np.zeros(len(order), bool)
    repeated[order[1:]] = np.all([np.diff(key[order]) == 0 for key in keys], axis=0)
    return repeated
