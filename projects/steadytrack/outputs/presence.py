"""Who was there, and when."""

from collections import Counter
from dataclasses import dataclass, field

from steadytrack.pipeline.results import TrackedFrame

_SHORTEST_VISIT = 0.25  # seconds; a track that is shown for less is a flicker


@dataclass
class Visit:
    """One id's time in view, in seconds from the start of the source."""

    first_seen: float
    last_seen: float
    frames: int = 0
    labels: Counter[int] = field(default_factory=Counter)

    @property
    def label(self) -> int:
        return self.labels.most_common(1)[0][0]


class Presence:
    """The visits so far, by id."""

    def __init__(self) -> None:
        self.visits: dict[int, Visit] = {}
        self.first_time: float | None = None
        self.last_time = 0.0

    def update(self, result: TrackedFrame) -> None:
        now = self.last_time = result.timestamp
        if self.first_time is None:
            self.first_time = now
        tracks = result.tracks
        for identity, label in zip(tracks.ids.tolist(), tracks.labels.tolist(), strict=True):
            if identity not in self.visits:
                self.visits[identity] = Visit(now, now)
            visit = self.visits[identity]
            visit.last_seen = now
            visit.frames += 1
            visit.labels[label] += 1

    def counted(self) -> dict[int, Visit]:
        """The visits that are no flickers. One that the footage cuts short cannot be called one."""
        return {
            identity: visit
            for identity, visit in sorted(self.visits.items())
            if visit.last_seen - visit.first_seen >= _SHORTEST_VISIT
            or visit.first_seen == self.first_time
            or visit.last_seen == self.last_time
        }
