"""`ConsistencyTrack`: a detector's features, a paired-box head and a tracker."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from mmdet.models.mot import BaseMOTModel
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample, TrackDataSample
from mmdet.structures.bbox import get_box_tensor
from mmengine.structures import InstanceData
from torch import Tensor

from consistencytrack.feature_cache import FeatureCache
from consistencytrack.structures import Frame, FrameTruth, require_one_class
from steadytrack.errors import InputError
from steadytrack.mm.models.samples import track_instances


@MODELS.register_module()
class ConsistencyTrack(BaseMOTModel):
    """Tracks one class by denoising boxes that are paired across two frames.

    Given `TrackDataSample`s it trains on pairs of frames and tracks. Given `DetDataSample`s, one
    image serves as both frames and it is a detector.

    Args:
        detector: a single-stage detector of one class. Its dense head is never trained, and only
            run for a head that starts from its boxes.
        head: `ConsistencyHead`, `SeededConsistencyHead` or `DenseBoxes`.
        tracker: `PairedBoxTracker` for the first, `SeededPairTracker` for the others.
        freeze_detector: keep the backbone and neck, and their statistics, as they were loaded.
        seed: of the test-time noise, which depends only on it and on `frame_id`.
    """

    def __init__(
        self,
        detector: dict[str, Any],
        head: dict[str, Any],
        tracker: dict[str, Any],
        freeze_detector: bool = True,
        seed: int = 0,
        data_preprocessor: dict[str, Any] | None = None,
        init_cfg: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(data_preprocessor, init_cfg)
        self.detector = MODELS.build(detector).to(memory_format=torch.channels_last)
        require_one_class(self.detector.bbox_head.num_classes, "its detector has")
        self.head = MODELS.build(head)
        self.tracker = MODELS.build(tracker)
        self.freeze_detector, self.seed = freeze_detector, seed
        self._feature_settings = detector.get("test_cfg"), data_preprocessor
        self._cache: FeatureCache | None = None
        self.detector.requires_grad_(not freeze_detector)
        self.detector.bbox_head.requires_grad_(False)
        self.train()
        self.reset()

    def train(self, mode: bool = True) -> ConsistencyTrack:
        super().train(mode)
        (self.detector if self.freeze_detector else self.detector.bbox_head).eval()
        return self

    def reset(self) -> None:
        """Start a new video."""
        self.tracker.reset()
        self._previous: Any = None

    def extract(self, images: Tensor, with_dense: bool) -> list[Frame]:
        """One pass of the detector over preprocessed images (B, 3, H, W)."""
        stages = self.detector.backbone(images.contiguous(memory_format=torch.channels_last))
        maps = self.detector.neck(stages) if self.detector.with_neck else stages
        height, width = images.shape[-2:]
        extent = torch.tensor([width, height] * 2, dtype=torch.float32, device=images.device)
        nothing = [extent.new_zeros(0, 5)] * len(images)
        dense = self._dense_boxes(maps, (height, width)) if with_dense else nothing
        return [
            Frame(tuple(level[index] for level in maps), stages[0][index], dense[index], extent)
            for index in range(len(images))
        ]

    @torch.no_grad()
    def _dense_boxes(self, maps: Sequence[Tensor], shape: tuple[int, int]) -> list[Tensor]:
        # Half precision would round the boxes to whole pixels.
        outputs = [[level.float() for level in part] for part in self.detector.bbox_head(maps)]
        results = self.detector.bbox_head.predict_by_feat(
            *outputs, batch_img_metas=[{"img_shape": shape}] * len(maps[0]), with_nms=False
        )
        return [torch.cat([found.bboxes, found.scores[:, None]], 1) for found in results]

    def cached_frame(self, path: str, size: tuple[int, int], flip: bool = False) -> Frame:
        """The `Frame` of an image file at `size` (width, height), from the feature cache."""
        if not self.freeze_detector:
            raise InputError("ChooseCachedView needs freeze_detector=True, since features are kept")
        if self._cache is None:
            self._cache = FeatureCache(self.detector, self._feature_settings)

        def extract(image: Tensor) -> Frame:
            batch = self.data_preprocessor({"inputs": [image[None]], "data_samples": None})
            return self.extract(batch["inputs"][0], with_dense=True)[0]

        maps, *others = self._cache.load(path, size, flip, extract)
        device = self.data_preprocessor.device
        return Frame(tuple(level.to(device) for level in maps), *(x.to(device) for x in others))

    def loss(
        self, inputs: Tensor, data_samples: Sequence[TrackDataSample | DetDataSample]
    ) -> dict[str, Tensor]:
        """The head's losses on pairs of frames (B, 2, 3, H, W), or on images (B, 3, H, W)."""
        paired = isinstance(data_samples[0], TrackDataSample)
        samples = [one for pair in data_samples for one in pair] if paired else data_samples
        if inputs.numel() == 0:
            frames = [
                self.cached_frame(sample.img_path, sample.img_shape[::-1], sample.flip)
                for sample in samples
            ]
        else:
            frames = self.extract(inputs.flatten(0, -4), self.head.needs_seeds)
        encoded, truths = self.head.encode(frames), [_truth(sample) for sample in samples]
        if not paired:
            labels = torch.cat([sample.gt_instances.labels for sample in samples])
            require_one_class(1 + max(labels.tolist(), default=0), "its labels have")
            return self.head.loss([(one, one) for one in encoded], [(one, one) for one in truths])
        return self.head.loss(
            list(zip(encoded[::2], encoded[1::2], strict=True)),
            list(zip(truths[::2], truths[1::2], strict=True)),
        )

    def predict(
        self, inputs: Tensor, data_samples: Sequence[TrackDataSample | DetDataSample]
    ) -> Sequence[TrackDataSample | DetDataSample]:
        """Track consecutive frames (B, T, 3, H, W), or detect in images (B, 3, H, W).

        Results are in the original image's pixels. A frame whose `frame_id` is 0 starts a video.
        """
        if isinstance(data_samples[0], DetDataSample):
            frames = self.head.encode(self.extract(inputs, self.head.needs_seeds))
            for frame, sample in zip(frames, data_samples, strict=True):
                boxes, scores = self.head.detect(frame, torch.Generator().manual_seed(self.seed))
                sample.pred_instances = _instances(boxes / _scale(sample, boxes), scores)
            return data_samples
        for images, clip in zip(inputs, data_samples, strict=True):
            for frame, sample in zip(
                self.extract(images, self.head.needs_seeds), clip, strict=True
            ):
                self.track_frame(frame, sample)
        return data_samples

    def track_frame(self, frame: Frame, sample: DetDataSample) -> None:
        """Advance a frame, and set the sample's `pred_instances` and `pred_track_instances`."""
        if sample.frame_id == 0:
            self.reset()
        scale = _scale(sample, frame.extent)
        (current,) = self.head.encode([frame])
        previous = current if self._previous is None else self._previous
        priors = self.tracker.priors().scaled(scale)
        generator = torch.Generator().manual_seed(hash((self.seed, int(sample.frame_id))))
        found = self.head.observe(previous, current, priors, generator).scaled(1 / scale)
        self._previous = current
        tracks = self.tracker.update(found, sample.get("timestamp"))
        boxes, scores = scale.new_tensor(self.tracker.boxes), scale.new_tensor(self.tracker.scores)
        sample.pred_instances = _instances(boxes, scores)
        sample.pred_track_instances = track_instances(tracks, scale.device)


def _scale(sample: DetDataSample, like: Tensor) -> Tensor:
    return like.new_tensor(sample.get("scale_factor", (1.0, 1.0))).repeat(2)


def _instances(boxes: Tensor, scores: Tensor) -> InstanceData:
    labels = torch.zeros_like(scores, dtype=torch.long)
    return InstanceData(bboxes=boxes, scores=scores, labels=labels)


def _truth(sample: DetDataSample) -> FrameTruth:
    boxes = get_box_tensor(sample.gt_instances.bboxes)
    numbers = torch.arange(len(boxes), device=boxes.device)
    ignored = sample.ignored_instances.bboxes if "ignored_instances" in sample else boxes[:0]
    identities = sample.gt_instances.get("instances_ids", numbers)
    return FrameTruth(boxes, identities, get_box_tensor(ignored))
