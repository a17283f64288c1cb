"""Run steadytrack and its peers side by side, and write benchmarks/results/association_*.csv.

    python benchmarks/association/run.py [accuracy] [speed] [ablation]

Needs STEADYTRACK_DATA, and the peers of requirements.txt for accuracy and speed.
"""

import argparse
import csv
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
from clips import (
    DANCE,
    KITTI,
    MOT17,
    RESULTS,
    frames_of,
    load_reference,
    write_results,
)
from contenders import TAKE_EMBEDDINGS, ours, peers

from steadytrack.association import PRESETS, Settings, load_preset
from steadytrack.evaluation.summary import score_sequences
from steadytrack.structures.box_table import BoxTable
from steadytrack.workflows.tune import score_clips

_PATIENCE = 1.0  # seconds: a contender that has used this much on a case is not repeated

ABLATIONS = {
    "default": {},
    "ByteTrack's rounds in place of joint matching": {"joint_matching": False, "high_score": 0.6},
    "no camera motion": {"compensate_camera": False},
    "measurement noise ignores the score": {"score_noise": 0},
    "no damping": {"damping": (0, 0, 0, 0)},
    "no search margin": {"search_margin": 0},
    "no overlap with the last box": {"last_box_weight": 0},
    "no score cues": {"score_weight": 0, "score_change_weight": 0},
    "no height and foot cue": {"depth_weight": 0},
    "no penalty on uncertain tracks": {"spread_weight": 0},
    "births allowed on top of tracks": {"birth_iou": 1},
    "no predicted boxes": {"occluded_coast": 0},
    "detections' boxes as output": {"smooth_boxes": False},
    "no evidence: two hits above 0.6 confirm": {"min_evidence": 0, "birth_score": 0.6},
    "no relinking": {"relink_odds": 0},
    "fixed process noise": {"agility_rate": 0},
    "damping at any speed": {"inertia": 0},
    "no score calibration": {"calibrate_scores": False},
}


def track_with(contender, clip):
    update, tables = contender.new_update(), []
    for frame in frames_of(clip):
        ids, boxes = contender.read(update(*contender.arguments(frame)))
        tables.append(BoxTable.of(frame.index + 1, ids, boxes))
    return BoxTable.concatenate(tables)


def accuracy(sets, with_peers):
    """Without peers, their rows are kept from the last run: they take minutes and do not change."""
    sets = {name: sets[name] for name in (MOT17, DANCE, KITTI)}
    rows = []

    def add(tracker, data, scores):
        kept = {key: scores[key] for key in ("HOTA", "DetA", "AssA", "MOTA", "IDF1", "IDSW")}
        rows.append({"tracker": tracker, "data": data, **kept})

    for data, clips in sets.items():
        for preset in PRESETS:
            add(f"steadytrack {preset}", data, score_clips(clips, load_preset(preset)))
        add("steadytrack default, offline", data, score_clips(clips, Settings(), offline=True))
    for peer in peers() if with_peers else ():
        for data, clips in sets.items():
            results = {clip.name: track_with(peer, clip) for clip in clips}
            add(
                peer.name,
                data,
                score_sequences({c.name: c.labels for c in clips}, results).combined,
            )
    if not with_peers:
        with (RESULTS / "association_accuracy.csv").open() as file:
            rows += [row for row in csv.DictReader(file) if "steadytrack" not in row["tracker"]]
    write_results("accuracy", rows)


def ablation(sets):
    halved = [
        replace(clip, detections=replace(clip.detections, scores=clip.detections.scores / 2))
        for clip in sets[MOT17]
    ]
    sets = {**sets, "MOT17-halved-scores": halved}
    rows = [
        {"variant": variant}
        | {data: score_clips(clips, Settings(**changes))["HOTA"] for data, clips in sets.items()}
        for variant, changes in ABLATIONS.items()
    ]
    write_results("ablation", rows)


def crowd(frames, columns, rows=1):
    """Copies of a 1080p scene laid side by side."""
    offsets = [[1920 * x, 1080 * y] * 2 for x in range(columns) for y in range(rows)]
    return [
        replace(
            frame,
            boxes=np.concatenate([frame.boxes + offset for offset in offsets]),
            scores=np.tile(frame.scores, len(offsets)),
        )
        for frame in frames
    ]


