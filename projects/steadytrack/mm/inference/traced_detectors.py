"""Detectors rewritten so that one trace holds all of their prediction, for any image size."""

import copy
from functools import reduce
from typing import Any

import torch
from mmdet.models import YOLOX, RTMDet, RTMDetHead, YOLOXHead
from torch import Tensor, nn
from torchvision.ops import nms

from steadytrack.runtimes.exports import Padding

_CLASS_SPACING = 16_384  # pixels; boxes of different classes are moved apart for one NMS
_NO_LIMIT = 2**31 - 1


def traced_form(detector: Any) -> type["TracedDetector"] | None:
    """The class that gives just what `detector` predicts, if there is one."""
    if type(detector) not in (YOLOX, RTMDet):
        return None
    head, suppression = detector.bbox_head, dict((detector.test_cfg or {}).get("nms") or {})
    suppression.pop("class_agnostic", None)
    if suppression.pop("type", None) != "nms" or suppression.keys() != {"iou_threshold"}:
        return None
    if _predicts_as(head, YOLOXHead, "forward_single") and head.stacked_convs > 0:
        return TracedYOLOX
    if _predicts_as(head, RTMDetHead, "_predict_by_feat_single"):
        return TracedRTMDet
    return None


def _predicts_as(head: Any, kind: type, *more_methods: str) -> bool:
    methods = "predict", "predict_by_feat", "_bbox_post_process", *more_methods
    return isinstance(head, kind) and all(
        getattr(type(head), method) is getattr(kind, method) for method in methods
    )


