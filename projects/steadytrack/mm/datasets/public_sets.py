"""What is known of the public data sets: where to get them, and where they overlap."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, TypeVar

from mmengine.logging import print_log

from steadytrack.errors import InputError

_JDE_ZOO = "https://github.com/Zhongdao/Towards-Realtime-MOT/blob/master/DATASET_ZOO.md"
DOWNLOAD_PAGES = {
    "MOT15": "https://motchallenge.net/data/MOT15/",
    "MOT17": "https://motchallenge.net/data/MOT17/",
    "CrowdHuman": "https://www.crowdhuman.org/download.html",
    "DanceTrack": "https://github.com/DanceTrack/DanceTrack",
    "CityPersons": _JDE_ZOO,
    "ETHZ": _JDE_ZOO,
}

# MOT17 labelled these videos of MOT15 anew. Their second halves are what trackers are scored on.
MOT17_SCENES_IN_MOT15 = {
    "Venice-1": "MOT17-01",
    "Venice-2": "MOT17-02",
    "ETH-Pedcross2": "MOT17-05",
    "ETH-Linthescher": "MOT17-06",
    "ADL-Rundle-1": "MOT17-07",
    "ADL-Rundle-3": "MOT17-08",
    "ADL-Rundle-6": "MOT17-09",
    "ADL-Rundle-8": "MOT17-10",
}
_MOT17_DETECTORS = "DPM", "FRCNN", "SDP"


class _HasName(Protocol):
    @property
    def name(self) -> str: ...


Named = TypeVar("Named", bound=_HasName)


def without_mot17_scenes(found: Sequence[Named], root: str | Path) -> list[Named]:
    """What was `found` under `root`, less MOT15's copies of MOT17 scenes.

    One that stands alone is kept, since it was asked for.
    """
    if len(found) == 1:
        return list(found)
    if left_out := [one.name for one in found if one.name in MOT17_SCENES_IN_MOT15]:
        print_log(f"{root}: leaving out {', '.join(left_out)}, which MOT17 holds too", "current")
    return [one for one in found if one.name not in left_out]


def submission_names(sequence_name: str) -> list[str]:
    """The names to file a sequence's tracks under. MOT17's server wants each scene three times."""
    scene = re.fullmatch(r"(MOT17-\d\d)(-DPM|-FRCNN|-SDP)?", sequence_name)
    return [f"{scene[1]}-{name}" for name in _MOT17_DETECTORS] if scene else [sequence_name]


def data_roots(data_root: str | Sequence[str]) -> list[Path]:
    """The existing paths that a dataset's `data_root` names. A last part may hold a `*`."""
    roots = []
    for path in map(Path, [data_root] if isinstance(data_root, str | Path) else data_root):
        matches = sorted(path.parent.glob(path.name)) if "*" in path.name else []
        roots += [match for match in matches if match.is_dir()] or [require_data(path)]
    return roots


def require_data(path: Path) -> Path:
    """Return `path` if it exists. If not, say where to get it or how to make it."""
    if not path.exists():
        raise InputError(f"{path}: no such folder or file{_how_to_get(path)}")
    return path


def _how_to_get(path: Path) -> str:
    if path.parts[-2:] == ("night", "unlabelled"):
        return "; put your own night videos or frame folders there"
    for folder in (path, path.parent):
        if folder.name not in DOWNLOAD_PAGES:
            continue
        if folder.parent.name != "night":
            page = DOWNLOAD_PAGES[folder.name]
            return f"; download {folder.name} from {page} and unpack it as {folder}"
        daylight = folder.parents[1] / folder.name
        command = shlex.join(["steadytrack", "darken", f"{daylight}/train", f"{folder}/train"])
        return f"; it is {folder.name} darkened, made by: {command}"
    return ""
