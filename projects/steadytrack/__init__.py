"""Multi-object tracking by day and night.

Importing this package is instant: each public name loads its module on first use.
`steadytrack.components` registers the parts that configs name.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from steadytrack.association import Tracker, Tracks
    from steadytrack.lowlight.front_end import FrontEnd
    from steadytrack.pipeline.video_tracker import VideoTracker
    from steadytrack.system.shipped import find_config

# ONNX Runtime reads this as it is imported. Otherwise it writes a device id and reports usage.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# Hugging Face's libraries would report on this machine, and ask the hub to convert old models.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"

__version__ = "0.1.0"
__all__ = ["FrontEnd", "Tracker", "Tracks", "VideoTracker", "find_config"]

_HOMES = {
    "FrontEnd": "lowlight.front_end",
    "Tracker": "association",
    "Tracks": "association",
    "VideoTracker": "pipeline.video_tracker",
    "find_config": "system.shipped",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
