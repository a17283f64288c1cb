"""Which parts of the footage are learnt from."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from steadytrack.lowlight.front_end import FrontEnd, Overrides
from steadytrack.media.frames import ReadOnwards, Source
from steadytrack.structures.frames import Frame

# Neighbouring frames teach much the same, but tracking needs about this many each second.
_FRAMES_PER_SECOND = 12
_SECONDS = 12.0
_GOLDEN_RATIO = (5**0.5 - 1) / 2


class Stretch(NamedTuple):
    """From `start` to before `end`, in seconds."""

    source: Source
    start: float
    end: float

    @property
    def frame_step(self) -> int:
        """How many of the source's frames there are to each view."""
        return max(round(self.source.frame_rate / _FRAMES_PER_SECOND), 1)

    def views(self, size: tuple[int, int]) -> Iterator[Frame]:
        """Some of its frames, as the front end shows them with the help of later ones."""
        frames = self.source.frames(size, self.start, self.end)
        seen = FrontEnd(Overrides(hindsight=True)).enhance_all(frames)
        return (view.frame for _, view in itertools.islice(seen, 0, None, self.frame_step))


def spread_stretches(sources: Sequence[Source]) -> list[Stretch]:
    """All the footage, in an order such that any first few are spread over sources and time."""
    rounds = itertools.zip_longest(*map(_stretches, sources))
    return [stretch for one_each in rounds for stretch in one_each if stretch]


def _stretches(source: Source) -> list[Stretch]:
    duration = (source.length or 0) / source.frame_rate or source.stated_duration
    count = max(round(duration / _SECONDS), 1)
    edges = [*(duration * index / count for index in range(count)), math.inf]
    order = list(range(count))
    if source.can_seek:
        order.sort(key=lambda index: (index + 1) * _GOLDEN_RATIO % 1)
    else:
        source = ReadOnwards(source)
    return [Stretch(source, edges[index], edges[index + 1]) for index in order]
