"""Coloured blocks on a plain ground: a scene that a tiny detector learns in seconds."""

import cv2
import numpy as np
import torch

from steadytrack.formats.mot_files import write_table
from steadytrack.media.images import write_image
from steadytrack.media.video_writer import VideoWriter
from steadytrack.structures.box_table import BoxTable

SIZE = (192, 128)
COLOURS = [(60, 60, 250), (60, 250, 60), (250, 120, 60), (60, 230, 230)]


def blob_frames(count, seed=0):
    """Two blocks pace to and fro in lanes of their own. Yields each image and its labels."""
    rng = np.random.default_rng(seed)
    starts, speeds = rng.uniform(0, 160, 2), rng.choice([-1, 1], 2) * rng.uniform(1.5, 2.5, 2)
    colours, lanes = rng.permutation(4)[:2], rng.integers(2, 14, 2) + np.array([0, 64])
    for index in range(count):
        image = np.full((*SIZE[::-1], 3), 90, np.uint8)
        lefts = 4 + np.abs((starts + speeds * index) % 320 - 160).astype(int)
        boxes = [
            [x, y, x + 24, y + 48] for x, y in zip(lefts.tolist(), lanes.tolist(), strict=True)
        ]
        for box, colour in zip(boxes, colours, strict=True):
            cv2.rectangle(image, box[:2], (box[2] - 1, box[3] - 1), COLOURS[colour], -1)
        yield image, BoxTable.of(index + 1, [1, 2], boxes)


def write_sequence(folder, count, seed=0):
    frames = list(blob_frames(count, seed))
    for number, (image, _) in enumerate(frames, start=1):
        write_image(folder / "img1" / f"{number:06d}.jpg", image)
    write_table(folder / "gt" / "gt.txt", BoxTable.concatenate(labels for _, labels in frames))
    return folder


def write_video(path, count, seed=0, times=None):
    """Returns the labels."""
    frames = list(blob_frames(count, seed))
    path.parent.mkdir(parents=True, exist_ok=True)
    with VideoWriter(path, 30) as writer:
        for index, (image, _) in enumerate(frames):
            writer.write(image, index / 30 if times is None else times[index])
    return BoxTable.concatenate(labels for _, labels in frames)


def decisive(checkpoint):
    """Push scores away from the trackers' thresholds, since training differs from CPU to CPU."""
    saved = torch.load(checkpoint, weights_only=True)
    for name, value in saved["state_dict"].items():
        if "multi_level_conv_obj" in name or "multi_level_conv_cls" in name:
            value *= 2
    torch.save(saved, checkpoint)
    return checkpoint


def train_blob_model(folder):
    """Train the demo's detector, then its embedder, and return the checkpoint."""
    from support.jobs import run_job, small_config

    checkpoint = folder / "whole" / "iter_20.pth"
    if checkpoint.exists():
        return checkpoint
    for seed in range(16):
        write_sequence(folder / "night" / "MOT17" / f"blobs{seed}", 5, seed)
    source = {"train_dataloader.dataset.sources.0.data_root": str(folder / "night" / "MOT17")}
    detector = small_config("demo_supervised", folder, folder / "detector", size=SIZE)
    detector.merge_from_dict({**source, "train_cfg.max_epochs": 40})
    detector.train_dataloader.dataset.sources[0].pipeline[2].size = (96, 96)
    detector.update(val_dataloader=None, val_cfg=None, val_evaluator=None)
    detector.default_hooks.checkpoint.interval = 40
    detector.param_scheduler[0].end = 10
    run_job(detector).train()

    whole = small_config("demo_crtrack", folder, folder / "whole", size=SIZE)
    whole.merge_from_dict({**source, "train_cfg.max_iters": 20})
    whole.train_dataloader.dataset.sources[0].samples_per_second = 30
    whole.load_from = str(decisive(folder / "detector" / "epoch_40.pth"))
    run_job(whole).train()
    return checkpoint
