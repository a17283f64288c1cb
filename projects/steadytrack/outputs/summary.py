"""What became of each source."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class SourceSummary:
    """One source's run, or one hour of a live one, as plain data.

    Attributes:
        stem: the path of its files within the output folder, less their suffixes.
        first_seconds, last_seconds: the timestamps of its first and last frames.
        start_time: the clock at timestamp 0 in ISO 8601, or nothing.
        text: what to tell the user.
        error: why it ended early, or nothing.
    """

    source_name: str
    stem: str
    frames: int = 0
    tracked: int = 0
    first_seconds: float = 0.0
    last_seconds: float = 0.0
    start_time: str = ""
    text: str = ""
    error: str = ""


def totals(summaries: Sequence[SourceSummary]) -> str:
    whole = sum(not summary.error for summary in summaries)
    tracked = sum(summary.tracked for summary in summaries)
    frames = sum(summary.frames for summary in summaries)
    return (
        f"In all: {tracked} tracked in {frames} frames; {whole} of {len(summaries)} without fault"
    )
