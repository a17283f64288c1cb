"""Scores `track`'s default runtime beside plain float32 PyTorch, on three darkenings of MOT17.

`python benchmarks/speed/fast_path_accuracy.py CRTRACK_CHECKPOINT` reads $STEADYTRACK_DATA/MOT17
and writes benchmarks/results/fast_path_accuracy.csv. Seed 0 is the night benchmark.
"""

import argparse
import csv
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from steadytrack import VideoTracker
from steadytrack.allocator import keep_freed_memory
from steadytrack.data.box_table import BoxTable
from steadytrack.data.darken import LEVELS, frame_rng
from steadytrack.data.frames import Frame
from steadytrack.data.images import read_image, read_resized, write_image
from steadytrack.data.sequences import MOTSequence, find_sequences
from steadytrack.evaluation.summary import score_detections, score_sequences

DATA = Path(os.environ.get("STEADYTRACK_DATA", "data"))
RESULTS = Path(__file__).parents[1] / "results" / "fast_path_accuracy.csv"


def dark_frames(sequence: MOTSequence, seed: int, size: tuple[int, int]) -> Iterator[Frame]:
    """The second half as `steadytrack darken --seed` would write it."""
    with tempfile.TemporaryDirectory() as folder:
        for index, position in enumerate(sequence.split("val-half")):
            day = sequence.images[position]
            path = DATA / "night" / day.relative_to(DATA)
            if seed != 0:
                dark = LEVELS["night"](read_image(day), frame_rng(seed, sequence.name, position))
                write_image(path := Path(folder, "dark.jpg"), dark)
            image, source_size = read_resized(path, size)
            yield Frame(image, index, index / sequence.frame_rate, source_size)


def score(trackers: dict[str, VideoTracker], seed: int) -> Iterator[list[object]]:
    labels, tracks, boxes = {}, defaultdict(dict), defaultdict(dict)
    for sequence in find_sequences(DATA / "MOT17"):
        labels[sequence.name] = sequence.labels_at(sequence.split("val-half"))
        streams = {runtime: tracker.stream() for runtime, tracker in trackers.items()}
        tables = defaultdict(list)
        for frame in dark_frames(sequence, seed, trackers["auto"].size):
            for runtime, stream in streams.items():
                result = stream.update_frame(frame)
                found = BoxTable.of(frame.index + 1, -1, *result.detections[:2])
                tables[runtime].append((result.without_picture().as_table(), found))
        for runtime, pairs in tables.items():
            whole = map(BoxTable.concatenate, zip(*pairs, strict=True))
            tracks[runtime][sequence.name], boxes[runtime][sequence.name] = whole
    for runtime in trackers:
        hota = score_sequences(labels, tracks[runtime]).combined["HOTA"]
        average_precision = score_detections(labels, boxes[runtime]).combined["mAP"]
        yield [seed, runtime, f"{hota:.2f}", f"{average_precision:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path, help="from crtrack_yolox-nano_night")
    checkpoint = parser.parse_args().checkpoint
    keep_freed_memory()
    trackers = {name: VideoTracker(None, checkpoint, runtime=name) for name in ("auto", "torch")}
    with RESULTS.open("w", newline="", buffering=1) as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["seed", "runtime", "HOTA", "mAP"])
        for seed in range(3):
            table.writerows(score(trackers, seed))
    print(RESULTS.read_text())


if __name__ == "__main__":
    main()