def with_embeddings(frames, size):
    """Unit vectors that vary smoothly with position, so that they are as steady as real ones."""
    waves = np.random.default_rng(0).normal(0, 0.02, (4, size))
    vectors = (np.cos(frame.boxes @ waves).astype(np.float32) for frame in frames)
    return [
        replace(frame, embeddings=raw / np.linalg.norm(raw, axis=1, keepdims=True))
        for frame, raw in zip(frames, vectors, strict=True)
    ]


def time_updates(contenders, videos, repeats=9):
    """Median microseconds a frame. The contenders take turns, so they share the machine's moods."""
    inputs = [[[c.arguments(frame) for frame in video] for video in videos] for c in contenders]
    seconds = [[] for _ in contenders]
    for _ in range(repeats):
        for contender, calls, times in zip(contenders, inputs, seconds, strict=True):
            if times and (contender.is_slow or sum(times) > _PATIENCE):
                continue
            total = 0.0
            for video in calls:
                update, start = contender.new_update(), time.thread_time()
                for arguments in video:
                    update(*arguments)
                total += time.thread_time() - start
            times.append(total)
    return [1e6 * float(np.median(times)) / sum(map(len, videos)) for times in seconds]


def speed(sets, only_trackforge):
    street = [frames_of(clip) for clip in sets[MOT17]]
    dense = next(frames_of(clip) for clip in sets[MOT17] if "MOT17-04" in clip.name)[:40]
    us, everyone = [ours("default"), ours("ocsort")], peers(only_trackforge)
    quick = [peer for peer in everyone if not peer.is_slow]
    embedding = [us[0], *(peer for peer in quick if peer.name in TAKE_EMBEDDINGS)]
    sample = [video[:50] for video in street]
    cases = [
        ("MOT17", us + quick, street),
        ("MOT17, 50 frames a scene", us + everyone, sample),
        ("crowd x1", us + quick, [dense]),
        ("crowd x10", us + quick, [crowd(dense, 10)]),
        ("crowd x10, 10 frames", us + everyone, [crowd(dense[:10], 10)]),
        (
            "crowd x103",
            [*us, *(p for p in quick if "TrackTrack" in p.name)],
            [crowd(dense[:20], 103)],
        ),
        ("crowd 10x10", us, [crowd(dense[:20], 10, 10)]),
    ]
    for size in (128, 512):
        cases.append(
            (f"MOT17, {size} values", embedding, [with_embeddings(v, size) for v in sample])
        )
        cases.append(
            (f"crowd x10, {size} values", embedding, [with_embeddings(crowd(dense, 10)[:20], size)])
        )
    time_updates(us, sample, repeats=1)  # loads the compiled code
    rows = []
    for case, contenders, videos in cases:
        boxes = float(np.mean([len(frame.scores) for video in videos for frame in video]))
        for contender, micros in zip(contenders, time_updates(contenders, videos), strict=True):
            rows.append({"case": case, "boxes": boxes, "tracker": contender.name, "us": micros})
    script = "from steadytrack import Tracker; Tracker().update([[0, 0, 9, 9]], [0.9])"
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", script], check=True)
    micros = 1e6 * (time.perf_counter() - start)
    rows.append({"case": "start-up", "boxes": 1, "tracker": us[0].name, "us": micros})
    write_results("speed", rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["accuracy", "speed", "ablation"])
    parser.add_argument("--keep-peers", action="store_true", help="reuse the peers' accuracy")
    parser.add_argument("--only-trackforge", action="store_true", help="time no Python peer")
    args = parser.parse_args()
    sets = load_reference()
    parts = {
        "accuracy": lambda: accuracy(sets, not args.keep_peers),
        "speed": lambda: speed(sets, args.only_trackforge),
        "ablation": lambda: ablation(sets),
    }
    for part in [parts[name] for name in args.parts]:
        part()


if __name__ == "__main__":
    main()
