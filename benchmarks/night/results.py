"""Writes the night benchmarks' rows to benchmarks/results."""

import csv
from pathlib import Path

from steadytrack.system.files import replacing

RESULTS = Path(__file__).parents[1] / "results"


def record(name: str, key: dict[str, object], measures: dict) -> None:
    """Put a row into results/NAME.csv, in place of an earlier one with this `key`."""
    print(key | measures, flush=True)
    path = RESULTS / f"{name}.csv"
    earlier = csv.DictReader(path.read_text().splitlines() if path.exists() else [])
    rows = {tuple(row.get(column) for column in key): row for row in earlier}
    rows[tuple(map(str, key.values()))] = key | measures
    columns = dict.fromkeys(column for row in rows.values() for column in row)
    with replacing(path) as scratch, scratch.open("w", newline="") as file:
        table = csv.DictWriter(file, columns, lineterminator="\n")
        table.writeheader()
        table.writerows(rows.values())
