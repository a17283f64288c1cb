"""The benchmarks' footage at each level of light, and a tracker's scores on it."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from steadytrack import VideoTracker
from steadytrack.data.box_table import PEDESTRIAN, BoxTable
from steadytrack.data.darken import LEVELS, frame_rng
from steadytrack.data.images import read_image, write_image
from steadytrack.data.sequences import MOTSequence, find_sequences
from steadytrack.data.video_writer import VideoWriter
from steadytrack.evaluation.detection import detection_scores
from steadytrack.evaluation.scores import distractor_classes
from steadytrack.evaluation.summary import score_sequences
from steadytrack.files import replacing
from steadytrack.inference.history import online_table

DATA = Path(os.environ.get("STEADYTRACK_DATA", "data"))


class Clip(NamedTuple):
    """A video or a sequence folder, and its labels numbered from 1."""

    name: str
    path: Path
    labels: BoxTable


def clip(sequence: MOTSequence, split: str, light: str, seed: int = 0) -> Clip:
    """Part of a sequence by `day`, at `night` or in `deep` night, made once and kept."""
    positions = sequence.split(split)
    path = DATA / "clips" / f"{light}-{seed}" / split / sequence.name
    if light == "deep":
        published = DATA / "deep-night" / f"{sequence.name}.mp4"
        is_published = split == "val-half" and seed == 0 and published.exists()
        path = published if is_published else path.with_suffix(".mp4")
        if not path.exists():
            _write_deep_video(sequence, positions, seed, path)
    elif not (path / "seqinfo.ini").exists():
        _write_frames(sequence, positions, light, seed, path)
    return Clip(sequence.name, path, sequence.labels_at(positions))


def benchmark(light: str, seed: int = 0) -> list[Clip]:
    return [clip(scene, "val-half", light, seed) for scene in find_sequences(DATA / "MOT17")]


def _darkened(sequence: MOTSequence, position: int, light: str, seed: int) -> np.ndarray:
    rng = frame_rng(seed, sequence.name, position)
    return LEVELS[light](read_image(sequence.images[position]), rng)


def _write_deep_video(sequence: MOTSequence, positions: range, seed: int, path: Path) -> None:
    with replacing(path) as scratch, VideoWriter(scratch, sequence.frame_rate) as writer:
        for index, position in enumerate(positions):
            writer.write(_darkened(sequence, position, "deep", seed), index / sequence.frame_rate)


def _write_frames(
    sequence: MOTSequence, positions: range, light: str, seed: int, path: Path
) -> None:
    (path / "img1").mkdir(parents=True, exist_ok=True)
    for position in positions:
        day = sequence.images[position]
        target, same = path / "img1" / day.name, day
        if light == "night":
            same = DATA / ("night" if seed == 0 else "absent") / day.relative_to(DATA)
        if target.exists():
            continue
        if same.exists():
            target.symlink_to(same.absolute())
        else:
            write_image(target, _darkened(sequence, position, light, seed))
    (path / "seqinfo.ini").write_text(f"[Sequence]\nframeRate={sequence.frame_rate:g}\n")


def scores(tracker: VideoTracker, clips: Iterable[Clip]) -> dict[str, float]:
    """Online tracking scores and the detector's mAP, combined over the clips."""
    labels, tracks, people, found = {}, {}, [], []
    for number, one in enumerate(clips):
        history, first = [], number * 10**6
        for result in tracker.track(one.path):
            history.append(result.without_picture())
            boxes, confidence, _ = result.detections
            found.append(BoxTable.of(first + result.frame.index + 1, -1, boxes, confidence))
        labels[one.name], tracks[one.name] = one.labels, online_table(history)
        rows = one.labels[np.isin(one.labels.classes, (PEDESTRIAN, *distractor_classes(one.name)))]
        counted = rows.scores * (rows.classes == PEDESTRIAN)
        people.append(
            replace(rows, frames=first + rows.frames, scores=counted, classes=rows.classes * 0 + 1)
        )
    combined = score_sequences(labels, tracks).combined
    detection = detection_scores(BoxTable.concatenate(people), BoxTable.concatenate(found))
    wanted = {name: combined[name] for name in ("HOTA", "DetA", "AssA", "MOTA", "IDF1")}
    return {name: round(value, 2) for name, value in (wanted | {"mAP": detection["mAP"]}).items()}
