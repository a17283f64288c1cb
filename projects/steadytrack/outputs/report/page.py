"""Puts scores, timelines and pictures together as one HTML file that needs no other."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import jinja2

from steadytrack import __version__
from steadytrack.evaluation.comparison import Comparison
from steadytrack.evaluation.summary import format_score, match_classes
from steadytrack.media.frames import Source
from steadytrack.outputs.report.moments import Mark, marks_at, verdicts_of, worst_frames
from steadytrack.outputs.report.pictures import Picture, find_footage, read_pictures
from steadytrack.outputs.report.timeline import Identity, Lanes, lanes_of, shown_identities
from steadytrack.system.files import replacing

REPORT_VERSION = 1


class _Moment(NamedTuple):
    frame: int
    picture: Picture
    marks: list[list[Mark]]


class _Section(NamedTuple):
    """One sequence. `lanes` and a moment's `marks` hold an entry for each result set.

    Frames count from 1 within the split; adding `offset` gives the labels' own numbers.
    """

    name: str
    length: int
    offset: int
    identities: list[Identity]
    lanes: list[Lanes]
    moments: list[_Moment]
    has_footage: bool


def write_report(path: Path, comparison: Comparison, footage: Path | None = None) -> None:
    """`footage` is a video, a frame folder or a folder of either, in place of the labels' own."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("steadytrack.outputs.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["score"] = format_score
    summaries = comparison.summaries.values()
    page = templates.get_template("page.html").render(
        comparison=comparison,
        classes=_grouped([summary.classes for summary in summaries]),
        sequences=_grouped([summary.sequences for summary in summaries]),
        sections=list(_sections(comparison, footage)),
        version=__version__,
        report_version=REPORT_VERSION,
    )
    with replacing(path) as scratch:
        # A file's name need not be valid Unicode.
        scratch.write_text(page, encoding="utf-8", errors="replace")


def _grouped(sets: list[dict[str, dict[str, float]]]) -> dict[str, tuple[dict[str, float], ...]]:
    """Each row's scores in every set, under the first set's name for that row."""
    return dict(zip(sets[0], zip(*(rows.values() for rows in sets), strict=True), strict=True))


def _sections(comparison: Comparison, footage: Path | None) -> Iterator[_Section]:
    sequences = next(iter(comparison.pairings.values())).sequences
    sources = find_footage(sequences, footage)
    for index, sequence in enumerate(sequences):
        yield _section(comparison, index, sources.get(sequence.name))


def _section(comparison: Comparison, index: int, source: Source | None) -> _Section:
    pairings = list(comparison.pairings.values())
    # Sets may be for different copies of a MOT17 scene, so each has its own name for it.
    names = [pairing.sequences[index].name for pairing in pairings]
    matched = [
        match_classes(name, pairing.labels[name], pairing.results[name], comparison.class_names)
        for name, pairing in zip(names, pairings, strict=True)
    ]
    sequence = pairings[0].sequences[index]
    numbers = sequence.numbers_in(comparison.split)
    offset, moments = numbers.start - 1, []
    if source:
        verdicts = [verdicts_of(by_class) for by_class in matched]
        frames = worst_frames(verdicts, len(numbers))
        pictures = read_pictures(source, [f + offset - sequence.first_number for f in frames])
        moments = [
            _Moment(frame, picture, [marks_at(one, frame) for one in verdicts])
            for frame, picture in zip(frames, pictures, strict=True)
        ]
    lanes = [lanes_of(by_class) for by_class in matched]
    identities = shown_identities(lanes)
    return _Section(sequence.name, len(numbers), offset, identities, lanes, moments, bool(source))
