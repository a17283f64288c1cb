"""Arrays in, tracks out. Imports neither torch nor OpenMMLab."""

from steadytrack.structures.tracks import Tracks

from .presets import PRESETS, load_preset
from .settings import Settings
from .table import TrackTable
from .tracker import Tracker

__all__ = ["PRESETS", "Settings", "TrackTable", "Tracker", "Tracks", "load_preset"]
