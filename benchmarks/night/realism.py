"""Compares our ways of darkening with real night photographs, by the front end's own measures.

It writes benchmarks/results/realism.csv and, for the eye, work_dirs/realism.png.
"""

from pathlib import Path

import numpy as np
from footage import DATA
from results import record

from steadytrack.formats.finding import find_sequences
from steadytrack.lowlight.front_end import measures
from steadytrack.lowlight.night import NightModel
from steadytrack.lowlight.sensor import DarkSensor
from steadytrack.lowlight.street import lit_street
from steadytrack.media.drawing import brightened, caption
from steadytrack.media.frames import FrameFolder
from steadytrack.media.images import read_resized, resize, write_image

SIZE = (960, 544)


def describe(images: list[np.ndarray]) -> dict[str, str]:
    """The tenth and ninetieth percentile of each measure."""
    rows = [
        (
            measures.light_level(measures.thumbnail(one) @ measures.LUMA),
            *measures.measure_quality(one),
        )
        for one in images
    ]
    ranges = np.percentile(rows, (10, 90), axis=0).T
    names = "level", *measures.Quality._fields
    return {
        name: "{:.3g} to {:.3g}".format(*ends) for name, ends in zip(names, ranges, strict=True)
    }


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    paths = [s.images[at] for s in find_sequences(DATA / "MOT17") for at in s.split("fit", 18)]
    days = [read_resized(path, SIZE)[0] for path in paths]
    kinds = {
        "night stills": [
            read_resized(p, SIZE)[0] for p in FrameFolder(DATA / "night-stills").images
        ],
        "NightModel": [NightModel()(day, rng) for day in days],
        "DarkSensor": [DarkSensor.random(rng)(day, rng) for day in days],
        "lit_street": [lit_street(day, rng) for day in days],
    }
    sheet = []
    for kind, images in kinds.items():
        record("realism", dict(kind=kind), describe(images))
        shown = [resize(brightened(one), (480, 300)) for one in images[:: len(images) // 4][:4]]
        sheet.append(caption(np.hstack(shown), [f"{kind}, brightened"]))
    write_image(Path("work_dirs", "realism.png"), np.vstack(sheet))
