"""Several result sets, scored against the same labels."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from steadytrack.errors import InputError
from steadytrack.evaluation.pairing import Pairing, pair_up
from steadytrack.evaluation.summary import (
    Summary,
    format_scores,
    score_detections,
    score_sequences,
)
from steadytrack.formats.sequences import scene_name

JSON_VERSION = 1


@dataclass(frozen=True)
class Comparison:
    """Pairings and scores by the name of their result set. All list the same scenes in order."""

    pairings: dict[str, Pairing]
    summaries: dict[str, Summary]
    class_names: dict[int, str]
    split: str

    @property
    def notes(self) -> list[str]:
        return [note for pairing in self.pairings.values() for note in pairing.notes]

    def as_text(self) -> str:
        if len(self.summaries) == 1:
            return next(iter(self.summaries.values())).as_text()
        labelled = (
            [(f"{part}, {name}", scores) for part, scores in summary.rows()]
            for name, summary in self.summaries.items()
        )
        return format_scores([row for rows in zip(*labelled, strict=True) for row in rows])

    def as_json(self) -> dict[str, Any]:
        """One set's scores stand at the top; those of several stand under `results`, by name."""
        sets = {name: asdict(summary) for name, summary in self.summaries.items()}
        scores = next(iter(sets.values())) if len(sets) == 1 else {"results": sets}
        return {"version": JSON_VERSION, **scores}


def compare(
    truth: Path, results: Sequence[Path], split: str, as_detections: bool, classes: Sequence[str]
) -> Comparison:
    """Score each of `results`, a file or a folder. `classes` names classes 1, 2, and so on."""
    if len(set(classes)) < len(classes):
        raise InputError("a class is named twice")
    pairings = {
        name: pair_up(truth, path, split, as_detections, classes)
        for name, path in zip(_short_names(results), results, strict=True)
    }
    scenes = {tuple(map(scene_name, pairing.labels)) for pairing in pairings.values()}
    if len(scenes) > 1:
        raise InputError("these result sets are for different sequences; score them one at a time")
    class_names = dict(enumerate(classes, start=1))
    score = score_detections if as_detections else score_sequences
    summaries = {name: score(p.labels, p.results, class_names) for name, p in pairings.items()}
    return Comparison(pairings, summaries, class_names, split)


def _short_names(paths: Sequence[Path]) -> list[str]:
    """As few of the paths' last parts as tell them apart."""
    parts = [path.resolve().parts for path in paths]
    for length in range(1, max(map(len, parts)) + 1):
        names = [Path(*path[-length:]).as_posix() for path in parts]
        if len(set(names)) == len(names):
            return names
    raise InputError("a result set is named twice")
