"""NAME.clips/visits.json: the clips of one source, for the page and for programs."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from steadytrack.system.files import replacing

FORMAT_VERSION = 1
FOLDER_SUFFIX, FILE_NAME = ".clips", "visits.json"


@dataclass(frozen=True)
class Clip:
    """`NUMBER.mp4` and its picture, `NUMBER.jpg`. Times are in seconds from the source's start.

    Attributes:
        start, end: those of the video.
        first_seen, last_seen: when the visit in it begins and ends.
        ids: who is in it, by class.
    """

    number: int
    start: float
    end: float
    first_seen: float
    last_seen: float
    ids: dict[str, list[int]]


@dataclass
class Footage:
    """What was watched, from `start` to `end` seconds.

    Attributes:
        start_time: the clock at second 0 in ISO 8601, or nothing.
    """

    start_time: str
    start: float
    end: float
    clips: list[Clip] = field(default_factory=list)


def write_footage(folder: Path, footage: Footage) -> None:
    with replacing(folder / FILE_NAME) as scratch:
        scratch.write_text(json.dumps({"version": FORMAT_VERSION, **asdict(footage)}))


def read_footage(folder: Path) -> Footage | None:
    """None if the folder has no such file of this version."""
    try:
        record = json.loads((folder / FILE_NAME).read_bytes())
        clips = [Clip(**clip) for clip in record["clips"]]
        footage = Footage(record["start_time"], record["start"], record["end"], clips)
        return footage if record["version"] == FORMAT_VERSION else None
    except (OSError, ValueError, KeyError, TypeError):
        return None
