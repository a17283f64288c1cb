"""Finding and reading checkpoint files."""

import re
from pathlib import Path

from torch import Tensor

from steadytrack.errors import InputError
from steadytrack.mm.compat.checkpoint_types import load_listed_types
from steadytrack.runtimes.download import fetch


def read_checkpoint(location: str | Path) -> dict:
    """A file or URL as a dict with `state_dict` and `meta`. No code in it can run."""
    is_url = str(location).startswith(("http://", "https://"))
    path = fetch(str(location)) if is_url else Path(location)
    if not path.is_file():
        raise InputError(f"{path}: no such checkpoint")
    try:
        content = load_listed_types(path)
    except Exception as error:
        if blocked := re.search(r"GLOBAL ([\w.]+)", str(error)):
            raise InputError(
                f"{path}: refused, since it pickles {blocked[1]}, which is not plain data"
            ) from None
        raise InputError(f"{path}: truncated, or not a PyTorch checkpoint") from None
    if isinstance(content, dict) and "state_dict" not in content:
        content = {"state_dict": content}
    weights = content["state_dict"] if isinstance(content, dict) else None
    if not isinstance(weights, dict) or not any(isinstance(v, Tensor) for v in weights.values()):
        raise InputError(f"{path}: there are no MMDetection weights in this file")
    content["state_dict"] = {name.removeprefix("module."): v for name, v in weights.items()}
    # MMEngine executes this text when it resumes.
    content.setdefault("meta", {}).pop("config", None)
    return content


def latest_checkpoint(work_dir: str | Path) -> Path | None:
    """The last checkpoint that training wrote in full, if any."""
    pointer = Path(work_dir, "last_checkpoint")
    named = Path(pointer.read_text().strip()) if pointer.is_file() else None
    if named and named.is_file():
        return named
    # The pointer is lost if a run is killed while writing it, and stale once the folder has moved.
    saved = [*Path(work_dir).glob("epoch_*.pth"), *Path(work_dir).glob("iter_*.pth")]
    return max(saved, key=lambda path: path.stat().st_mtime_ns, default=None)