class TracedDetector(nn.Module):
    """A (1, H, W, 3) uint8 BGR image in; boxes, scores and labels after NMS out.

    Attributes:
        padding: what the image must have been given.
    """

    clips_boxes = False
    most_detections = _NO_LIMIT

    def __init__(self, detector: Any) -> None:
        super().__init__()
        self.detector = copy.deepcopy(detector)
        self.preprocessor, self.settings = detector.data_preprocessor, detector.test_cfg
        # Padding bytes is cheaper, but MMDetection pads after it normalises, and clips to the rest.
        self._pads_itself = self.preprocessor._enable_normalize or self.clips_boxes
        multiple = 1 if self._pads_itself else self.preprocessor.pad_size_divisor
        self.padding = Padding(self.preprocessor.pad_value, multiple)

    def candidates(self, image: Tensor, features: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        """Boxes, scores and labels before NMS."""
        raise NotImplementedError

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        features = self.detector.extract_feat(self._network_input(image))
        boxes, scores, labels = self.candidates(image, features)
        is_agnostic = self.settings.nms.get("class_agnostic")
        apart = boxes if is_agnostic else boxes + _CLASS_SPACING * labels[:, None]
        iou, limit = self.settings.nms.iou_threshold, self.most_detections
        best = _Suppression.apply(apart[None], scores[None, None], iou, limit)[:, 2]
        return boxes[best], scores[best], labels[best]

    def _network_input(self, image: Tensor) -> Tensor:
        preprocessor = self.preprocessor
        pixels = image.permute(0, 3, 1, 2).float()
        if preprocessor._channel_conversion:
            pixels = pixels.flip(1)
        if preprocessor._enable_normalize:
            pixels = (pixels - preprocessor.mean) / preprocessor.std
        if self._pads_itself:
            step = preprocessor.pad_size_divisor
            below, right = ((side + step - 1) // step * step - side for side in image.shape[1:3])
            pixels = nn.functional.pad(pixels, (0, right, 0, below), value=preprocessor.pad_value)
        return pixels


class TracedYOLOX(TracedDetector):
    """The class branch's last 3×3 layer runs only where something may be, on a strip of patches."""

    def __init__(self, detector: Any) -> None:
        super().__init__(detector)
        for branch in self.detector.bbox_head.multi_level_cls_convs:
            layer = next(part for part in branch[-1].modules() if isinstance(part, nn.Conv2d))
            layer.stride, layer.padding = (1, 3), (0, 0)

    def candidates(self, image: Tensor, features: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        levels = [self._possible(level, one) for level, one in enumerate(features)]
        priors, encoded, scores, labels = map(torch.cat, zip(*levels, strict=True))
        kept = (scores >= self.settings.score_thr).nonzero()[:, 0]
        boxes = self.detector.bbox_head._bbox_decode(priors[kept], encoded[kept])
        return boxes, scores[kept], labels[kept]

    def _possible(self, level: int, features: Tensor) -> tuple[Tensor, ...]:
        """Priors, box encodings, scores and labels, where objectness leaves a score possible."""
        head = self.detector.bbox_head
        located = head.multi_level_reg_convs[level](features)
        # One convolution for both costs no more than each would.
        layers = head.multi_level_conv_reg[level], head.multi_level_conv_obj[level]
        weight = torch.cat([layer.weight for layer in layers])
        bias = torch.cat([layer.bias for layer in layers])
        outputs = nn.functional.conv2d(located, weight, bias)[0].flatten(1)
        objectness = outputs[4].sigmoid()
        # The first place is always taken, since a convolution cannot run on nothing.
        is_first = torch.ones_like(objectness).cumsum(0) == 1
        places = ((objectness >= self.settings.score_thr) | is_first).nonzero()[:, 0]
        priors = _grid(features, head.strides[level])[places]
        points = (priors[:, :2] / head.strides[level]).long()

        *dense, last = head.multi_level_cls_convs[level]
        patches = _patches(reduce(lambda values, layer: layer(values), dense, features), points)
        classes = head.multi_level_conv_cls[level](last(patches))
        best, labels = classes[0].flatten(1).max(dim=0)
        return priors, outputs[:4, places].T, best.sigmoid() * objectness[places], labels


class TracedRTMDet(TracedDetector):
    clips_boxes = True

    def __init__(self, detector: Any) -> None:
        super().__init__(detector)
        self.most_detections = self.settings.max_per_img

    def candidates(self, image: Tensor, features: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        outputs = zip(*self.detector.bbox_head(features), strict=True)
        levels = [self._best(level, *maps) for level, maps in enumerate(outputs)]
        boxes, scores, labels = map(torch.cat, zip(*levels, strict=True))
        if self.detector.bbox_head.bbox_coder.clip_border:
            far_corner = torch.stack([image.shape[2], image.shape[1]] * 2)  # type: ignore[list-item]
            boxes = torch.minimum(boxes.clamp(min=0), far_corner.float())
        sides = boxes[:, 2:] - boxes[:, :2]
        smallest = self.settings.get("min_bbox_size", -1)
        kept = ((sides[:, 0] > smallest) & (sides[:, 1] > smallest)).nonzero()[:, 0]
        return boxes[kept], scores[kept], labels[kept]

    def _best(self, level: int, logits: Tensor, distances: Tensor) -> tuple[Tensor, ...]:
        """A level's best boxes, scores and labels. One place may give a box for several classes."""
        generator = self.detector.bbox_head.prior_generator
        stride, class_count = generator.strides[level][0], self.detector.bbox_head.num_classes
        scores = logits.permute(0, 2, 3, 1).flatten().sigmoid()
        chosen = (scores > self.settings.get("score_thr", 0)).nonzero()[:, 0]
        chosen = chosen[scores[chosen].sort(descending=True)[1]]
        chosen = chosen[: self.settings.get("nms_pre", _NO_LIMIT)]
        places = chosen // class_count
        points = _grid(logits, stride)[places, :2] + generator.offset * stride
        reach = distances[0].flatten(1).T[places]
        boxes = torch.cat([points - reach[:, :2], points + reach[:, 2:]], dim=1)
        return boxes, scores[chosen], chosen - places * class_count


class _Suppression(torch.autograd.Function):
    """ONNX's own NMS, which stops once it has `limit` boxes. Its third column holds their rows."""

    @staticmethod
    def forward(context: Any, boxes: Tensor, scores: Tensor, iou: float, limit: int) -> Tensor:
        return nms(boxes[0], scores[0, 0], iou)[:limit, None].repeat(1, 3)

    @staticmethod
    def symbolic(graph: Any, boxes: Any, scores: Any, iou: float, limit: int) -> Any:
        limits = (
            graph.op("Constant", value_t=torch.tensor([value])) for value in (limit, float(iou))
        )
        return graph.op("NonMaxSuppression", boxes, scores, *limits)


def _grid(level: Tensor, stride: int) -> Tensor:
    """MMDetection's priors for a level, built so that the graph takes any image size."""
    ones = torch.ones_like(level[0, 0])
    columns, rows = ones.cumsum(1) - 1, ones.cumsum(0) - 1
    return stride * torch.stack([columns, rows, ones, ones], dim=2).flatten(0, 1)


def _patches(features: Tensor, points: Tensor) -> Tensor:
    """The 3×3 surroundings of (K, 2) points x, y in (1, C, H, W) features, as (1, C, 3, 3K)."""
    # With channels last, each place is copied as one run of memory, which is many times quicker.
    padded = nn.functional.pad(features.permute(0, 2, 3, 1), (0, 0, 1, 1, 1, 1))
    steps = torch.arange(3)
    rows = points[None, :, 1, None] + steps[:, None, None]
    columns = points[None, :, 0, None] + steps
    places = (rows * padded.shape[2] + columns).flatten(1)
    return padded.flatten(1, 2)[:, places].permute(0, 3, 1, 2)
