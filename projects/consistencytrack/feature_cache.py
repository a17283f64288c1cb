"""A frozen detector's output for each training frame, computed once and kept on disk."""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn

from consistencytrack.structures import Frame
from steadytrack.media.images import read_resized, resize
from steadytrack.system.files import cache_entry, file_identity, replacing

FORMAT_VERSION = 1


class FeatureCache:
    """Holds a `Frame` in half precision for each detector, image, size and flip.

    A file's name is a digest of all four, so runs and ranks share the folder (`features` in
    `STEADYTRACK_CACHE`) and never read stale features. YOLOX-nano takes 2.5 MB a frame.

    Args:
        settings: plain data, for all besides the weights that decides the detector's output.
    """

    def __init__(self, detector: nn.Module, settings: object) -> None:
        digest = hashlib.sha256(ascii(settings).encode())
        for tensor in detector.state_dict().values():
            digest.update(tensor.cpu().numpy().tobytes())
        self.weights = digest.hexdigest()

    def load(
        self, path: str, size: tuple[int, int], flip: bool, extract: Callable[[Tensor], Frame]
    ) -> Frame:
        """The image at `path`, resized to `size` (width, height) and perhaps mirrored.

        `extract` turns a BGR image (3, H, W) into its `Frame`, and is only called on a miss.
        """
        made_from = FORMAT_VERSION, self.weights, file_identity(Path(path)), size, flip
        file = cache_entry("features", *made_from).with_suffix(".pt")
        if not file.exists():
            pixels = torch.from_numpy(resize(read_resized(path, size)[0], size)).permute(2, 0, 1)
            # What is kept must not depend on the precision of the run that came first.
            with torch.autocast("cpu", enabled=False):
                frame = extract(pixels.flip(2) if flip else pixels)
            maps = tuple(level.half() for level in frame.maps)
            with replacing(file) as scratch:
                torch.save(tuple(frame._replace(maps=maps, detail=frame.detail.half())), scratch)
        return _mapped(file)


@functools.lru_cache(maxsize=8192)
def _mapped(file: Path) -> Frame:
    """The file mapped into memory, so that only the rows that are pooled are ever read."""
    return Frame(*torch.load(str(file), map_location="cpu", weights_only=True, mmap=True))
