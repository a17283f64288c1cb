"""Times a mixed-precision training step and a tracked frame at YOLOX-X size. It needs no data.

Meant for a GPU: `python benchmarks/speed/step_time.py`. Weights are random, so few boxes reach the
trackers, and the times are those of the networks.
"""

import argparse
import csv
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import torch
from mmdet.registry import MODELS, OPTIM_WRAPPERS
from mmdet.structures import DetDataSample, TrackDataSample
from mmengine import Config, MessageHub, init_default_scope
from mmengine.device import get_device
from mmengine.hub import get_config
from mmengine.structures import InstanceData

from steadytrack.cli._model import image_size
from steadytrack.mm.engine.configs import read_config
from steadytrack.mm.models.fusing import fuse

STOCK = "mmdet::bytetrack/bytetrack_yolox_x_8xb4-80e_crowdhuman-mot17halftrain_test-mot17halfval.py"
PAIRED = "consistencytrack-paper_yolox-x_1xb3-60e_mot17half"
Size = tuple[int, int]


def image(size: Size) -> torch.Tensor:
    return torch.randint(256, (3, size[1], size[0]), dtype=torch.uint8)


def sample(size: Size, people: int = 20) -> DetDataSample:
    corners = 0.8 * torch.rand(people, 2) * torch.tensor(size)
    truth = InstanceData(
        bboxes=torch.cat([corners, corners + torch.tensor([0.05, 0.2]) * torch.tensor(size)], 1),
        labels=torch.zeros(people, dtype=torch.long),
        instances_ids=torch.arange(people),
    )
    shapes = dict(img_shape=size[::-1], ori_shape=size[::-1], scale_factor=(1.0, 1.0), frame_id=1)
    return DetDataSample(metainfo=shapes, gt_instances=truth)


def images(size: Size, count: int = 4) -> dict:
    return dict(
        inputs=[image(size) for _ in range(count)],
        data_samples=[sample(size) for _ in range(count)],
    )


def branches(size: Size) -> dict:
    parts = dict(sup=images(size, 3), unsup_student=images(size, 1), unsup_teacher=images(size, 1))
    return {key: {name: part[key] for name, part in parts.items()} for key in parts["sup"]}


def clip(size: Size, length: int = 1) -> dict:
    frames, video = images(size, length), TrackDataSample()
    video.video_data_samples = frames["data_samples"]
    return dict(inputs=[torch.stack(frames["inputs"])], data_samples=[video])


def contenders() -> Iterator[tuple[str, str, Any, Callable[[Size], dict]]]:
    """Name, task, model config and the maker of its batch."""
    stock = get_config(STOCK).model
    stock.data_preprocessor.batch_augments = stock.detector.init_cfg = None
    yield "MMDetection ByteTrack", "train 4 images", stock, images
    for name, config, batch in (
        ("CRTrack phase one", "yolox-x_4xb4-80e_crowdhuman-llmot", images),
        ("CRTrack phase two", "semi-yolox-x_4xb4-30e_crowdhuman-llmot", branches),
    ):
        model = read_config(config).model
        model.get("detector", model).data_preprocessor.batch_augments = None
        yield name, "train 4 images", model, batch
    yield "ConsistencyTrack", "train 1 pair", read_config(PAIRED).model, lambda size: clip(size, 2)
    yield "MMDetection ByteTrack", "track 1 frame", stock, clip
    yield "CRTrack", "track 1 frame", read_config("crtrack_yolox-x_llmot").model, clip
    yield "ConsistencyTrack", "track 1 frame", read_config(PAIRED).model, clip


def stepper(model: Any, trains: bool, is_ours: bool) -> Callable[[dict], Any]:
    on_gpu = get_device() == "cuda"
    model = fuse(model) if is_ours and not trains else model
    layout = torch.channels_last if is_ours else torch.contiguous_format
    model.to(get_device(), memory_format=layout).train(trains)
    if not trains:
        return torch.no_grad()(torch.autocast(get_device(), enabled=on_gpu)(model.test_step))
    optimizer = torch.optim.SGD([p for p in model.parameters() if p.requires_grad], lr=1e-6)
    wrapper = OPTIM_WRAPPERS.build(
        dict(type="AmpOptimWrapper" if on_gpu else "BFloat16OptimWrapper", optimizer=optimizer)
    )

    def train(batch: dict) -> None:
        if not model.train_step(batch, wrapper)["loss"].isfinite():
            raise ArithmeticError("the loss is not finite")

    return train


def measure(size: Size, steps: int, adjust: Callable[[Any], Any] = id) -> Iterator[dict]:
    """One row for each contender. `adjust` may change each model's config in place."""
    init_default_scope("mmdet")
    MessageHub.get_current_instance().update_info("iter", 0)
    for name, task, config, batch in contenders():
        adjust(config)
        model = MODELS.build(Config({"model": config}).model)
        model.init_weights()
        step = stepper(model, task.startswith("train"), not name.startswith("MMDetection"))
        seconds = []
        for _ in range(steps + 1):
            data, start = batch(size), time.perf_counter()
            step(data)
            if get_device() == "cuda":
                torch.cuda.synchronize()
            seconds.append(time.perf_counter() - start)
        device = torch.cuda.get_device_name() if get_device() == "cuda" else get_device()
        median = sorted(seconds[1:])[steps // 2]
        yield dict(model=name, task=task, milliseconds=round(1000 * median, 1), device=device)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=image_size, default=(1440, 800))
    parser.add_argument("--steps", type=int, default=20)
    args = parser.parse_args()
    rows = list(measure(args.size, args.steps))
    table = csv.DictWriter(sys.stdout, list(rows[0]))
    table.writeheader()
    table.writerows(rows)


if __name__ == "__main__":
    main()
