"""Finding and reading checkpoint files."""

import re
import shutil
from pathlib import Path

from mmengine.fileio import get_local_path
from mmengine.runner import checkpoint as zoos
from torch import Tensor

from steadytrack.errors import InputError
from steadytrack.mm.compat.checkpoint_types import load_listed_types
from steadytrack.mm.engine.megvii import from_megvii, has_megvii_names
from steadytrack.runtimes.download import discard_download
from steadytrack.runtimes.zoo import WEB, locate_checkpoint
from steadytrack.system.files import cache_entry, replacing

_NAMED_URLS = {
    "torchvision": zoos.get_torchvision_models,
    "modelzoo": zoos.get_torchvision_models,
    "open-mmlab": zoos.get_external_models,
    "openmmlab": zoos.get_external_models,
    "mmcls": zoos.get_mmcls_models,
}


def read_checkpoint(location: str | Path) -> dict:
    """A dict with `state_dict` and `meta`, under MMDetection's names. No code in the file can run.

    `location` is a path, a zoo name such as `yolox-nano`, or any address that MMEngine takes.
    """
    path = local_checkpoint(location)
    try:
        content = load_listed_types(path)
    except Exception as error:
        if blocked := re.search(r"GLOBAL ([\w.]+)", str(error)):
            raise InputError(
                f"{path}: refused, since it pickles {blocked[1]}, which is not plain data"
            ) from None
        discard_download(path)
        raise InputError(f"{path}: truncated, or not a PyTorch checkpoint") from None
    if isinstance(content, dict) and "state_dict" not in content:
        is_wrapped = isinstance(content.get("model"), dict)
        content = {"state_dict": content["model"] if is_wrapped else content}
    weights = content["state_dict"] if isinstance(content, dict) else None
    if not isinstance(weights, dict) or not any(isinstance(v, Tensor) for v in weights.values()):
        raise InputError(f"{path}: there are no MMDetection weights in this file")
    weights = {
        str(name).removeprefix("module."): value
        for name, value in weights.items()
        if isinstance(value, Tensor)
    }
    if has_megvii_names(weights):
        return from_megvii(weights)
    meta = content["meta"] if isinstance(content.get("meta"), dict) else {}
    meta.pop("config", None)  # MMEngine executes this text when it resumes.
    return content | dict(state_dict=weights, meta=meta)


def local_checkpoint(location: str | Path) -> Path:
    """As `locate_checkpoint`, with MMEngine's schemes too: `open-mmlab://`, `s3://` and so on."""
    scheme, is_address, name = str(location).partition("://")
    if not is_address or str(location).startswith(WEB):
        return locate_checkpoint(location)
    if scheme in _NAMED_URLS:
        url = _NAMED_URLS[scheme]().get(name)
        if url is None:
            raise InputError(f"{location}: MMEngine knows no weights of that name")
        return locate_checkpoint(url)
    # What is in a store may change under one name, so it is copied each time.
    path = cache_entry("weights", location) / Path(name).name
    try:
        with get_local_path(str(location)) as copy, replacing(path) as scratch:
            shutil.copyfile(copy, scratch)
    except (ImportError, OSError, KeyError, ValueError, AssertionError) as error:
        raise InputError(f"cannot read {location} ({error!r})") from None
    return path


def latest_checkpoint(work_dir: str | Path) -> Path | None:
    """The last checkpoint that training wrote in full, if any."""
    pointer = Path(work_dir, "last_checkpoint")
    named = Path(pointer.read_text().strip()) if pointer.is_file() else None
    if named and named.is_file():
        return named
    # The pointer is lost if a run is killed while writing it, and stale once the folder has moved.
    saved = [*Path(work_dir).glob("epoch_*.pth"), *Path(work_dir).glob("iter_*.pth")]
    return max(saved, key=lambda path: path.stat().st_mtime_ns, default=None)
