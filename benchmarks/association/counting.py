"""How well the shipped pipeline counts, at its default settings. Writes association_counting.csv.

    STEADYTRACK_DATA=DIR python benchmarks/association/counting.py

The detector is YOLOX-nano with COCO's weights, unless `--model` and `--checkpoint` name another.
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
from clips import DANCE, KITTI, MOT17, load_folder, write_results

from steadytrack import VideoTracker
from steadytrack.association import load_preset
from steadytrack.evaluation.summary import score_sequences
from steadytrack.formats.finding import find_sequences
from steadytrack.pipeline.history import online_table, refined_table
from steadytrack.workflows.tune import score_clips

sys.path.append(str(Path(__file__).parents[1] / "night"))
from footage import DATA, benchmark

EMBEDDER = DATA / "test-models" / "osnet_x0_25_msmt17.onnx"
SCORES = "HOTA", "MOTA", "IDF1"


def history_of(tracker, path):
    return [result.without_picture() for result in tracker.track(path)]


def modes(histories):
    for mode, table_of in (("online", online_table), ("offline", refined_table)):
        yield mode, {name: table_of(history) for name, history in histories.items()}


def unlabelled_rows(data, tracker, paths):
    """Ids a clip, and the mean share of a clip's frames that show its longest id."""
    histories = {path.name: history_of(tracker, path) for path in paths}
    for mode, tables in modes(histories):
        lengths = {name: np.unique(t.ids, return_counts=True)[1] for name, t in tables.items()}
        shares = [lengths[name].max(initial=0) / len(histories[name]) for name in tables]
        yield {
            "data": data,
            "mode": mode,
            "ids": float(np.mean([len(counts) for counts in lengths.values()])),
            "longest_id_share": 100 * float(np.mean(shares)),
        }


def labelled_rows(data, histories, labels):
    for mode, tables in modes({name: histories[name] for name in labels}):
        scores = score_sequences(labels, tables).combined
        ids = sum(len(np.unique(table.ids)) for table in tables.values())
        yield {"data": data, "mode": mode, "ids": ids} | {key: scores[key] for key in SCORES}


def real_clips(tracker):
    clips = sorted((DATA / "one-person").glob("*.mp4"))
    dark = [path for path in clips if path.name != "yard.mp4"]
    yield from unlabelled_rows("ARID, 25 clips of one person", tracker, dark)
    yield from unlabelled_rows("yard, one person", tracker, [DATA / "one-person" / "yard.mp4"])
    for path in sorted((DATA / "nobody").glob("*.mp4")):
        yield from unlabelled_rows(f"{path.stem}, nobody", tracker, [path])


def mot15(tracker, suffix):
    sequences = find_sequences(DATA / "MOT15")
    labels = {sequence.name: sequence.labels for sequence in sequences}
    start = time.process_time()
    histories = {sequence.name: history_of(tracker, sequence.root) for sequence in sequences}
    cost = {"cpu_ms": 1e3 * (time.process_time() - start) / sum(map(len, histories.values()))}
    yield from (row | cost for row in labelled_rows(f"MOT15{suffix}", histories, labels))
    yield from labelled_rows(f"PETS09{suffix}", histories, {"PETS09-S2L1": labels["PETS09-S2L1"]})


def simulated_night(tracker, light, suffix=""):
    clips = benchmark(light)
    histories = {clip.name: history_of(tracker, clip.path) for clip in clips}
    yield from labelled_rows(light + suffix, histories, {clip.name: clip.labels for clip in clips})


def stored_detections():
    for data, preset in ((KITTI, "default"), (MOT17, "default"), (DANCE, "erratic")):
        clips = load_folder(DATA / data)
        for mode in ("online", "offline"):
            scores = score_clips(clips, load_preset(preset), offline=mode == "offline")
            yield {"data": f"{data}, {preset}", "mode": mode} | {key: scores[key] for key in SCORES}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="yolox-nano")
    parser.add_argument("--checkpoint")
    parser.add_argument("--name", default="counting", help="of the CSV file")
    args = parser.parse_args()
    if args.model == "yolox-nano" and not args.checkpoint:
        args.checkpoint = DATA / "yolox_nano_coco.pth"
    plain = VideoTracker(args.model, args.checkpoint)
    with_embedder = VideoTracker(args.model, args.checkpoint, embedder=EMBEDDER)
    rows = [
        *real_clips(plain),
        *mot15(plain, ""),
        *mot15(with_embedder, ", embedder"),
        *simulated_night(plain, "night"),
        *simulated_night(with_embedder, "night", ", embedder"),
        *simulated_night(plain, "deep"),
        *stored_detections(),
    ]
    write_results(args.name, rows)


if __name__ == "__main__":
    main()
