"""Pairs of frames from still pictures: VOC's people stand in for the paper's CrowdHuman."""

from pathlib import Path

import cv2
import numpy as np

from steadytrack.formats.labelled.reading import read_labelled
from steadytrack.media.images import read_image, write_image

PICTURES = 300
MOST_ZOOM = MOST_SHIFT = 0.02  # as shares of the picture


def write_clips(labels: Path, folder: Path) -> None:
    """The most crowded pictures, each as a MOTChallenge sequence of itself and a warped copy."""
    pictures = sorted(read_labelled(labels).pictures, key=lambda picture: -len(picture.boxes))
    random = np.random.default_rng(0)
    for picture in pictures[:PICTURES]:
        clip, image = folder / picture.path.stem, read_image(picture.path)
        (clip / "gt").mkdir(parents=True)
        (clip / "img1").mkdir()
        size = image.shape[1::-1]
        moved = (
            1 + random.uniform(-MOST_ZOOM, MOST_ZOOM),
            random.uniform(-MOST_SHIFT, MOST_SHIFT, 2),
        )
        rows = []
        for frame, (zoom, shift) in enumerate([(1.0, np.zeros(2)), moved], 1):
            warp = np.column_stack([zoom * np.eye(2), shift * size])
            write_image(clip / "img1" / f"{frame:06}.jpg", cv2.warpAffine(image, warp, size))
            for identity, box in enumerate(picture.boxes, 1):
                near, far = zoom * np.reshape(box.corners, (2, 2)) + shift * size
                rows.append([frame, identity, *near, *far - near, not box.ignored, 1, 1])
        np.savetxt(clip / "gt" / "gt.txt", rows, fmt="%g", delimiter=",")
