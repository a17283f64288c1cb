"""Times `steadytrack eval` beside TrackEval, and checks that their scores are equal.

`python benchmarks/speed/eval_speed.py` needs `$STEADYTRACK_DATA`, and writes
`benchmarks/results/eval_speed.csv`. Each run is a fresh process on one thread.
"""

import argparse
import csv
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

RESULTS = Path(__file__).parents[1] / "results" / "eval_speed.csv"
SCORES = ("HOTA", "MOTA", "IDF1")
TRACKER = "BoostTrack"
TOLERANCE = 1e-3  # An overlap that is exactly on one of HOTA's thresholds may round either way.


def write_copies(labels: Path, results: Path, times: int, folder: Path) -> None:
    """Each sequence `times` over, end to end and with new ids, so that it is one long video."""
    # Without NumPy: a child's peak memory counts what this process held when it started.
    for sequence in labels.iterdir():
        name, info = sequence.name, (sequence / "seqinfo.ini").read_text()
        length = int(re.search(r"seqLength=(\d+)", info)[1])
        for source, target in (
            (sequence / "gt" / "gt.txt", folder / "labels" / name / "gt" / "gt.txt"),
            (results / f"{name}.txt", folder / TRACKER / f"{name}.txt"),
        ):
            rows = [line.split(",", 2) for line in source.read_text().split()]
            ids = max(float(identity) for _, identity, _ in rows) + 1
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("w") as file:
                for copy in range(times):
                    for frame, identity, rest in rows:
                        numbers = float(frame) + copy * length, float(identity) + copy * ids
                        file.write("{:.0f},{:.0f},{}\n".format(*numbers, rest))
        info = f"[Sequence]\nseqLength={times * length}\n"
        (folder / "labels" / name / "seqinfo.ini").write_text(info)


class Stopwatch:
    """Adds up the time spent inside its `with` blocks."""

    wall_s = cpu_s = 0.0

    def __enter__(self) -> None:
        self.wall_s -= time.perf_counter()
        self.cpu_s -= time.process_time()

    def __exit__(self, *_: object) -> None:
        self.wall_s += time.perf_counter()
        self.cpu_s += time.process_time()


def run_steadytrack(labels: Path, results: Path, scoring: Stopwatch) -> dict[str, float]:
    from steadytrack.evaluation.pairing import pair_up
    from steadytrack.evaluation.summary import score_sequences

    pairing = pair_up(labels, results)
    with scoring:
        return score_sequences(pairing.labels, pairing.results).combined


def run_trackeval(labels: Path, results: Path, scoring: Stopwatch) -> dict[str, float]:
    """Its evaluator's steps for HOTA, CLEAR and Identity, without its plots and files."""
    import numpy as np
    import trackeval

    class Dataset(trackeval.datasets.MotChallenge2DBox):
        def _calculate_similarities(self, *boxes: object) -> object:
            with scoring:  # TrackEval works out the overlaps while it reads.
                return super()._calculate_similarities(*boxes)

    names = sorted(path.name for path in labels.iterdir())
    where = dict(GT_FOLDER=labels, TRACKERS_FOLDER=results.parent, TRACKERS_TO_EVAL=[results.name])
    layout = dict(SKIP_SPLIT_FOL=True, TRACKER_SUB_FOLDER="", SEQ_INFO=dict.fromkeys(names))
    dataset = Dataset(where | layout)
    metrics = trackeval.metrics.HOTA(), trackeval.metrics.CLEAR(), trackeval.metrics.Identity()
    parts: dict[object, dict] = {metric: {} for metric in metrics}
    for name in names:
        raw = dataset.get_raw_seq_data(results.name, name)
        with scoring:
            prepared = dataset.get_preprocessed_seq_data(raw, "pedestrian")
            for metric in metrics:
                parts[metric][name] = metric.eval_sequence(prepared)
        del raw, prepared
    combined = {
        k: v for metric in metrics for k, v in metric.combine_sequences(parts[metric]).items()
    }
    scores = {name: 100 * float(np.mean(combined[name])) for name in SCORES}
    return scores | {"IDSW": int(combined["IDSW"])}


def timed(*arguments: object) -> tuple[dict[str, float], str]:
    """Run Python; return what it took, start-up included, and what it printed."""
    start = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {' '.join(command)}")
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return dict(command_wall_s=wall, command_cpu_s=cpu, peak_mb=usage.ru_maxrss / 1024), output


def measure(tool: str, labels: Path, results: Path) -> dict[str, float]:
    costs, output = timed(__file__, "--only", tool, labels, results)
    inside = json.loads(output.splitlines()[-1])
    if tool == "steadytrack":
        costs, output = timed("-m", "steadytrack", "eval", labels, results, "--json")
        inside |= {name: json.loads(output)["combined"][name] for name in (*SCORES, "IDSW")}
    return costs | inside


def benchmark(sizes: list[int], repeats: int) -> list[dict]:
    data, rows = Path(os.environ["STEADYTRACK_DATA"]), []
    published = data / "MOT17-val-half", data / "results" / "MOT17-val-half" / TRACKER
    for size in sizes:
        with tempfile.TemporaryDirectory() as name:
            write_copies(*published, size, Path(name))
            paths = Path(name, "labels"), Path(name, TRACKER)
            runs = [
                {tool: measure(tool, *paths) for tool in ("steadytrack", "trackeval")}
                for _ in range(max(repeats // size, 1))
            ]
        best = {
            tool: {k: min(run[tool][k] for run in runs) for k in row}
            for tool, row in runs[0].items()
        }
        for score in (*SCORES, "IDSW"):
            if abs(best["steadytrack"][score] - best["trackeval"][score]) > TOLERANCE:
                raise SystemExit(f"{score} differs at {size} times the size: {best}")
        for tool, row in best.items():
            machine = dict(version=version(tool), python=platform.python_version(), cpu=cpu_name())
            figures = {key: round(value, 3) for key, value in row.items()}
            rows.append(dict(size=size, tool=tool, **figures, **machine))
    return rows


def cpu_name() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.machine())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--repeats", type=int, default=3, help="at size 1; fewer at larger ones")
    parser.add_argument("--out", type=Path, default=RESULTS)
    parser.add_argument("--only", nargs=3, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.only:
        (tool, *paths), scoring = args.only, Stopwatch()
        run = run_steadytrack if tool == "steadytrack" else run_trackeval
        scores = run(*map(Path, paths), scoring)
        spent = dict(scoring_wall_s=scoring.wall_s, scoring_cpu_s=scoring.cpu_s)
        print(json.dumps(spent | {name: scores[name] for name in (*SCORES, "IDSW")}))
        return
    with tempfile.TemporaryDirectory() as bytecode:
        # Both tools run from bytecode, as they do once installed.
        os.environ.update(OMP_NUM_THREADS="1", PYTHONPYCACHEPREFIX=bytecode)
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        timed("-c", "import trackeval")
        rows = benchmark(args.sizes, args.repeats)
    with args.out.open("w", newline="") as file:
        table = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        table.writeheader()
        table.writerows(rows)
    print(args.out.read_text())


if __name__ == "__main__":
    main()
