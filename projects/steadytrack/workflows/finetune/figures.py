"""The sheet of training samples, and the plot of a run."""

import itertools
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from steadytrack.errors import InputError
from steadytrack.media.images import read_resized
from steadytrack.system.files import replacing
from steadytrack.workflows.finetune.data import Portion
from steadytrack.workflows.finetune.scores import ClassScore

_WHOLE_GRID, _WINDOW_GRID = (3, 4), (2, 8)  # rows and columns
_THUMBNAIL = (480, 480)
_COLOURS = [*colormaps["tab10"].colors, *colormaps["Set3"].colors]  # type: ignore[attr-defined]
_MOST_BARS = 30
_LONGEST_CAPTION = 48


class Sample(NamedTuple):
    """A BGR image, its (N, 4) boxes in that image's pixels, their labels, and ignore regions."""

    image: np.ndarray
    boxes: Any
    labels: Sequence[int]
    ignored: Any
    caption: str = ""


def write_sheet(
    path: Path, training: Sequence[Portion], loader: Any, classes: Sequence[str]
) -> None:
    """Whole pictures from each set, above the first samples that the train loader gives."""
    figure = Figure(figsize=(16, 13), layout="constrained")
    above, below = figure.subfigures(2, 1, height_ratios=[2, 1])  # type: ignore[misc]
    above.suptitle("Pictures as they are labelled (dashed: neither object nor background)")
    below.suptitle("Samples as the network is taught them")
    shown: set[int] = set()
    for part, grid, samples in (
        (above, _WHOLE_GRID, _whole_pictures(training, _WHOLE_GRID[0] * _WHOLE_GRID[1])),
        (below, _WINDOW_GRID, _augmented(loader)),
    ):
        for axes in part.subplots(*grid).flat:
            axes.set_axis_off()
            if sample := next(samples, None):
                _draw(axes, sample)
                shown.update(sample.labels)
    keys = [Patch(color=_colour(label)) for label in sorted(shown)]
    names = [classes[label] for label in sorted(shown)]
    legend = below.legend(keys, names, loc="outside lower center", ncols=10)
    for text in legend.get_texts():
        text.set_parse_math(False)
    _save(figure, path)


def write_plot(
    path: Path,
    losses: Sequence[float],
    pseudo_boxes: Mapping[int, float],
    scores: Sequence[ClassScore],
) -> None:
    """The loss and any pseudo-boxes by step, beside each class's AP50 before and after."""
    rows = scores if len(scores) <= _MOST_BARS else [row for row in scores if not row.data]
    rows = sorted(rows, key=lambda row: -row.boxes)[:_MOST_BARS] if len(rows) > _MOST_BARS else rows
    figure = Figure(figsize=(12, max(4.0, 1.2 + 0.45 * len(rows))), layout="constrained")
    *curves, bars = figure.subplots(1, 3 if pseudo_boxes else 2)
    _draw_curve(curves[0], "Training loss", dict(enumerate(losses, 1)))
    if pseudo_boxes:
        _draw_curve(curves[1], "Pseudo-boxes a picture", pseudo_boxes)

    places = np.arange(len(rows))
    for side, offset, colour in (("before", -0.2, "0.65"), ("after", 0.2, "tab:blue")):
        values = [getattr(row, side)["AP50"] for row in rows]
        drawn = bars.barh(places + offset, values, 0.4, color=colour, label=side)
        bars.bar_label(drawn, fmt="%.1f", padding=2)
    names = [f"{row.name} in {_shortened(row.data, 28)}" if row.data else row.name for row in rows]
    bars.set_yticks(places, names, parse_math=False)
    bars.invert_yaxis()
    bars.set(title="Held-out pictures", xlabel="AP50, per cent", xlim=(0, 110))
    figure.legend(loc="outside lower right", ncols=2, frameon=False)
    for axes in (*curves, bars):
        axes.spines[["top", "right"]].set_visible(False)
    _save(figure, path)


def _draw_curve(axes: Axes, title: str, by_step: Mapping[int, float]) -> None:
    steps, values = list(by_step), list(by_step.values())
    window = max(len(values) // 20, 1)
    smooth = np.convolve(values, np.ones(window) / window, "valid")
    axes.plot(steps, values, color="0.85", linewidth=0.6)
    axes.plot(steps[window // 2 :][: len(smooth)], smooth, color="tab:blue")
    axes.set(title=title, xlabel="Step", ylim=(0, 1.1 * np.percentile(values, 99) or 1))


def _whole_pictures(training: Sequence[Portion], count: int) -> Iterator[Sample]:
    each = -(-count // len(training))
    columns = []
    for portion in training:
        with_boxes = [picture for picture in portion.pictures if picture.boxes]
        spaced = with_boxes[:: max(len(with_boxes) // each, 1)][:each]
        columns.append([(portion, picture) for picture in spaced])
    for portion, picture in filter(None, itertools.chain(*itertools.zip_longest(*columns))):
        try:
            image, size = read_resized(picture.path, _THUMBNAIL)
        except InputError:  # Training names it when it passes over it.
            continue
        scale = image.shape[1] / size[0]
        wanted = [box for box in picture.boxes if box.class_key in portion.labels]
        objects = [box for box in wanted if not box.ignored]
        yield Sample(
            image,
            [np.multiply(box.corners, scale) for box in objects],
            [portion.labels[box.class_key] for box in objects],
            [np.multiply(box.corners, scale) for box in wanted if box.ignored],
            _shortened("/".join(picture.path.parts[-3:]), _LONGEST_CAPTION),
        )


def _augmented(loader: Any) -> Iterator[Sample]:
    loader.sampler.seek(0, _WINDOW_GRID[0] * _WINDOW_GRID[1])
    for draw in loader.sampler:
        packed = loader.dataset[draw]
        if isinstance(packed["inputs"], dict):  # A teacher's batches come in branches.
            packed = {key: branches["sup"] for key, branches in packed.items()}
        if (labels := packed["data_samples"]) is None:
            continue
        boxes, ignored = (
            getattr(part.bboxes, "tensor", part.bboxes).numpy()
            for part in (labels.gt_instances, labels.ignored_instances)
        )
        image = packed["inputs"].permute(1, 2, 0).numpy()
        yield Sample(image, boxes, labels.gt_instances.labels.tolist(), ignored)


def _draw(axes: Axes, sample: Sample) -> None:
    height, width = sample.image.shape[:2]
    pixels = sample.image[..., ::-1].clip(0, 255).astype(np.uint8)
    axes.imshow(pixels, extent=(0, width, height, 0))
    styles = [dict(color=_colour(label), linewidth=1.4) for label in sample.labels]
    styles += [dict(color="white", linewidth=0.8, linestyle="--")] * len(sample.ignored)
    for (x1, y1, x2, y2), style in zip([*sample.boxes, *sample.ignored], styles, strict=True):
        axes.add_artist(Rectangle((x1, y1), x2 - x1, y2 - y1, fill=False, **style))
    if sample.caption:
        axes.set_title(sample.caption, fontsize=9, pad=3, parse_math=False)


def _colour(label: int) -> Any:
    return _COLOURS[label % len(_COLOURS)]


def _shortened(text: str, length: int) -> str:
    text = text.encode(errors="replace").decode()  # A file's name need not be valid Unicode.
    return text if len(text) <= length else f"…{text[1 - length :]}"


def _save(figure: Figure, path: Path) -> None:
    with replacing(path) as scratch, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(scratch, dpi=100)
