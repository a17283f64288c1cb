from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steadytrack.formats.zone_files import Zone
from steadytrack.outputs.zone_events import ZoneCounter
from steadytrack.structures.tracks import Tracks

LINE = Zone("gate", np.array([[300.0, 100], [300, 400]]), is_line=True)
AREA = Zone("yard", np.array([[300.0, 100], [500, 100], [500, 500], [300, 500]]), is_line=False)


def events_of(zone, path):
    """For one person, 100 px tall, whose feet are at each (x, y) in turn, ten times a second."""
    counter, events = ZoneCounter([zone], (800, 500)), []
    for number, feet in enumerate(path):
        boxes = np.array([np.add(feet * 2, [-20, -100, 20, 0])] if feet else np.empty((0, 4)))
        ones = np.ones(len(boxes), int)
        events += counter.update(number / 10, Tracks(ones, boxes, ones, ones - 1, ones))
    return events + counter.finish()


def across(*places, y=250):
    """A walk through these x, 10 px at a step."""
    legs = [range(a, b, 10 if b > a else -10) for a, b in pairwise(places)]
    return [(x, y) for leg in legs for x in leg] + [(places[-1], y)]


def hows(zone, path):
    return [event.how for event in events_of(zone, path)]


@pytest.mark.parametrize("drawn", [1, -1])
def test_crossings_have_the_direction_of_the_walk_however_the_line_was_drawn(drawn):
    line = Zone("gate", LINE.points[::drawn], True)
    there, back = events_of(line, across(205, 405, 205))
    assert (there.how, there.time, back.how, back.time) == ("right", 1.0, "left", 3.1)
    level = Zone("kerb", LINE.points[::drawn, ::-1], True)
    assert hows(level, [(y, x) for x, y in across(205, 405, 205)]) == ["down", "up"]


def test_someone_who_hovers_on_a_line_is_counted_once():
    hovering = [280, 320] * 10
    assert hows(LINE, across(200, *hovering, 400)) == ["right"]
    assert hows(LINE, across(200, *hovering)) == ["right"]
    assert hows(LINE, across(200, *hovering, 200)) == hows(LINE, across(*hovering)) == []


def test_passing_the_end_of_a_line_is_no_crossing():
    assert hows(LINE, across(200, 400, y=450) + across(400, 200)) == ["left"]


def test_a_crossing_while_hidden_counts():
    assert hows(LINE, across(200, 260) + [None] * 20 + across(340, 400)) == ["right"]


def test_a_bend_in_a_line_is_crossed_once():
    bent = Zone("fence", np.array([[250.0, 100], [300, 250], [250, 400]]), True)
    assert hows(bent, across(200, 400, 200)) == ["right", "left"]


def test_a_stay_has_one_entry_and_one_exit_though_it_hovers_at_the_edge():
    path = across(200, *[290, 310] * 5, 600)
    entry, leaving = events_of(AREA, path)
    assert (entry.kind, entry.how, entry.time) == ("entry", "crossed", 1.0)
    assert (leaving.kind, leaving.how) == ("exit", "crossed")
    assert leaving.dwell == pytest.approx(path.index((500, 250)) / 10 - 1)


def test_those_who_begin_or_end_inside_are_told_apart_and_a_flicker_is_nobody():
    assert hows(AREA, across(350, 450)) == ["appeared", "remained"]
    assert hows(AREA, across(350, 450) + [None] * 200) == ["appeared", "vanished"]
    assert hows(AREA, across(350, 360) + [None] * 5) == []


def test_feet_below_the_picture_are_in_an_area_that_reaches_its_edge():
    assert hows(AREA, across(200, 600, y=560)) == ["crossed", "crossed"]


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    st.lists(st.tuples(st.integers(260, 540), st.integers(110, 390)), max_size=30), st.booleans()
)
def test_any_wandering_adds_up(wandering, ends_beyond):
    path = [(100, 250)] * 4 + wandering + [(700 if ends_beyond else 100, 250)]
    crossings = hows(LINE, path)
    assert crossings == (["right", "left"] * 30)[: len(crossings)]
    assert len(crossings) % 2 == ends_beyond
    kinds = [event.kind for event in events_of(AREA, path)]
    assert kinds == ["entry", "exit"] * (len(kinds) // 2)
