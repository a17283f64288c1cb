"""The user's labelled pictures: which are learnt, which are scored, and a summary of both."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from steadytrack.errors import InputError
from steadytrack.formats.labelled.classes import class_names_of, distinct_names, label_indices
from steadytrack.formats.labelled.holding_out import divide
from steadytrack.formats.labelled.reading import read_labelled
from steadytrack.formats.labelled.selection import FIT, HELD_OUT, select
from steadytrack.formats.labelled.sets import TRAIN, VAL, ClassKey, LabelledSet, Picture
from steadytrack.workflows.finetune.tables import aligned


class Portion(NamedTuple):
    """The pictures that one split takes from one set, and the label of each of its classes.

    `without` are the sets whose scored pictures were left out.
    """

    found: LabelledSet
    split: str
    without: list[LabelledSet]
    pictures: list[Picture]
    labels: dict[ClassKey, int]

    def box_counts(self) -> Counter[int]:
        """By label, without ignore regions."""
        boxes = (box for picture in self.pictures for box in picture.boxes if not box.ignored)
        return Counter(self.labels[box.class_key] for box in boxes if box.class_key in self.labels)


@dataclass(frozen=True)
class Data:
    classes: tuple[str, ...]
    training: list[Portion]
    validation: list[Portion]

    @classmethod
    def read(cls, paths: Sequence[Path], val: Path | None, classes: Sequence[str] | None) -> "Data":
        """Without `val`, a part of each set is held out. Without `classes`, all are learnt."""
        sets = [read_labelled(path) for path in {path.resolve(): path for path in paths}.values()]
        names = distinct_names(classes) if classes else class_names_of(sets)

        def portion(found: LabelledSet, split: str, without: list[LabelledSet]) -> Portion:
            pictures = select(found, split, without)
            return Portion(found, split, without, pictures, label_indices(found, names))

        if val:
            scored = read_labelled(val)
            if not classes:
                class_names_of([scored])  # Only the user can say what mere numbers stand for.
            training = [portion(found, TRAIN, [scored]) for found in sets]
            validation = [portion(scored, VAL, [])]
        else:
            training = [portion(one, FIT, [s for s in sets if s is not one]) for one in sets]
            validation = [portion(found, HELD_OUT, []) for found in sets]
        data = cls(names, training, [one for one in validation if one.box_counts()])
        data._require_enough()
        return data

    def fingerprint(self) -> str:
        """Changes when a label does, or the choice of pictures."""
        state = hashlib.sha256(ascii(self.classes).encode())
        for portion in (*self.training, *self.validation):
            for picture in portion.pictures:
                state.update(ascii((picture.path.name, picture.size, picture.boxes)).encode())
        return state.hexdigest()

    def summary(self) -> str:
        portions = (*self.training, *self.validation)
        return "\n\n".join(map(self._describe, dict.fromkeys(one.found for one in portions)))

    def _require_enough(self) -> None:
        for portion in self.training:
            if not portion.box_counts():
                raise InputError(
                    f"{portion.found.path}: no box is left to learn from once the pictures for "
                    "validation are set aside; label more, or give other pictures with --val"
                )
        learnt = {label for portion in self.training for label in portion.box_counts()}
        given = ", ".join(str(portion.found.path) for portion in self.training)
        for label, name in enumerate(self.classes):
            if label not in learnt:
                raise InputError(
                    f"{given}: no training picture has a box of {name!r}; "
                    "name the classes to learn with --classes"
                )
        if not self.validation:
            raise InputError(f"{given}: no box is left for validation; label more, or give --val")

    def _describe(self, found: LabelledSet) -> str:
        sides = dict(training=self.training, validation=self.validation)
        own = {side: one for side, every in sides.items() for one in every if one.found is found}
        counts = [portion.box_counts() for portion in own.values()]
        labels = next(iter(own.values())).labels
        rows = [["", *own], ["pictures", *(f"{len(one.pictures):,}" for one in own.values())]]
        for label, name in enumerate(self.classes):
            cells = [f"{c[label]:,}" if label in labels.values() else "unlabelled" for c in counts]
            rows.append([name, *cells])

        notes = Counter(found.remarks)
        used = [picture for portion in own.values() for picture in portion.pictures]
        for box in (box for picture in used for box in picture.boxes):
            if box.class_key not in labels:
                notes["boxes skipped as of other classes"] += 1
            elif box.ignored:
                notes["crowds and unscored boxes, taught as neither object nor background"] += 1
        unused = len(found.pictures) - len(used)
        notes["pictures unused: in another part, or beside held-out ones"] = unused
        lines = aligned(rows) + [f"{count:,} {what}" for what, count in (+notes).items()]
        if "validation" in own and own["validation"].split == HELD_OUT:
            lines.insert(len(rows), f"Held out: {divide(found).how}")
        return "\n  ".join([f"{found.path} ({found.kind})", *lines])
