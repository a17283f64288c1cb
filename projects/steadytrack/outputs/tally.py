"""What a run saw, so that "nobody came" and "the detector is blind" look different."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from steadytrack.errors import InputError
from steadytrack.lowlight.front_end import View
from steadytrack.lowlight.front_end.treatment import DAYLIGHT_LEVEL, NEARLY_BLACK_LEVELS, NOISY
from steadytrack.outputs.presence import Presence
from steadytrack.outputs.summary import SourceSummary
from steadytrack.pipeline.results import TrackedFrame

_SCORE_EDGES = (0.1, 0.3, 0.5, 0.7, 1.0)
_SURE_SCORE = 0.6
_STEPS = {
    "white_balance": "white balance",
    "temporal": "averaging over time",
    "smoothing": "smoothing",
}


class Tally:
    """Running totals over one source. Light and scores are those of the frames detected on."""

    def __init__(self, name: str) -> None:
        self.name, self.frames, self._detected, self._best_score = name, 0, 0, 0.0
        self._presence, self._error = Presence(), ""
        self._sums: dict[str, float] = dict.fromkeys(("level", "noise", "gain"), 0.0)
        self._counts: Counter[str] = Counter()
        self._shrunk_to: Counter[tuple[int, ...]] = Counter()
        self._score_counts = np.zeros(len(_SCORE_EDGES) - 1, np.int64)

    def watching_detections(self, results: Iterable[TrackedFrame]) -> Iterator[TrackedFrame]:
        """Ends quietly where the footage does, and keeps the cause for the summary."""
        try:
            for result in results:
                self.frames += 1
                if result.is_detected and result.view:
                    self._watch(result.view, result.detections.scores)
                yield result
        except InputError as error:
            self._error = str(error)

    def watching_tracks(self, results: Iterable[TrackedFrame]) -> Iterator[TrackedFrame]:
        for result in results:
            self._presence.update(result)
            yield result

    def summary(self, stem: str, start_time: str, notes: Iterable[str]) -> SourceSummary:
        presence = self._presence
        tracked = len(presence.counted())
        headline = f"{self.name}: {tracked} tracked in {self.frames} frames"
        if flickers := len(presence.visits) - tracked:
            headline += f", and {flickers} seen too briefly to count"
        text = "\n  ".join(filter(None, [headline, *self._details(), *notes]))
        seconds = presence.first_time or 0.0, presence.last_time
        return SourceSummary(
            self.name, stem, self.frames, tracked, *seconds, start_time, text, self._error
        )

    def _details(self) -> Iterator[str]:
        if not self._detected:
            return
        counts = self._score_counts / self._detected
        bands = zip(_SCORE_EDGES, _SCORE_EDGES[1:], counts, strict=False)
        spread = ", ".join(f"{count:.1f} at {low}–{high}" for low, high, count in bands)
        yield f"Light: {self._light()}, at a level of {self._mean('level'):.0f} out of 255"
        yield f"Applied: {', '.join(self._applied()) or 'nothing'}"
        if self._detected < self.frames:
            yield f"The detector ran on {self._detected} frames; --every 1 runs it on all"
        yield f"Detections a frame, by score: {spread}; the best was {self._best_score:.2f}"
        yield from self._advice()

    def _watch(self, view: View, scores: np.ndarray) -> None:
        self._detected += 1
        self._score_counts += np.histogram(scores, _SCORE_EDGES)[0]
        self._best_score = scores.max(initial=self._best_score)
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
        return self._sums[name] / self._detected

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
                share = (
                    "" if count == self._detected else f" ({count / self._detected:.0%} of frames)"
                )
                yield words + share

    def _advice(self) -> Iterator[str]:
        if self._presence.visits and self._best_score >= _SURE_SCORE:
            return
        if self._counts["featureless"] > self._detected / 2:
            yield (
                "The detector was blind: the picture is blank or only noise, with no scene in it. "
                "No setting can mend that; the camera needs more light or a longer exposure."
            )
        elif self._presence.visits or self._light() not in ("well lit", "dark"):
            yield (
                "The detector was never sure, and may be missing people. Try --preview to compare "
                "settings, a larger --model, or `steadytrack adapt` on this footage."
            )
        else:
            yield (
                "The picture was clear enough, so probably nobody came. If people are very small "
                "in it, try a larger --size."
            )
