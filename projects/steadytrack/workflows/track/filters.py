"""Changes to tracked frames on their way to the writers."""

from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np

from steadytrack.pipeline.results import TrackedFrame

_WEAKEST_HIDDEN = 0.05
_STAYS_HIDDEN = 0.3  # seconds, so that a frame in which someone is missed does not show them


def without_masked(results: Iterable[TrackedFrame], mask: np.ndarray) -> Iterator[TrackedFrame]:
    """Drop tracks whose centre is on a true pixel of an (H, W) mask stretched over the frame."""
    mask_size = np.array(mask.shape[::-1])
    for result in results:
        centres = (result.tracks.boxes[:, :2] + result.tracks.boxes[:, 2:]) / 2
        on_mask = centres / result.source_size * mask_size
        columns, rows = np.clip(on_mask, 0, mask_size - 1).astype(int).T
        result.tracks = result.tracks.select(~mask[rows, columns])
        yield result


def with_people_hidden(results: Iterable[TrackedFrame]) -> Iterator[TrackedFrame]:
    """Have pictures blurred wherever there is, or has just been, a track or even a weak box."""
    recent: deque[tuple[float, np.ndarray]] = deque()
    for result in results:
        found = result.detections.boxes[result.detections.scores >= _WEAKEST_HIDDEN]
        recent.append((result.timestamp, np.vstack([found, result.tracks.boxes])))
        while result.timestamp - recent[0][0] > _STAYS_HIDDEN:
            recent.popleft()
        result.hidden = np.vstack([boxes for _, boxes in recent])
        yield result
