"""Peak memory of a whole process that tracks a 1440 × 800 frame with YOLOX-X and 4,000 boxes.

Weights are random: memory does not depend on them.
"""

import resource

import torch
from contenders import write_rows
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmengine.registry import init_default_scope

from consistencytrack.structures import Frame
from steadytrack.engine.configs import read_config


def peak(after):
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return dict(after=after, peak_resident_gb=round(gigabytes, 2))


def track_with_head_alone(head):
    maps = tuple(torch.randn(320, 800 // stride, 1440 // stride) for stride in head.strides)
    frame = Frame(maps, None, None, torch.tensor([1440.0, 800.0] * 2))
    head.observe(*head.encode([frame]), *head.encode([frame]), None, torch.Generator())


@torch.no_grad()
def rows():
    init_default_scope("mmdet")
    config = read_config("consistencytrack-paper_yolox-x_1xb3-60e_mot17half.py")
    config.model.head.sampler = dict(num_boxes=4000, association_threshold=0, min_probability=0)
    yield peak("imports")
    track_with_head_alone(MODELS.build(config.model.head).eval())
    yield peak("the head alone")
    model = MODELS.build(config.model).eval()
    (frame,) = model.extract(torch.rand(1, 3, 800, 1440) * 255, with_dense=False)
    model.track_frame(frame, DetDataSample(metainfo=dict(frame_id=0)))
    yield peak("the whole model")


if __name__ == "__main__":
    write_rows("memory", rows())
