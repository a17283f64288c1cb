"""Peak memory of a process that tracks a 1440 × 800 frame with YOLOX-X and 4,000 boxes.

Weights are random: memory does not depend on them.
"""

import multiprocessing
import resource

import torch
from contenders import write_rows
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmengine.registry import init_default_scope

from consistencytrack.structures import Frame
from steadytrack.mm.engine.configs import read_config


def imports_only(config):
    pass


def head_alone(config):
    head = MODELS.build(config.head).eval()
    maps = tuple(torch.randn(320, 800 // stride, 1440 // stride) for stride in head.strides)
    frame = Frame(maps, None, None, torch.tensor([1440.0, 800.0] * 2))
    head.observe(*head.encode([frame]), *head.encode([frame]), None, torch.Generator())


def whole_model(config):
    model = MODELS.build(config).eval()
    (frame,) = model.extract(torch.rand(1, 3, 800, 1440) * 255, with_dense=False)
    model.track_frame(frame, DetDataSample(metainfo=dict(frame_id=0)))


def peak(work):
    init_default_scope("mmdet")
    config = read_config("consistencytrack-paper_yolox-x_1xb3-60e_mot17half.py").model
    config.head.sampler = dict(num_boxes=4000, association_threshold=0, min_probability=0)
    with torch.no_grad():
        work(config)
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return dict(work=work.__name__, peak_resident_gb=round(gigabytes, 2))


if __name__ == "__main__":
    # A fresh process each, or one's freed heap would count against the next.
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        write_rows("memory", pool.imap(peak, [imports_only, head_alone, whole_model]))
