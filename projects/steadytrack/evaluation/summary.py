"""Scores of many sequences and classes, put together."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from steadytrack.errors import InputError
from steadytrack.evaluation.scores import Counts, Matched, count, distractor_classes, match_class
from steadytrack.formats.mot_files import MAX_FRAME
from steadytrack.structures.box_table import PEDESTRIAN, BoxTable

PEOPLE = {PEDESTRIAN: "person"}


@dataclass(frozen=True)
class Summary:
    """Scores by name. `combined` pools all sequences and classes, as TrackEval does."""

    combined: dict[str, float]
    sequences: dict[str, dict[str, float]]
    classes: dict[str, dict[str, float]]

    def rows(self) -> list[tuple[str, dict[str, float]]]:
        parts = [part for part in (self.sequences, self.classes) if len(part) > 1]
        rows = [row for part in parts for row in part.items()]
        return [*rows, ("combined", self.combined)]

    def as_text(self) -> str:
        return format_scores(self.rows())


def score_sequences(
    labels: Mapping[str, BoxTable],
    results: Mapping[str, BoxTable],
    class_names: Mapping[int, str] = PEOPLE,
) -> Summary:
    """Score each labelled sequence; one that has no results counts as all misses.

    MOTChallenge's distractor rules apply when class 1 is the only one scored.
    """
    _require_targets(labels, class_names)
    counts = {
        (name, number): count(matched)
        for name, truth in labels.items()
        for number, matched in match_classes(
            name, truth, results.get(name, BoxTable.of()), class_names
        ).items()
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


def match_classes(
    name: str, labels: BoxTable, results: BoxTable, class_names: Mapping[int, str]
) -> dict[int, Matched]:
    """The matches of the sequence `name`, by class number."""
    distractors = _distractors(name, class_names)
    return {number: match_class(labels, results, distractors, number) for number in class_names}


def score_detections(
    labels: Mapping[str, BoxTable],
    results: Mapping[str, BoxTable],
    class_names: Mapping[int, str] = PEOPLE,
) -> Summary:
    """mAP and AR over all sequences. Distractors and unscored labels are ignore regions."""
    from steadytrack.evaluation.detection import detection_scores  # Slow to import.

    _require_targets(labels, class_names)
    truths, found = [], []
    for number, (name, table) in enumerate(labels.items()):
        offset = number * (MAX_FRAME + 1)
        distracts = np.isin(table.classes, _distractors(name, class_names))
        classes = np.where(distracts, PEDESTRIAN, table.classes)
        table = replace(
            table, frames=table.frames + offset, scores=table.scores * ~distracts, classes=classes
        )
        truths.append(table[np.isin(classes, list(class_names))])
        found.append(replace(results[name], frames=results[name].frames + offset))
    scores = detection_scores(BoxTable.concatenate(truths), BoxTable.concatenate(found))
    return Summary(scores, {}, {})


def _distractors(name: str, class_names: Mapping[int, str]) -> tuple[int, ...]:
    return distractor_classes(name) if list(class_names) == [PEDESTRIAN] else ()


def _require_targets(labels: Mapping[str, BoxTable], class_names: Mapping[int, str]) -> None:
    tables = labels.values()
    if not any((np.isin(t.classes, list(class_names)) & (t.scores != 0)).any() for t in tables):
        raise InputError(
            "there is nothing to score: no label has a flag other than 0 in column 7 and a class "
            f"from 1 to {max(class_names)} in column 8"
        )


def format_score(value: float) -> str:
    return f"{value}" if isinstance(value, int) else f"{value:.2f}"


def format_scores(rows: list[tuple[str, dict[str, float]]]) -> str:
    """A plain-text table with a row for each (name, scores)."""
    # Laid out here, since importing rich takes a twentieth of a usual `eval`.
    cells = [["", *rows[0][1]], *([name, *map(format_score, s.values())] for name, s in rows)]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    lines = ["  ".join([name.ljust(first), *map(str.rjust, rest, widths)]) for name, *rest in cells]
    return "\n".join(lines)
