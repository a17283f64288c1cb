"""NAME.people/: the clearest view of each id in the people table."""

import numpy as np

from steadytrack.media.drawing import brightened
from steadytrack.media.images import fitted_size, resize, write_image
from steadytrack.outputs.presence import Presence
from steadytrack.outputs.writer import Reads, Run, Writer
from steadytrack.pipeline.results import TrackedFrame

_SUFFIX = ".people"
_LONGEST_SIDE = 160  # pixels
_MARGIN = 0.08  # of the box, on each side
_CLEARLY_BETTER = 1.3  # Only such a view is worth writing again.


def thumbnail_name(run: Run, identity: int) -> str:
    """Its path from the folder of the run's other files."""
    return f"{run.stem.name}{_SUFFIX}/{identity}.jpg"


class Thumbnails(Writer):
    suffixes = (_SUFFIX,)
    reads = Reads.PICTURES

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._presence = Presence()
        self._clearness: dict[int, float] = {}

    def write(self, result: TrackedFrame) -> None:
        self._presence.update(result)
        identities = result.tracks.ids.tolist()
        if not result.is_detected and all(identity in self._clearness for identity in identities):
            return
        for row, clearness in enumerate(_clearness(result).tolist()):
            if clearness > _CLEARLY_BETTER * self._clearness.get(identities[row], -1.0):
                self._clearness[identities[row]] = clearness
                path = self.run.stem.parent / thumbnail_name(self.run, identities[row])
                write_image(path, self._cut(result, row))

    def close(self) -> None:
        for identity in self._clearness.keys() - self._presence.counted().keys():
            (self.run.stem.parent / thumbnail_name(self.run, identity)).unlink(missing_ok=True)

    def _cut(self, result: TrackedFrame, row: int) -> np.ndarray:
        frame = result.picture(self.run.picture_size)
        corners = result.tracks.boxes[row].reshape(2, 2) * frame.scale
        margin, limits = _MARGIN * (corners[1] - corners[0]), np.array(frame.image.shape[1::-1])
        start = np.clip(corners[0] - margin, 0, limits - 1).astype(int)
        stop = np.clip(corners[1] + margin, start + 1, limits).astype(int)
        crop = frame.image[start[1] : stop[1], start[0] : stop[0]]
        size = fitted_size((crop.shape[1], crop.shape[0]), (_LONGEST_SIDE, _LONGEST_SIDE))
        return brightened(resize(crop, size))


def _clearness(result: TrackedFrame) -> np.ndarray:
    """(M,), high for a track that is large, sure, whole and not behind another."""
    tracks = result.tracks
    starts, stops = tracks.boxes[:, :2], tracks.boxes[:, 2:]
    areas = np.maximum((stops - starts).prod(axis=1), 1e-9)
    inside = (stops.clip(0, result.source_size) - starts.clip(0, result.source_size)).prod(axis=1)
    shared = np.minimum(stops[:, None], stops) - np.maximum(starts[:, None], starts)
    is_in_front = stops[None, :, 1] > stops[:, None, 1]  # Nearer feet are lower in the picture.
    covered = (shared.clip(0).prod(axis=2) * is_in_front).max(axis=1, initial=0)
    visible = np.maximum(inside - covered, 0) / areas
    # Many detectors clip their boxes, so one near the edge may be of half a person.
    room = np.minimum(starts, result.source_size - stops) / np.maximum(stops - starts, 1e-9)
    wholeness = np.clip(0.5 + room[:, 0], 0.5, 1.0)
    is_observed = tracks.detection_index >= 0
    return areas * tracks.scores * visible**2 * wholeness * np.where(is_observed, 1.0, 0.1)
