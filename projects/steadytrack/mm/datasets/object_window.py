"""Small training windows that are spent where the objects are."""

import cv2
import numpy as np
import torch
from mmcv.transforms import BaseTransform
from mmdet.registry import TRANSFORMS
from mmdet.structures.bbox import HorizontalBoxes, autocast_box_type

from steadytrack.media.images import resize

_LEAST_INSIDE = 0.4  # of a box's area; with less in the window it becomes an ignore region
_LEAST_LENGTH = 8  # pixels; so does a shorter box


@TRANSFORMS.register_module()
class ObjectWindow(BaseTransform):
    """Zooms, mirrors and cuts a window of (width, height) `size` that holds one of the objects.

    The fewer of a class the picture has, the likelier that object is of it. Boxes are clipped where
    the window cuts the picture, and stay as they were labelled at the picture's own edges.

    Args:
        zoom: the range of the factor. It is lowered until the object fits the window.
        anywhere: the chance of a window at any place instead, which teaches the background.
        far: the chance that the object is shrunk to a length within `far_length`, in pixels.
    """

    def __init__(
        self,
        size: tuple[int, int],
        zoom: tuple[float, float] = (0.6, 1.4),
        anywhere: float = 0.2,
        far: float = 0.2,
        far_length: tuple[float, float] = (24, 96),
    ) -> None:
        self.size, self.zoom, self.anywhere = np.array(size), zoom, anywhere
        self.far, self.far_length = far, far_length

    @autocast_box_type()
    def transform(self, results: dict) -> dict:
        image, corners = results["img"], results["gt_bboxes"].numpy().reshape(-1, 2, 2)
        chosen = self._choose_object(results)
        zoom = self._draw_zoom(None if chosen is None else corners[chosen])
        source_size = np.array(image.shape[1::-1])
        zoomed_size = np.maximum(np.rint(source_size * zoom), 1).astype(int)
        corners = corners * zoomed_size / source_size
        origin = self._draw_origin(zoomed_size, None if chosen is None else corners[chosen])
        window = self._cut(image, zoomed_size, origin)

        corners -= origin
        lowest = np.where(origin > 0, 0, -np.inf)
        highest = np.where(origin + self.size < zoomed_size, self.size, np.inf)
        clipped = corners.clip(lowest, highest)
        is_unclear = _areas(clipped) < _LEAST_INSIDE * _areas(corners)
        is_unclear |= np.diff(clipped, axis=1).max(axis=(1, 2)) < _LEAST_LENGTH
        kept = _areas(corners.clip(0, self.size)) > 0
        boxes = HorizontalBoxes(clipped[kept].reshape(-1, 4), dtype=torch.float32)
        if np.random.uniform() < 0.5:
            window = cv2.flip(window, 1)
            boxes.flip_(window.shape[:2])

        results.update(img=window, img_shape=window.shape[:2], gt_bboxes=boxes)
        results["gt_ignore_flags"] = results["gt_ignore_flags"] | is_unclear
        for key in results.keys() & {"gt_bboxes_labels", "gt_ignore_flags", "gt_instances_ids"}:
            results[key] = results[key][kept]
        return results

    def _choose_object(self, results: dict) -> int | None:
        labels, is_target = results["gt_bboxes_labels"], ~results["gt_ignore_flags"]
        if not is_target.any() or np.random.uniform() < self.anywhere:
            return None
        classes, counts = np.unique(labels[is_target], return_counts=True)
        label = np.random.choice(classes, p=(1 / counts) / (1 / counts).sum())
        return int(np.random.choice(np.flatnonzero(is_target & (labels == label))))

    def _draw_zoom(self, corners: np.ndarray | None) -> float:
        zoom = _log_uniform(*self.zoom)
        if corners is None:
            return zoom
        sides = np.maximum(corners[1] - corners[0], 1)
        if np.random.uniform() < self.far:
            zoom = min(zoom, _log_uniform(*self.far_length) / sides.max())
        return min(zoom, float((self.size / sides).min()))

    def _draw_origin(self, zoomed_size: np.ndarray, corners: np.ndarray | None) -> np.ndarray:
        """The window's top left corner in the zoomed picture; negative if that is the smaller."""
        slack = zoomed_size - self.size
        first, last = np.minimum(slack, 0), np.maximum(slack, 0)
        if corners is not None:
            first, last = (corners[1] - self.size).clip(first, last), corners[0].clip(first, last)
        return np.rint(first + np.random.uniform(size=2) * (last - first)).astype(int)

    def _cut(self, image: np.ndarray, zoomed_size: np.ndarray, origin: np.ndarray) -> np.ndarray:
        # A warp alone would skip pixels when it shrinks by much.
        if 2 * zoomed_size[0] < image.shape[1]:
            image = resize(image, tuple(zoomed_size.tolist()))
        zoom = zoomed_size / image.shape[1::-1]
        # Boxes are measured from the corner of a pixel, and OpenCV from its centre.
        warp = np.column_stack([np.diag(zoom), (zoom - 1) / 2 - origin])
        # Padding of the picture's own colour leaves the window's light as it was.
        padding = np.median(image[::16, ::16], axis=(0, 1)).tolist()
        return cv2.warpAffine(image, warp, self.size.tolist(), borderValue=padding)


def _areas(corners: np.ndarray) -> np.ndarray:
    return np.diff(corners, axis=1).prod(axis=(1, 2))


def _log_uniform(low: float, high: float) -> float:
    return float(np.exp(np.random.uniform(np.log(low), np.log(high))))
