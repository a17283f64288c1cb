"""The description of a model."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ModelInfo:
    """A model's plain facts.

    Attributes:
        input_size: the (width, height) that frames are fitted to.
        classes: the name of each of the detector's labels.
        tracker: the arguments of `SteadyTracker`.
    """

    input_size: tuple[int, int]
    classes: tuple[str, ...]
    tracker: dict
