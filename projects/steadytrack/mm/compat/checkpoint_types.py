"""MMEngine's checkpoints hold a few types that torch's weights-only loader does not know.

Importing this module allows them, for MMEngine's own loading too. Nothing else is ever unpickled.
"""

import pickle
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from zipfile import ZipFile, is_zipfile

import numpy as np
import torch
from mmengine.logging import HistoryBuffer
from torch import _weights_only_unpickler


def _statistic(owner: Any, name: str) -> Callable:
    """Stands in for `getattr`, through which a `HistoryBuffer` pickles its methods."""
    if owner is not HistoryBuffer or name not in ("min", "max", "mean", "current"):
        raise pickle.UnpicklingError(f"Unsupported global: GLOBAL getattr({name!r})")
    return getattr(owner, name)


_ALLOWED: dict[str, Any] = {
    "builtins.getattr": _statistic,
    "mmengine.logging.history_buffer.HistoryBuffer": HistoryBuffer,
    "numpy.dtype": np.dtype,
    "numpy.ndarray": np.ndarray,
}
for _home in ("numpy.core.multiarray", "numpy._core.multiarray"):
    _ALLOWED[f"{_home}._reconstruct"] = np.empty(0).__reduce__()[0]
    _ALLOWED[f"{_home}.scalar"] = np.float64().__reduce__()[0]

_CAN_ALLOW_TYPES = torch.__version__ >= "2.6"
if _CAN_ALLOW_TYPES:
    torch.serialization.add_safe_globals(
        [(value, name) for name, value in _ALLOWED.items()]
        + [type(np.dtype(code)) for code in "?bBhiIlqefdU"]
    )


class _ListedTypesUnpickler(pickle.Unpickler):
    """The same check for a torch whose own list cannot be extended."""

    def find_class(self, module: str, name: str) -> Any:
        known = _weights_only_unpickler._get_allowed_globals() | _ALLOWED
        full_name = f"{module.replace('__builtin__', 'builtins')}.{name}"
        if full_name in known:
            return known[full_name]
        if full_name in ("_codecs.encode", "collections.Counter", "builtins.set"):
            return super().find_class(module, name)
        raise pickle.UnpicklingError(f"Unsupported global: GLOBAL {full_name}")


def load_listed_types(path: Path) -> Any:
    """`torch.load` to the CPU; any type that is not listed raises `pickle.UnpicklingError`."""
    if _CAN_ALLOW_TYPES:
        return torch.load(path, map_location="cpu", weights_only=True)
    if is_zipfile(path):
        with ZipFile(path) as archive:
            if any(name.endswith("/constants.pkl") for name in archive.namelist()):
                raise pickle.UnpicklingError("Unsupported global: GLOBAL TorchScript")
    restricted = SimpleNamespace(
        __name__="pickle",
        Unpickler=_ListedTypesUnpickler,
        load=lambda file, **options: _ListedTypesUnpickler(file, **options).load(),
    )
    return torch.load(path, map_location="cpu", pickle_module=restricted)
