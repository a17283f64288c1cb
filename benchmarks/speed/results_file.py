"""Writes a benchmark's rows to benchmarks/results/NAME.csv."""

import csv
from pathlib import Path


def write_results(name: str, rows: list[dict]) -> None:
    with (Path(__file__).parents[1] / "results" / f"{name}.csv").open("w") as file:
        table = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        table.writeheader()
        table.writerows(rows)
