"""Frames a second from decoding to tracks, in PyTorch float32, with the contenders taking turns."""

import time
from collections import defaultdict
from dataclasses import replace

import torch
from contenders import CONFIGS, SCALE, sequences, start, trained, with_parts, write_rows
from mmdet.registry import MODELS
from mmengine.dataset import pseudo_collate

from consistencytrack import DenseBoxes
from steadytrack.mm.datasets.transforms import LoadResizedImage, PackVideoFrame
from steadytrack.mm.engine.configs import read_config
from steadytrack.mm.models.fusing import fuse

FRAMES, WARM_UP = 20, 2


def rows(args):
    seeded, paper = (
        fuse(trained(args.work_dirs, variant, "day")).to(memory_format=torch.channels_last)
        for variant in ("seeded", "paper")
    )
    many_boxes = with_parts(paper)
    many_boxes.head.sampler = replace(paper.head.sampler, num_boxes=2000)
    # The nano recipe pools 5 × 3 tokens to train sooner. Time does not depend on the weights.
    full_grid = read_config(f"{CONFIGS['paper', 'day']}.py").model.head
    full_grid.roi_grid, full_grid.sampler.num_boxes = (7, 7), 2000
    full_grid = MODELS.build(full_grid).eval()
    contenders = {
        "dense boxes": with_parts(seeded, head=DenseBoxes()),
        "seeded variant": seeded,
        f"ConsistencyTrack, {paper.head.sampler.num_boxes} boxes": paper,
        "ConsistencyTrack, 2000 boxes": many_boxes,
        "ConsistencyTrack, 2000 boxes, 7x7 RoI tokens (untrained)": with_parts(
            paper, head=full_grid
        ),
    }
    # MOT17-02 has the most people, and so the most seeds.
    sequence, seconds = sequences("day")[0], defaultdict(float)
    load, pack = LoadResizedImage(SCALE), PackVideoFrame()
    for index, position in enumerate(sequence.split("val-half")[: WARM_UP + FRAMES]):
        for name, model in contenders.items():
            began = time.perf_counter()
            item = pack(load(dict(img_path=str(sequence.images[position]), frame_id=index)))
            model.test_step(pseudo_collate([item]))
            seconds[name] += (time.perf_counter() - began) * (index >= WARM_UP)
    for name, total in seconds.items():
        yield dict(
            contender=name,
            threads=torch.get_num_threads(),
            ms_per_frame=round(1000 * total / FRAMES, 1),
            frames_per_second=round(FRAMES / total, 2),
            speed_relative_to_seeded=round(seconds["seeded variant"] / total, 3),
        )


if __name__ == "__main__":
    write_rows("speed", rows(start(__doc__).parse_args()))
