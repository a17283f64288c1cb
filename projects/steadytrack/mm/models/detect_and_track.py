"""Any MMDetection detector under one of our trackers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from mmdet.models import BaseMOTModel
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample, TrackDataSample
from mmengine.structures import InstanceData
from torch import Tensor

from steadytrack.errors import InputError
from steadytrack.structures.detector import Detector
from steadytrack.structures.frames import Frame


@MODELS.register_module()
class DetectAndTrack(BaseMOTModel):
    """Shows the tracker each frame too, for camera motion and appearance.

    It takes raw BGR frames. The detector's own `data_preprocessor` pads and normalises them, so a
    detector's config works here unchanged.

    Args:
        tracker: a `SteadyTracker`, or any tracker with MMDetection's `track(data_sample)`.
        reid: any model whose `forward(crops, mode='tensor')` gives (N, D) features.
    """

    def __init__(
        self, detector: dict, tracker: dict, reid: dict | None = None, init_cfg: Any = None
    ) -> None:
        super().__init__(init_cfg=init_cfg)
        self.detector = MODELS.build(detector)
        # YOLOX and RTMDet configs pad in their data pipelines, which a tracker does not run.
        preprocessor = self.detector.data_preprocessor
        if getattr(preprocessor, "pad_size_divisor", None) == 1:
            preprocessor.pad_size_divisor = 32
        self.tracker = MODELS.build(tracker)
        self.reid = None if reid is None else MODELS.build(reid)
        # A faster runtime for the same detector, which a test loop may supply.
        self.networks: Detector | None = None

    def loss(self, inputs: Any, data_samples: Any, **kwargs: Any) -> dict:
        raise InputError("DetectAndTrack has nothing to train; train its detector's own config")

    def predict(
        self, inputs: Sequence[Tensor], data_samples: list[TrackDataSample], **kwargs: Any
    ) -> list[TrackDataSample]:
        """Track clips of (T, 3, H, W) uint8, in order."""
        for clip, samples in zip(inputs, data_samples, strict=True):
            for image, sample in zip(clip, samples.video_data_samples, strict=True):
                frame = image.permute(1, 2, 0).contiguous().byte().cpu().numpy()
                sample.pred_instances = self._detect(image, frame, sample)
                sample.pred_track_instances = self.tracker.track(
                    data_sample=sample, frame=frame, reid=self.reid
                )
        return data_samples

    def _detect(self, image: Tensor, pixels: np.ndarray, sample: DetDataSample) -> InstanceData:
        if self.networks is None:
            return detect(self.detector, [image], [sample])[0]
        # A pipeline may have padded the image, so only `scale_factor` says how it was resized.
        frame = Frame(pixels, 0, 0.0, (pixels.shape[1], pixels.shape[0]))
        boxes, scores, labels = map(torch.from_numpy, self.networks.detect([frame], alone=True)[0])
        boxes = boxes / torch.tensor(sample.scale_factor).repeat(2)
        return InstanceData(bboxes=boxes.float(), scores=scores.float(), labels=labels)


def detect(detector: Any, images: Sequence[Tensor], shapes: Sequence[Any]) -> list[InstanceData]:
    """The detections in each (3, H, W) BGR image, in source pixels.

    Each of `shapes`, a data sample or a dict, gives `ori_shape`, `img_shape` and `scale_factor`.
    """
    # A sample is copied at every step, so the labels that it may carry stay behind.
    keys = "ori_shape", "img_shape", "scale_factor"
    samples = [DetDataSample(metainfo={key: one.get(key) for key in keys}) for one in shapes]
    found = detector.test_step(dict(inputs=list(images), data_samples=samples))
    return [sample.pred_instances for sample in found]
