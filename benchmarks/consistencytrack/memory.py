"""Peak memory of a whole process that tracks a 1440 × 800 frame with YOLOX-X and 4,000 boxes.

Weights are random: memory does not depend on them.
"""

import resource

import torch
from contenders import write_rows
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmengine.registry import init_default_scope

from steadytrack.engine.configs import read_config


def peak(after):
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return dict(after=after, peak_resident_gb=round(gigabytes, 2))


@torch.no_grad()
def rows():
    init_default_scope("mmdet")
    config = read_config("consistencytrack-paper_yolox-x_1xb3-60e_mot17half.py")
    config.model.head.sampler = dict(num_boxes=4000, association_threshold=0, min_probability=0)
    yield peak("imports")
    model = MODELS.build(config.model).eval()
    yield peak("weights")
    (frame,) = model.extract(torch.rand(1, 3, 800, 1440) * 255, with_dense=False)
    yield peak("backbone and neck")
    model.track_frame(frame, DetDataSample(metainfo=dict(frame_id=0)))
    yield peak("head at 4000 boxes")


if __name__ == "__main__":
    write_rows("memory", rows())
