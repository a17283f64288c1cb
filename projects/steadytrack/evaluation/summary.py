"""Scores of many sequences and classes, put together."""

from collections.abc import Mapping
from dataclasses import dataclass

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from steadytrack.data.box_table import PEDESTRIAN, BoxTable
from steadytrack.evaluation.scores import Counts, count, distractor_classes

PEOPLE = {PEDESTRIAN: "person"}


@dataclass(frozen=True)
class Summary:
    """Scores by name. `combined` pools the boxes of all sequences and classes, as TrackEval does."""

    combined: dict[str, float]
    sequences: dict[str, dict[str, float]]
    classes: dict[str, dict[str, float]]

    def as_text(self) -> str:
        classes = self.classes if len(self.classes) > 1 else {}
        return format_scores(
            [*self.sequences.items(), *classes.items(), ("combined", self.combined)]
        )


def score_sequences(
    labels: Mapping[str, BoxTable],
    results: Mapping[str, BoxTable],
    class_names: Mapping[int, str] = PEOPLE,
) -> Summary:
    """Score each labelled sequence; one that has no results counts as all misses.

    MOTChallenge's distractor rules apply when class 1 is the only one scored.
    """
    people_only = list(class_names) == [PEDESTRIAN]
    counts = {
        (name, number): count(
            truth,
            results.get(name, BoxTable.of()),
            distractor_classes(name) if people_only else (),
            number,
        )
        for name, truth in labels.items()
        for number in class_names
    }
    return Summary(
        combined=Counts.total(counts.values()).scores(),
        sequences={
            name: Counts.total(counts[name, number] for number in class_names).scores()
            for name in labels
        },
        classes={
            class_name: Counts.total(counts[name, number] for name in labels).scores()
            for number, class_name in class_names.items()
        },
    )


def format_scores(rows: list[tuple[str, dict[str, float]]]) -> str:
    """A plain-text table with a row for each (name, scores)."""
    table = Table("", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for heading in rows[0][1]:
        table.add_column(heading, justify="right")
    for name, scores in rows:
        cells = (f"{v}" if isinstance(v, int) else f"{v:.2f}" for v in scores.values())
        table.add_row(Text(name), *cells)
    console = Console(width=1000, color_system=None)
    with console.capture() as capture:
        console.print(table)
    return capture.get().rstrip()
