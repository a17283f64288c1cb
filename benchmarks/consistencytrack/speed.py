"""Frames a second from decoding to tracks, in PyTorch float32, with the contenders taking turns."""

import time
from collections import defaultdict

import torch
from contenders import CONFIGS, SCALE, sequences, start, trained, with_parts, write_rows
from mmdet.registry import MODELS
from mmengine.dataset import pseudo_collate

from consistencytrack import ConsistencyHead, DenseBoxes, SeededPairTracker
from steadytrack.mm.datasets.transforms import LoadResizedImage, PackVideoFrame
from steadytrack.mm.engine.configs import read_config
from steadytrack.mm.models.fusing import fuse

FRAMES, WARM_UP = 20, 2
PAPER_SIZE = "the paper's width, 2000 boxes (untrained)"
PAPER_SIZE_FRAMES = 1  # It takes many seconds for each.


def rows(args):
    model = fuse(trained(args.work_dirs, "paper", "day")).to(memory_format=torch.channels_last)
    # The time of these two heads does not depend on their weights.
    paper_size = ConsistencyHead([64] * 3, sampler=dict(num_boxes=2000)).eval()
    seeded = MODELS.build(read_config(CONFIGS["seeded", "day"]).model.head).eval()
    contenders = {
        "ConsistencyTrack": model,
        "dense boxes": with_parts(model, head=DenseBoxes(), tracker=SeededPairTracker()),
        "seeded variant (untrained)": with_parts(model, head=seeded, tracker=SeededPairTracker()),
        PAPER_SIZE: with_parts(model, head=paper_size),
    }
    # MOT17-02 has the most people, and so the most seeds.
    sequence, seconds = sequences("day")[0], defaultdict(list)
    load, pack = LoadResizedImage(SCALE), PackVideoFrame()
    for index, position in enumerate(sequence.split("val-half")[: WARM_UP + FRAMES]):
        for name, contender in contenders.items():
            if name == PAPER_SIZE and not 0 <= index - WARM_UP < PAPER_SIZE_FRAMES:
                continue
            began = time.perf_counter()
            item = pack(load(dict(img_path=str(sequence.images[position]), frame_id=index)))
            contender.test_step(pseudo_collate([item]))
            if index >= WARM_UP:
                seconds[name].append(time.perf_counter() - began)
    for name, times in seconds.items():
        milliseconds = round(1000 * sum(times) / len(times), 1)
        yield dict(contender=name, threads=torch.get_num_threads(), ms_per_frame=milliseconds)


if __name__ == "__main__":
    write_rows("speed", rows(start(__doc__).parse_args()))
