"""What the ConsistencyTrack benchmarks share: trained models, clips, scores and result files."""

import argparse
import copy
import csv
import os
import subprocess
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import torch
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmengine import Config
from mmengine.registry import init_default_scope
from mmengine.structures import InstanceData

from consistencytrack import DenseBoxes
from steadytrack.evaluation.summary import score_sequences
from steadytrack.formats.finding import find_sequences
from steadytrack.media.images import fitted_size, image_size
from steadytrack.mm.engine.checkpoints import read_checkpoint
from steadytrack.mm.engine.configs import read_config
from steadytrack.structures.box_table import BoxTable
from steadytrack.system.allocator import keep_freed_memory

DATA = Path(os.environ.get("STEADYTRACK_DATA", "data"))
SCALE = (960, 544)
FOLDERS = {"day": "MOT17", "night": "night/MOT17"}
SCORED_SCENES = "MOT17-02", "MOT17-09", "MOT17-11"
CONFIGS = {
    ("seeded", "day"): "consistencytrack_yolox-nano_1xb6-3k_mot17half",
    ("seeded", "night"): "consistencytrack_yolox-nano_1xb6-3k_night",
    ("paper", "day"): "consistencytrack-paper_yolox-nano_1xb3-3k_mot17half",
    ("long", "day"): "consistencytrack-paper_yolox-nano_1xb3-7k_mot17half",
    ("paper", "night"): "consistencytrack-paper_yolox-nano_1xb3-1k_night",
}
# The settings of MMDetection's bytetrack_yolox_x configs.
BYTE_TRACKER = dict(
    type="ByteTracker",
    motion=dict(type="KalmanFilter"),
    obj_score_thrs=dict(high=0.6, low=0.1),
    init_track_thr=0.7,
    weight_iou_with_det_scores=True,
    match_iou_thrs=dict(high=0.1, low=0.5, tentative=0.3),
    num_frames_retain=30,
)


def start(description):
    """A parser with the shared flags; also prepares the process."""
    keep_freed_memory()
    init_default_scope("mmdet")
    torch.set_grad_enabled(False)
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--work-dirs", type=Path, default=Path("work_dirs"))
    return parser


def trained(work_dirs, variant, light, label=None, changes=None):
    """The recipe's model with its last checkpoint, which is trained first if it is not there.

    With `changes`, by the dotted keys of `--cfg-options`, it goes into the folder `label`.
    """
    name = CONFIGS[variant, light]
    config = recipe_of(variant, light)
    config.merge_from_dict(changes or {})
    checkpoint = work_dirs / (label or name) / f"iter_{config.train_cfg.max_iters}.pth"
    if not checkpoint.exists():
        checkpoint.parent.mkdir(parents=True, exist_ok=True)
        config.dump(recipe := checkpoint.with_name("benchmark.py"))
        command = ["steadytrack", "train", recipe, "--work-dir", checkpoint.parent, "--resume"]
        with_benchmarks = os.environ | {"PYTHONPATH": str(Path(__file__).parent)}
        subprocess.run([sys.executable, "-m", *command], check=True, env=with_benchmarks)
    model = MODELS.build(config.model)
    model.load_state_dict(read_checkpoint(checkpoint)["state_dict"])
    return model.eval()


def recipe_of(variant, light):
    """A third of each batch is every fifth frame of scenes 04, 10 and 13, if those lie apart."""
    config = Config(read_config(f"{CONFIGS[variant, light]}.py").to_dict())
    loader = config.train_dataloader
    (scenes,) = loader.dataset.sources
    sampled = f"{scenes.data_root}-stride5"
    if Path(sampled).is_dir():
        gaps = [-4, -2, -1, -1, 1, 1, 2, 4]
        loader.dataset.sources = [scenes, dict(scenes, data_root=sampled, frame_gaps=gaps)]
        loader.sampler.source_ratio = [2, 1]
    return config


def with_parts(model, **parts):
    """A copy of `model` that shares its detector, with other parts."""
    other = copy.deepcopy(model, {id(model.detector): model.detector})
    for name, part in parts.items():
        setattr(other, name, part)
    return other


def with_sampler(model, **settings):
    other = with_parts(model)
    other.head.sampler = replace(model.head.sampler, **settings)
    return other


class ByteTrack:
    """MMDetection's ByteTracker on a frame's dense boxes."""

    def __init__(self):
        self.tracker, self.dense = MODELS.build(BYTE_TRACKER), DenseBoxes()

    def track_frame(self, frame, sample):
        if sample.frame_id == 0:
            self.tracker.reset()
        (found,) = self.dense.encode([frame])
        boxes = found[:, :4] / torch.tensor(sample.scale_factor).repeat(2)
        labels = torch.zeros(len(found), dtype=torch.long)
        sample.pred_instances = InstanceData(bboxes=boxes, scores=found[:, 4], labels=labels)
        sample.pred_track_instances = self.tracker.track(sample)


def sequences(light):
    found = find_sequences(DATA / FOLDERS[light])
    return [sequence for sequence in found if sequence.name.startswith(SCORED_SCENES)]


def clips_of(split, light="day"):
    return [(sequence, sequence.split(split)) for sequence in sequences(light)]


def cached_frames(model, sequence, positions):
    """The detector's `Frame` for each position, with the metainfo that a tracker reads."""
    original = image_size(sequence.images[0])
    size = fitted_size(original, SCALE)
    for number, position in enumerate(positions):
        meta = dict(
            frame_id=number,
            timestamp=(position - positions[0]) / sequence.frame_rate,
            scale_factor=(size[0] / original[0], size[1] / original[1]),
        )
        yield model.cached_frame(str(sequence.images[position]), size), meta


def track(contender, frames):
    """The contender's online tracks over `cached_frames`."""
    tables = []
    for frame, meta in frames:
        sample = DetDataSample(metainfo=meta)
        contender.track_frame(frame, sample)
        tracks = sample.pred_track_instances
        tables.append(BoxTable.of(meta["frame_id"] + 1, tracks.instances_id, tracks.bboxes))
    return BoxTable.concatenate(tables)


def score(contender, model, clips):
    """Scores over (sequence, positions) clips, pooled, on the features of `model`'s detector."""
    tables = defaultdict(dict)
    for number, (sequence, positions) in enumerate(clips):
        name = f"{sequence.name} {number}"
        tables["labels"][name] = sequence.labels_at(positions)
        tables["results"][name] = track(contender, cached_frames(model, sequence, positions))
    scores = score_sequences(**tables).combined
    return {key: round(scores[key], 2) for key in ("HOTA", "DetA", "AssA", "MOTA", "IDF1", "IDSW")}


def write_rows(name, rows, keys=None):
    """Print the rows, and write them to `benchmarks/results` as they come.

    With `keys`, the file's other rows stay, unless a new one has their values in those columns.
    """
    path = Path(__file__).parents[1] / "results" / f"consistencytrack_{name}.csv"
    kept = list(csv.DictReader(path.read_text().splitlines())) if keys and path.exists() else []
    for row in rows:
        print(*row.values(), sep="\t", flush=True)
        if keys:
            kept = [old for old in kept if any(str(old[key]) != str(row[key]) for key in keys)]
        kept.append(row)
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, row, lineterminator="\n")
            writer.writeheader()
            writer.writerows(kept)
