"""ConsistencyTrack: tracking as the denoising of boxes that are paired across two frames."""

import steadytrack.components  # noqa: F401
from consistencytrack.frame_pairs import ChooseCachedView, MOTPairDataset
from consistencytrack.head import ConsistencyHead
from consistencytrack.model import ConsistencyTrack
from consistencytrack.seeded_head import SeededConsistencyHead
from consistencytrack.seeded_tracker import SeededPairTracker
from consistencytrack.seeds import DenseBoxes
from consistencytrack.tracker import PairedBoxTracker

__all__ = [
    "ChooseCachedView",
    "ConsistencyHead",
    "ConsistencyTrack",
    "DenseBoxes",
    "MOTPairDataset",
    "PairedBoxTracker",
    "SeededConsistencyHead",
    "SeededPairTracker",
]
