"""A results file that grows row by row, so that a long benchmark goes on where it stopped."""

import csv
from collections.abc import Callable
from pathlib import Path

RESULTS = Path(__file__).parents[1] / "results"


def record(name: str, key: dict[str, object], measure: Callable[[], dict]) -> None:
    """Add `key` and its measures to results/NAME.csv, unless the row is there already."""
    path = RESULTS / f"{name}.csv"
    rows = list(csv.DictReader(path.read_text().splitlines())) if path.exists() else []
    if any(all(row[column] == str(value) for column, value in key.items()) for row in rows):
        return
    row = key | measure()
    print(row, flush=True)
    with path.open("a", newline="") as file:
        table = csv.DictWriter(file, list(rows[0] if rows else row), lineterminator="\n")
        if not rows:
            table.writeheader()
        table.writerow(row)
