"""Stock MMDetection ByteTrack, as the peer of `video_speed.py`. It prints frames a second.

`stock.py MODEL CHECKPOINT SOURCE FRAMES` is a bare loop over a video or a folder of frames, with
the least work that MMDetection allows: no data pipeline, no drawing and no files.
"""

import itertools
import sys
import time
from pathlib import Path

import cv2
import mmcv
import mmdet
import torch
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample, TrackDataSample
from mmengine import Config, ConfigDict, init_default_scope
from mmengine.hub import get_config

from steadytrack.mm.engine.checkpoints import read_checkpoint
from steadytrack.mm.engine.weights import fit_weights

BYTETRACK = "bytetrack/bytetrack_yolox_x_8xb4-80e_crowdhuman-mot17halftrain_test-mot17halfval.py"
SIZE = (960, 544)


def stock_config(model: str) -> ConfigDict:
    """MMDetection's ByteTrack config around its own config of this YOLOX."""
    yolox = Path(mmdet.__file__).parent / ".mim" / "configs" / "yolox"
    detector = Config.fromfile(yolox / f"{model.replace('-', '_')}_8xb8-300e_coco.py").model
    detector.pop("data_preprocessor")
    detector.bbox_head.num_classes = 1
    detector.test_cfg.nms.iou_threshold = 0.7
    config = get_config(f"mmdet::{BYTETRACK}").model
    config.detector = detector
    config.data_preprocessor.pad_value = 114
    return config


def pictures(source: Path):
    if source.is_dir():
        yield from (cv2.imread(str(path)) for path in sorted(source.glob("img1/*.jpg")))
    else:
        capture = cv2.VideoCapture(str(source))
        while (image := capture.read()[1]) is not None:
            yield image


@torch.no_grad()
def main(model: str, checkpoint: str, source: str, frames: str) -> None:
    init_default_scope("mmdet")
    tracker = MODELS.build(stock_config(model)).eval()
    weights, _ = fit_weights(
        tracker.detector, read_checkpoint(checkpoint), checkpoint, ["person"], False
    )
    tracker.detector.load_state_dict(weights)
    times = []
    for index, image in enumerate(itertools.islice(pictures(Path(source)), int(frames))):
        resized, factor = mmcv.imrescale(image, SIZE, return_scale=True)
        shapes = dict(img_shape=resized.shape[:2], scale_factor=(factor, factor), frame_id=index)
        video = TrackDataSample()
        video.video_data_samples = [DetDataSample(metainfo=shapes)]
        inputs = torch.from_numpy(resized).permute(2, 0, 1).contiguous()[None]
        tracker.test_step(dict(inputs=[inputs], data_samples=[video]))
        times.append(time.perf_counter())
    print((len(times) - 3) / (times[-1] - times[2]))


if __name__ == "__main__":
    main(*sys.argv[1:])
