"""Line crossings from the default tracker, against those from the true labels.

Needs $STEADYTRACK_DATA. Writes results/zones.csv in about two minutes. Name a folder with NAME.txt
for each sequence to take its tracks, if they have been made already.
"""

import csv
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from steadytrack.cli import main as steadytrack
from steadytrack.formats.mot_files import read_results
from steadytrack.formats.sequences import MOTSequence
from steadytrack.formats.zone_files import Zone
from steadytrack.media.images import image_size
from steadytrack.outputs.zone_events import ZoneCounter
from steadytrack.structures.box_table import PEDESTRIAN
from steadytrack.structures.tracks import Tracks

DATA = Path(os.environ["STEADYTRACK_DATA"])
SEQUENCES = (
    DATA / "MOT17/train/MOT17-09-FRCNN",
    DATA / "MOT17/train/MOT17-02-FRCNN",
    DATA / "MOT15/train/PETS09-S2L1",
)
# Upright lines over the whole height, at each sixth of the width: no place is picked by its result.
LINES = [Zone(f"{n}/6", np.array([[n, 0], [n, 6]]), True, (6, 6)) for n in range(1, 6)]
SAME_MOMENT = 1.0  # seconds


def crossings(table, sequence):
    counter, events = ZoneCounter(LINES, image_size(sequence.images[0])), []
    for frame, rows in enumerate(table.frame_slices(sequence.frame_numbers)):
        part = table[rows]
        tracks = Tracks(part.ids, part.boxes, part.scores, part.classes - 1, part.ids)
        events += counter.update(frame / sequence.frame_rate, tracks)
    return sorted(events + counter.finish(), key=lambda event: event.time)


def count_matches(true, found):
    """The true crossings that have one of their own: same line, same direction, about that time."""
    unused = list(found)
    for event in true:
        for other in unused:
            if other[:3] == event[:3] and abs(other.time - event.time) <= SAME_MOMENT:
                unused.remove(other)
                break
    return len(found) - len(unused)


def row_for(sequence, tracks_folder):
    labels = sequence.labels
    true = crossings(labels[(labels.classes == PEDESTRIAN) & (labels.scores != 0)], sequence)
    found = crossings(read_results(tracks_folder / f"{sequence.name}.txt"), sequence)
    # Here a miss at one line cannot make up for a false crossing at another.
    surplus = Counter(event[:3] for event in found)
    surplus.subtract(event[:3] for event in true)
    return dict(
        sequence=sequence.name,
        true=len(true),
        found=len(found),
        error_percent=round(100 * (len(found) / len(true) - 1), 1),
        error_by_line_and_direction_percent=round(
            100 * sum(map(abs, surplus.values())) / len(true), 1
        ),
        matched=count_matches(true, found),
    )


def main():
    with tempfile.TemporaryDirectory() as out:
        if not sys.argv[1:]:
            weights = "--model", "yolox-nano", "--checkpoint", str(DATA / "yolox_nano_coco.pth")
            steadytrack(["track", *map(str, SEQUENCES), "--out", out, "--no-video", *weights])
        folder = Path(sys.argv[1] if sys.argv[1:] else out)
        rows = [row_for(MOTSequence(root), folder) for root in SEQUENCES]
    print(*rows, sep="\n")
    with (Path(__file__).parent / "results" / "zones.csv").open("w") as file:
        table = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        table.writeheader()
        table.writerows(rows)


if __name__ == "__main__":
    main()
