"""What a run saw, so that "nobody came" and "the detector is blind" look different."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from steadytrack.lowlight.front_end import View
from steadytrack.lowlight.front_end.treatment import DAYLIGHT_LEVEL, NEARLY_BLACK_LEVELS, NOISY
from steadytrack.pipeline.video_tracker import TrackedFrame

_SCORE_EDGES = (0.1, 0.3, 0.5, 0.7, 1.0)
_SURE_SCORE = 0.6
_STEPS = {
    "white_balance": "white balance",
    "temporal": "averaging over time",
    "smoothing": "smoothing",
}


class Tally:
    """Running totals over one source."""

    def __init__(self, name: str) -> None:
        self.name, self.frames, self._best_score = name, 0, 0.0
        self.ids: set[int] = set()
        self._sums: dict[str, float] = dict.fromkeys(("level", "noise", "gain"), 0.0)
        self._counts: Counter[str] = Counter()
        self._shrunk_to: Counter[tuple[int, ...]] = Counter()
        self._score_counts = np.zeros(len(_SCORE_EDGES) - 1, np.int64)

    def watching_detections(self, results: Iterable[TrackedFrame]) -> Iterator[TrackedFrame]:
        for result in results:
            scores = result.detections.scores
            self.frames += 1
            self._score_counts += np.histogram(scores, _SCORE_EDGES)[0]
            self._best_score = scores.max(initial=self._best_score)
            if result.view:
                self._watch(result.view)
            yield result

    def watching_tracks(self, results: Iterable[TrackedFrame]) -> Iterator[TrackedFrame]:
        for result in results:
            self.ids.update(result.tracks.ids.tolist())
            yield result

    def summary(self) -> str:
        counts = self._score_counts / max(self.frames, 1)
        bands = zip(_SCORE_EDGES, _SCORE_EDGES[1:], counts, strict=False)
        spread = ", ".join(f"{count:.1f} at {low}–{high}" for low, high, count in bands)
        lines = [
            f"{self.name}: {len(self.ids)} tracked in {self.frames} frames",
            f"Light: {self._light()}, at a level of {self._mean('level'):.0f} out of 255",
            f"Applied: {', '.join(self._applied()) or 'nothing'}",
            f"Detections a frame, by score: {spread}; the best was {self._best_score:.2f}",
            *self._advice(),
        ]
        return "\n  ".join(lines)

    def _watch(self, view: View) -> None:
        treatment = view.treatment
        self._sums["level"] += view.level
        self._sums["noise"] += view.quality.noise
        self._sums["gain"] += treatment.gain
        self._counts.update(step for step in _STEPS if getattr(treatment, step))
        self._counts["gain"] += treatment.gain > 1
        self._counts["featureless"] += view.quality.is_featureless
        if treatment.scale < 1:
            self._shrunk_to[view.frame.image.shape[1::-1]] += 1

    def _mean(self, name: str) -> float:
        return self._sums[name] / max(self.frames, 1)

    def _light(self) -> str:
        if self._mean("level") >= DAYLIGHT_LEVEL:
            return "well lit"
        light = "nearly black" if self._mean("level") < NEARLY_BLACK_LEVELS[0] else "dark"
        return f"{light} and noisy" if self._mean("noise") > NOISY[0] else light

    def _applied(self) -> Iterator[str]:
        uses = [(f"a mean gain of {self._mean('gain'):.1f}", self._counts["gain"])]
        uses += [(words, self._counts[step]) for step, words in _STEPS.items()]
        uses += [(f"an input of {w}x{h}", count) for (w, h), count in self._shrunk_to.most_common()]
        for words, count in uses:
            if count:
                share = "" if count == self.frames else f" ({count / self.frames:.0%} of frames)"
                yield words + share

    def _advice(self) -> Iterator[str]:
        if not self.frames or (self.ids and self._best_score >= _SURE_SCORE):
            return
        if self._counts["featureless"] > self.frames / 2:
            yield (
                "The detector was blind: the picture is blank or only noise, with no scene in it. "
                "No setting can mend that; the camera needs more light or a longer exposure."
            )
        elif self.ids or self._light() not in ("well lit", "dark"):
            yield (
                "The detector was never sure, and may be missing people. Try --preview to compare "
                "settings, a larger --model, or `steadytrack adapt` on this footage."
            )
        else:
            yield (
                "The picture was clear enough, so probably nobody came. If people are very small "
                "in it, try a larger --size."
            )
