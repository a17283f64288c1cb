"""Scores before and after fine-tuning, for each class."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from steadytrack.workflows.finetune.data import Data, Portion
from steadytrack.workflows.finetune.tables import aligned

MEASURES = ("AP50", "mAP")
OVERALL = "det/mAP"


class ClassScore(NamedTuple):
    """Each of `MEASURES`, in per cent. `data` names the set, or is empty for all of them."""

    data: str
    name: str
    boxes: int
    before: dict[str, float]
    after: dict[str, float]


def class_scores(
    data: Data, scored: Sequence[Portion], before: Mapping[str, float], after: Mapping[str, float]
) -> list[ClassScore]:
    """Each class over all the `scored` pictures; then in each set, if several sets label it."""
    counts = [portion.box_counts() for portion in scored]

    def row(prefix: str, source: str, name: str, boxes: int) -> ClassScore:
        first, last = (
            {m: one[f"{prefix}/{name}/{m}"] for m in MEASURES} for one in (before, after)
        )
        return ClassScore(source, name, boxes, first, last)

    # Scores get passed on, so they hold no more of a path than tells the sets apart.
    paths = [portion.found.path.absolute() for portion in scored]
    kept = 1 if len({path.name for path in paths}) == len(paths) else 2
    titles = ["/".join(path.parts[-kept:]) for path in paths]
    rows = []
    for label, name in enumerate(data.classes):
        sources = [at for at, count in enumerate(counts) if count[label]]
        if sources:
            rows.append(row("det", "", name, sum(count[label] for count in counts)))
        for at in sources if len(sources) > 1 else ():
            rows.append(row(f"set{at}", titles[at], name, counts[at][label]))
    return rows


def score_table(rows: Sequence[ClassScore], classes: Sequence[str]) -> str:
    table = [["", "boxes", "AP50 before", "after", "mAP before", "after"]]
    for row in rows:
        scores = (
            f"{side[measure]:.1f}" for measure in MEASURES for side in (row.before, row.after)
        )
        table.append([f"  in {row.data}" if row.data else row.name, f"{row.boxes:,}", *scores])
    scored = {row.name for row in rows}
    table += [[name, "0", *"----"] for name in classes if name not in scored]
    return "\n".join(aligned(table))
