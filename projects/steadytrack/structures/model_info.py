"""The description of a model."""

from dataclasses import dataclass, field
from typing import Any

from steadytrack.errors import InputError

DEFAULT_INPUT_SIZE = (960, 544)


@dataclass(frozen=True)
class ModelInfo:
    """A model's plain facts. Checkpoints and exports carry them, and every runtime gives them.

    Attributes:
        input_size: the (width, height) that frames are fitted to.
        classes: the name of each of the detector's labels.
        tracker: the arguments of `SteadyTracker`; empty for the default tracker.
        config: the `model` of an MMDetection config, where the model is built from one.
        other_step: a step of that config's test pipeline that does more than fit and pad, if any.
        has_fixed_size: whether the network takes one size only, so that no other can be chosen.
    """

    input_size: tuple[int, int]
    classes: tuple[str, ...]
    tracker: dict = field(default_factory=dict)
    config: dict = field(default_factory=dict, repr=False)
    other_step: str = ""
    has_fixed_size: bool = False

    @classmethod
    def checked(
        cls, input_size: Any, classes: Any, tracker: Any = (), config: Any = ()
    ) -> "ModelInfo":
        """From what a file holds. Raises ValueError or TypeError if that is something else."""
        width, height = map(int, input_size)
        has_names = isinstance(classes, list | tuple) and all(isinstance(n, str) for n in classes)
        if min(width, height) < 1 or not has_names:
            raise ValueError("not a size and a list of names")
        return cls((width, height), tuple(classes), dict(tracker), dict(config))


def require_known_version(version: Any, latest: int, name: str) -> None:
    """For the format of a checkpoint or an export called `name`."""
    if type(version) is not int or version < 1:
        raise InputError(f"{name} is damaged: its format's version is {version!r}")
    if version > latest:
        raise InputError(f"{name} was written by a later steadytrack; upgrade to open it")
