from pathlib import Path

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from steadytrack.formats.labelled.holding_out import divide
from steadytrack.formats.labelled.selection import select
from steadytrack.formats.labelled.sets import Box, LabelledSet, Picture


def picture(name, part="train", video="", kind="person"):
    return Picture(Path(name), (64, 64), [Box((0, 0, 9, 9), kind)], part, video)


def set_of(pictures):
    return LabelledSet(Path("set"), "COCO", pictures=list(pictures))


def nearest(division, time):
    return np.abs(np.subtract.outer(*([time(one) for one in side] for side in division[:2]))).min()


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.integers(4, 60), min_size=1, max_size=14), st.booleans())
def test_no_held_out_frame_has_a_neighbour_in_training(lengths, are_named):
    found = set_of(
        picture(f"clip{video}/{frame}.jpg", video=f"clip{video}" * are_named)
        for video, length in enumerate(lengths)
        for frame in range(length)
    )
    division = divide(found)
    assert 0 < len(division.held_out) <= len(division.fit) / 2
    assert len(division.fit) + len(division.held_out) >= 0.5 * sum(lengths)
    assert nearest(division, lambda p: 1000 * int(p.path.parent.name[4:]) + int(p.path.stem)) > 1


def test_many_sequences_are_held_out_whole():
    found = set_of(picture(f"{v}/{n}.jpg", video=str(v)) for v in range(20) for n in range(30))
    fit, held_out, _ = divide(found)
    assert (len(fit), len(held_out)) == (540, 60)
    assert not {one.video for one in fit} & {one.video for one in held_out}


def test_pictures_named_by_the_clock_give_one_block():
    found = set_of(picture(f"cam_{1700000000 + n // 4}.{n % 4 * 25:02d}.jpg") for n in range(200))
    assert divide(found).held_out == found.pictures[-20:]


def test_a_set_sorted_by_class_keeps_each_class_in_training():
    found = set_of(picture(f"{n}.jpg", kind="dog" if n >= 92 else "cat") for n in range(100))
    assert sum(one.boxes[0].class_key == "dog" for one in divide(found).fit) >= 4


def test_a_sets_own_part_serves_unless_it_was_dealt_from_the_same_video():
    def dealt(name):
        parts = ["val" if n % 5 == 2 else "train" for n in range(100)]
        return set_of(
            picture(f"{part}/{name}-{n:04d}_jpg.rf.{n * copy:x}a.jpg", part)
            for n, part in enumerate(parts)
            for copy in range(1, 4 if part == "train" else 2)
        )

    photographs = dealt("IMG")
    assert divide(photographs).held_out == select(photographs, "val")
    assert nearest(divide(dealt("gate_mp4")), lambda one: int(one.path.name[9:13])) == 5


def test_a_picture_that_one_set_holds_out_is_not_taught_by_another():
    people, cars = (set_of(picture(f"{n}.jpg") for n in range(count)) for count in (50, 100))
    taught = select(cars, "fit", without=[people])
    assert len(taught) == len(select(cars, "fit")) - 5
    assert not {one.path for one in taught} & {one.path for one in select(people, "held-out")}
