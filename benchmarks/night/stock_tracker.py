"""MMDetection's ByteTrack on the night benchmark, under several thresholds and treatments.

It is given a checkpoint's detections on every frame, without our front end, and writes
benchmarks/results/stock_tracker.csv.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
import torch
from footage import Clip, benchmark
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmengine import init_default_scope
from mmengine.hub import get_config
from mmengine.structures import InstanceData
from results import record
from scoring import TRACKING

from steadytrack import VideoTracker
from steadytrack.evaluation.summary import score_sequences
from steadytrack.structures.box_table import BoxTable
from steadytrack.structures.detections import Detections

BYTETRACK = "bytetrack/bytetrack_yolox_x_8xb4-80e_crowdhuman-mot17halftrain_test-mot17halfval.py"
HIGH_SCORES = 0.6, 0.4, 0.25, 0.15  # The first is the config's own.
BRIGHTENED_MEAN = 80  # of each channel, out of 255


def tracker_config(high_score: float) -> dict:
    config = get_config(f"mmdet::{BYTETRACK}").model.tracker
    if high_score != config.obj_score_thrs.high:
        config.obj_score_thrs = dict(high=high_score, low=min(0.1, high_score / 3))
        config.init_track_thr = high_score + 0.1
        config.weight_iou_with_det_scores = False  # Else weak boxes match nothing.
    return config


def brightened(image: np.ndarray, blur: float) -> np.ndarray:
    """Blurred by this sigma in pixels, with a gain for each channel."""
    smooth = cv2.GaussianBlur(image.astype(np.float32), None, blur)
    gains = BRIGHTENED_MEAN / np.maximum(cv2.mean(smooth)[:3], 1)
    return cv2.convertScaleAbs(smooth * gains.astype(np.float32))


def detections(checkpoint: Path | None, clips: list[Clip], blur: float) -> list[list[Detections]]:
    """For each frame of each clip. With no blur, frames are left as they are."""
    detector = VideoTracker(checkpoint=checkpoint, classes=["person"], front_end=False)

    def detect(image: np.ndarray) -> Detections:
        return detector.stream().update(brightened(image, blur) if blur else image).detections

    reader = VideoTracker(detect, size=detector.size, front_end=False, every=1)
    return [[result.detections for result in reader.track(clip.path)] for clip in clips]


def tracks(config: dict, frames: list[Detections]) -> BoxTable:
    tracker, tables = MODELS.build(config), []
    for index, (boxes, scores, labels) in enumerate(frames):
        sample = DetDataSample(metainfo=dict(frame_id=index))
        sample.pred_instances = InstanceData(
            bboxes=torch.tensor(boxes).float(),
            scores=torch.tensor(scores).float(),
            labels=torch.tensor(labels),
        )
        found = tracker.track(sample)
        tables.append(BoxTable.of(index + 1, found.instances_id, found.bboxes))
    return BoxTable.concatenate(tables)


def measure(name: str, checkpoint: Path | None, light: str, seed: int, blur: float) -> None:
    clips = benchmark(light, seed)
    labels = {clip.name: clip.labels for clip in clips}
    found = dict(zip(labels, detections(checkpoint, clips, blur), strict=True))
    for high_score in HIGH_SCORES:
        config = tracker_config(high_score)
        results = {clip: tracks(config, frames) for clip, frames in found.items()}
        combined = score_sequences(labels, results).combined
        key = dict(weights=name, light=light, seed=seed, blur=f"{blur:g}", high_score=high_score)
        record("stock_tracker", key, {score: round(combined[score], 2) for score in TRACKING})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path, nargs="?", help="default: the COCO YOLOX-nano")
    parser.add_argument("--name", help="of its rows; default: the checkpoint's")
    parser.add_argument("--light", choices=["night", "deep"], default="night")
    parser.add_argument("--darkenings", nargs="+", type=int, default=[0], metavar="SEED")
    parser.add_argument("--blurs", nargs="+", type=float, default=[0], metavar="SIGMA")
    options = parser.parse_args()
    init_default_scope("mmdet")
    name = options.name or (options.checkpoint.stem if options.checkpoint else "COCO")
    for seed in options.darkenings:
        for blur in options.blurs:
            measure(name, options.checkpoint, options.light, seed, blur)
