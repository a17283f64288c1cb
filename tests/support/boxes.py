"""A detector with no network, for tests of everything around one."""

import cv2
import numpy as np

from steadytrack.media.video_writer import VideoWriter


class BlockFinder:
    """Boxes whatever differs from the ground by `contrast`, and counts its calls."""

    def __init__(self, contrast=40):
        self.contrast, self.calls = contrast, 0

    def __call__(self, image):
        self.calls += 1
        smooth = cv2.blur(image, (3, 3)).astype(int)
        differs = np.abs(smooth - np.median(smooth[::8, ::8])).max(axis=2) > self.contrast
        stats = cv2.connectedComponentsWithStats(differs.astype(np.uint8))[2][1:]
        stats = stats[stats[:, 4] > 30].astype(float)
        boxes = np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]])
        return boxes, np.full(len(boxes), 0.9), np.zeros(len(boxes), int)


def write_scene(
    path, places, size=(320, 180), rate=30, ground=90, figure=220, noise=0, box=(20, 40)
):
    """A frame for each of `places`: the left and top of one figure, or None for nobody."""
    rng = np.random.default_rng(0)
    path.parent.mkdir(parents=True, exist_ok=True)
    with VideoWriter(path, rate) as writer:
        for index, place in enumerate(places):
            image = np.full(size[::-1], ground, np.float32)
            if place:
                left, top = map(round, place)
                image[top : top + box[1], left : left + box[0]] = figure
            image += noise * rng.standard_normal(image.shape, np.float32)
            grey = image.clip(0, 255).astype(np.uint8)
            writer.write(cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR), index / rate)
    return path
