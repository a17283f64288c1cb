"""Pipeline steps that work at the network's size instead of the file's."""

from typing import Any

import cv2
import numpy as np
import torch
from mmcv.transforms import BaseTransform
from mmdet.registry import TRANSFORMS
from mmdet.structures import DetDataSample, TrackDataSample
from mmdet.structures.bbox import HorizontalBoxes, autocast_box_type

from steadytrack.media.images import read_resized, resize

PAD_VALUE = 114
_FRAME_KEYS = (
    *("img_id", "img_path", "ori_shape", "img_shape", "scale_factor", "instances"),
    *("video_id", "video_name", "video_length", "frame_id", "timestamp"),
)


def resized_fields(image: np.ndarray, source_size: tuple[int, int]) -> dict[str, Any]:
    """The pipeline fields of an image that was resized from (width, height) `source_size`."""
    height, width = image.shape[:2]
    return dict(
        img=image,
        img_shape=(height, width),
        ori_shape=source_size[::-1],
        scale_factor=(width / source_size[0], height / source_size[1]),
    )


@TRANSFORMS.register_module()
class LoadResizedImage(BaseTransform):
    """Loads an image to fit (width, height) `scale`, and rescales boxes that are already loaded.

    Args:
        cache_gb: memory, in each process, for keeping resized images between epochs.
        keep_fractions: give a nearly black image as float32, for `LowLightFrontEnd`.
    """

    def __init__(
        self, scale: tuple[int, int], cache_gb: float = 0.0, keep_fractions: bool = False
    ) -> None:
        self.scale, self.keep_fractions = scale, keep_fractions
        self._cache: dict[str, dict[str, Any]] = {}
        self._free_bytes = cache_gb * 2**30

    @autocast_box_type()
    def transform(self, results: dict) -> dict:
        fields = self._cache.get(results["img_path"]) or self._load(results["img_path"])
        results.update(fields, img=fields["img"].copy())
        if "gt_bboxes" in results:
            results["gt_bboxes"].rescale_(fields["scale_factor"])
        return results

    def _load(self, path: str) -> dict[str, Any]:
        fields = resized_fields(*read_resized(path, self.scale, self.keep_fractions))
        if fields["img"].nbytes <= self._free_bytes:
            self._free_bytes -= fields["img"].nbytes
            self._cache[path] = fields
        return fields


@TRANSFORMS.register_module()
class RandomWindow(BaseTransform):
    """Zooms, crops and mirrors in one warp, to (width, height) `size`.

    Boxes stay unclipped, as MOTChallenge's are at the edge of a frame. Those with less than
    `min_inside` of their area in the window become ignore regions, and those outside it go.
    """

    def __init__(
        self,
        size: tuple[int, int],
        zoom: tuple[float, float] = (0.7, 1.4),
        min_inside: float = 0.3,
    ) -> None:
        self.size, self.zoom, self.min_inside = tuple(size), zoom, min_inside

    @autocast_box_type()
    def transform(self, results: dict) -> dict:
        warp = self._draw(results["img"].shape[1::-1])
        # Boxes are measured from the corner of a pixel, and OpenCV from its centre.
        pixel_warp = warp[:2].copy()
        pixel_warp[:, 2] += (np.diag(warp)[:2] - 1) / 2
        results["img"] = cv2.warpAffine(
            results["img"], pixel_warp, self.size, borderValue=(PAD_VALUE,) * 3
        )
        results["img_shape"] = self.size[::-1]
        results["homography_matrix"] = warp @ results.get("homography_matrix", np.eye(3, dtype="f"))
        if "gt_bboxes" in results:
            self._move_boxes(results, warp)
        return results

    def _draw(self, image_size: tuple[int, int]) -> np.ndarray:
        zoom = np.exp(np.random.uniform(*np.log(self.zoom)))
        shift = np.random.uniform(size=2) * (self.size - zoom * np.array(image_size))
        warp = np.array([[zoom, 0, shift[0]], [0, zoom, shift[1]], [0, 0, 1]], np.float32)
        if np.random.uniform() < 0.5:
            warp[0] = -zoom, 0, self.size[0] - shift[0]
        return warp

    def _move_boxes(self, results: dict, warp: np.ndarray) -> None:
        corners = results["gt_bboxes"].numpy().reshape(-1, 2, 2) * np.diag(warp)[:2] + warp[:2, 2]
        corners = np.sort(corners, axis=1)
        area = np.diff(corners, axis=1).prod(axis=(1, 2))
        inside = np.diff(corners.clip(0, self.size), axis=1).prod(axis=(1, 2))
        kept = inside > 0
        results["gt_bboxes"] = HorizontalBoxes(corners[kept].reshape(-1, 4), dtype=torch.float32)
        results["gt_ignore_flags"] = results["gt_ignore_flags"] | (inside < self.min_inside * area)
        for key in ("gt_bboxes_labels", "gt_ignore_flags", "gt_instances_ids"):
            if key in results:
                results[key] = results[key][kept]


@TRANSFORMS.register_module()
class FitToCanvas(BaseTransform):
    """Resizes an image to fit (width, height) `size`, and pads it to exactly that.

    MMDetection's `Resize` lets a portrait image stand taller than `size`, which would change the
    shape of the whole batch. Boxes stay unclipped.
    """

    def __init__(self, size: tuple[int, int]) -> None:
        self.size = size

    @autocast_box_type()
    def transform(self, results: dict) -> dict:
        height, width = results["img"].shape[:2]
        factor = min(self.size[0] / width, self.size[1] / height)
        fitted = max(round(width * factor), 1), max(round(height * factor), 1)
        below, right = self.size[1] - fitted[1], self.size[0] - fitted[0]
        results["img"] = cv2.copyMakeBorder(
            resize(results["img"], fitted),
            *(0, below, 0, right),
            cv2.BORDER_CONSTANT,
            value=(PAD_VALUE,) * 3,
        )
        results["img_shape"] = self.size[1], self.size[0]
        results["gt_bboxes"].rescale_((fitted[0] / width, fitted[1] / height))
        return results


@TRANSFORMS.register_module()
class PackVideoFrame(BaseTransform):
    """Packs one frame as the one-frame video that MMDetection's tracking models take."""

    def transform(self, results: dict) -> dict:
        video = TrackDataSample()
        meta = {key: results[key] for key in _FRAME_KEYS if key in results}
        video.video_data_samples = [DetDataSample(metainfo=meta)]
        image = torch.from_numpy(np.ascontiguousarray(results["img"]))
        return dict(inputs=image.permute(2, 0, 1)[None], data_samples=video)
