"""What a model's classes are called, and which of them are tracked."""

from collections.abc import Sequence

from steadytrack.errors import InputError
from steadytrack.structures.model_info import ModelInfo

# Names, "all", or None for the default.
ClassChoice = str | Sequence[str] | None
ALL = ("all",)

COCO_CLASSES = tuple(
    name.replace("_", " ")
    for name in """
    person bicycle car motorcycle airplane bus train truck boat traffic_light fire_hydrant
    stop_sign parking_meter bench bird cat dog horse sheep cow elephant bear zebra giraffe backpack
    umbrella handbag tie suitcase frisbee skis snowboard sports_ball kite baseball_bat
    baseball_glove skateboard surfboard tennis_racket bottle wine_glass cup fork knife spoon bowl
    banana apple sandwich orange broccoli carrot hot_dog pizza donut cake chair couch potted_plant
    bed dining_table toilet tv laptop mouse remote keyboard cell_phone microwave oven toaster sink
    refrigerator book clock vase scissors teddy_bear hair_drier toothbrush
    """.split()  # noqa: SIM905
)
# COCO, VOC, Objects365, LVIS and Open Images all have these, and a user's own set hardly would.
_EVERYDAY_CLASSES = {"person", "bicycle", "bird", "cat", "dog", "horse", "sheep", "bottle", "chair"}
_MOST_UNNAMED, _MOST_LISTED = 1000, 100


def requested_names(classes: ClassChoice) -> tuple[str, ...] | None:
    """The choice in one form: each name once, `ALL`, or None."""
    if classes is None:
        return None
    if len(classes) == 0:
        raise InputError("name at least one class, or all")
    return tuple(dict.fromkeys([classes] if isinstance(classes, str) else map(str, classes)))


def tracked_classes(info: ModelInfo, classes: ClassChoice) -> tuple[str, ...]:
    """The names of the classes to track, in the order in which they are numbered.

    By default a general model, such as COCO's, tracks people, and any other all its classes.
    """
    names = requested_names(classes)
    if names is None:
        by_lower_case = {name.lower(): name for name in info.classes}
        is_general = by_lower_case.keys() >= _EVERYDAY_CLASSES
        return (by_lower_case["person"],) if is_general else info.classes
    if names == ALL:
        return info.classes
    for name in names:
        if name not in info.classes:
            more = "..." if len(info.classes) > _MOST_LISTED else ""
            listed = ", ".join(info.classes[:_MOST_LISTED]) + more
            raise InputError(f"the model has no class {name!r}: {listed}")
    return names


def assumed_classes(count: int | None, classes: ClassChoice = None) -> tuple[str, ...]:
    """Names for a model that gives none, and has `count` classes if that is known.

    One class is taken for people and eighty for COCO's; otherwise they are class1, class2 and so
    on. Any other names that the user asks for are those of its labels, in order.
    """
    assumed = {1: ("person",), len(COCO_CLASSES): COCO_CLASSES}.get(count or 0)
    assumed = assumed or tuple(f"class{label + 1}" for label in range(count or _MOST_UNNAMED))
    names = requested_names(classes)
    if names is None or names == ALL or set(names) <= set(assumed):
        return assumed
    return names if count in (None, len(names)) else assumed
