"""Times a mixed-precision training step and a tracked frame at YOLOX-X size. It needs no data.

Meant for a GPU: `make bench-gpu`. Weights are random, so few boxes reach the trackers, and the
times are those of the networks. Stock MMDetection gets the same precision. Training steps take the
recipes' batches at one size; their random resizing needs up to 1.6 times the memory.
"""

import argparse
import gc
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from mmdet.registry import MODELS, OPTIM_WRAPPERS
from mmdet.structures import DetDataSample, TrackDataSample
from mmengine import Config, MessageHub, MMLogger, init_default_scope
from mmengine.device import get_device
from mmengine.hub import get_config
from mmengine.structures import InstanceData
from results_file import write_results

from steadytrack.mm.engine.configs import read_config
from steadytrack.mm.engine.mixed_precision import for_this_device
from steadytrack.mm.models.fusing import fuse

STOCK = "mmdet::bytetrack/bytetrack_yolox_x_8xb4-80e_crowdhuman-mot17halftrain_test-mot17halfval.py"
PAIRED = "consistencytrack-paper_yolox-x_1xb3-60e_mot17half"
Size = tuple[int, int]
WARM_UP_STEPS = 3  # cuDNN chooses its kernels, and the loss scale settles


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


def clips(size: Size, length: int = 1, count: int = 1) -> dict:
    batch = dict(inputs=[], data_samples=[])
    for _ in range(count):
        frames, video = images(size, length), TrackDataSample()
        video.video_data_samples = frames["data_samples"]
        batch["inputs"].append(torch.stack(frames["inputs"]))
        batch["data_samples"].append(video)
    return batch


def pairs(size: Size) -> dict:
    return clips(size, length=2, count=3)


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
    yield "ConsistencyTrack", "train 3 pairs", read_config(PAIRED).model, pairs
    yield "MMDetection ByteTrack", "track 1 frame", stock, clips
    yield "CRTrack", "track 1 frame", read_config("crtrack_yolox-x_llmot").model, clips
    yield "ConsistencyTrack", "track 1 frame", read_config(PAIRED).model, clips


def stepper(model: Any, trains: bool, is_ours: bool) -> Callable[[dict], Any]:
    on_gpu = get_device() == "cuda"
    model = fuse(model) if is_ours and not trains else model
    layout = torch.channels_last if is_ours else torch.contiguous_format
    model.to(get_device(), memory_format=layout).train(trains)
    if not trains:
        return torch.no_grad()(torch.autocast(get_device(), enabled=on_gpu)(model.test_step))
    optimizer = torch.optim.SGD([p for p in model.parameters() if p.requires_grad], lr=1e-6)
    wrapper = OPTIM_WRAPPERS.build(
        for_this_device(dict(type="AmpOptimWrapper", optimizer=optimizer))
    )

    def train(batch: dict) -> None:
        if not model.train_step(batch, wrapper)["loss"].isfinite():
            raise ArithmeticError("the loss is not finite")

    return train


def timed(step: Callable[[dict], Any], batch: Callable[[], dict], steps: int) -> dict:
    """The median time of a step and, on a GPU, the most memory that one held."""
    on_gpu = get_device() == "cuda"
    if on_gpu:
        torch.cuda.reset_peak_memory_stats()
    seconds = []
    for _ in range(WARM_UP_STEPS + steps):
        data, start = batch(), time.perf_counter()
        step(data)
        if on_gpu:
            torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    return dict(
        milliseconds=round(1000 * statistics.median(seconds[WARM_UP_STEPS:]), 1),
        peak_gib=round(torch.cuda.max_memory_allocated() / 2**30, 1) if on_gpu else "",
        device=torch.cuda.get_device_name() if on_gpu else get_device(),
        torch=torch.__version__,
    )


def measure(size: Size, steps: int, adjust: Callable[[Any], Any] = id) -> Iterator[dict]:
    """One row for each contender. `adjust` may change each model's config in place."""
    init_default_scope("mmdet")
    MessageHub.get_current_instance().update_info("iter", 0)
    for name, task, config, batch in contenders():
        adjust(config)
        model = MODELS.build(Config({"model": config}).model)
        model.init_weights()
        step = stepper(model, task.startswith("train"), not name.startswith("MMDetection"))
        yield dict(model=name, task=task, **timed(step, partial(batch, size), steps))
        del model, step
        gc.collect()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, nargs=2, default=(1440, 800), help="width and height")
    parser.add_argument("--steps", type=int, default=20)
    args = parser.parse_args()
    # Without a log file, MMEngine would print how each weight was initialised.
    MMLogger.get_instance("step_time", log_level="WARNING")
    rows = []
    for row in measure(tuple(args.size), args.steps):
        print(*row.values(), sep="\t", flush=True)
        rows.append(row)
    write_results("step_time", rows)


if __name__ == "__main__":
    main()
