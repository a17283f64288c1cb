"""What a run saw, so that "nobody came" and "the detector is blind" look different."""

from collections.abc import Iterable, Iterator

import numpy as np

from steadytrack.inference.video_tracker import TrackedFrame

_SCORE_EDGES = (0.1, 0.3, 0.5, 0.7, 1.0)
_DARK, _NEARLY_BLACK = 60, 15


class Tally:
    """Running totals over one source."""

    def __init__(self, name: str) -> None:
        self.name, self.frames = name, 0
        self.ids: set[int] = set()
        self._brightness_sum = 0.0
        self._score_counts = np.zeros(len(_SCORE_EDGES) - 1, np.int64)
        self._best_score = 0.0

    def watching_detections(self, results: Iterable[TrackedFrame]) -> Iterator[TrackedFrame]:
        for result in results:
            scores = result.detections.scores
            self.frames += 1
            self._brightness_sum += float(result.frame.image[::16, ::16].mean())
            self._score_counts += np.histogram(scores, _SCORE_EDGES)[0]
            self._best_score = scores.max(initial=self._best_score)
            yield result

    def watching_tracks(self, results: Iterable[TrackedFrame]) -> Iterator[TrackedFrame]:
        for result in results:
            self.ids.update(result.tracks.ids.tolist())
            yield result

    def summary(self) -> str:
        frames = max(self.frames, 1)
        brightness = self._brightness_sum / frames
        light = "nearly black" if brightness < _NEARLY_BLACK else "dark"
        light = light if brightness < _DARK else "well lit"
        bands = zip(_SCORE_EDGES, _SCORE_EDGES[1:], self._score_counts / frames, strict=False)
        spread = ", ".join(f"{count:.1f} at {low}–{high}" for low, high, count in bands)
        lines = [
            f"{self.name}: {len(self.ids)} tracked in {self.frames} frames",
            f"  Light: {light}, a mean of {brightness:.1f} out of 255",
            f"  Detections a frame, by score: {spread}; the best was {self._best_score:.2f}",
        ]
        return "\n".join(lines)
