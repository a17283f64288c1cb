"""Chooses the default's settings with one whole data set left out, for each set in turn.

    STEADYTRACK_DATA=DIR python benchmarks/association/leave_out.py

Each search starts from round numbers, and is scored on the set that it never saw. Footage is
detected once, with the COCO YOLOX-nano at about ten frames a second, and only those frames are
scored. It writes association_left_out_default.csv, and prints the mean of the searches.
"""

import argparse
import sys
from functools import partial
from itertools import islice
from pathlib import Path

import fit_presets
import numpy as np
from clips import DANCE, KITTI, LOW_RATE, MOT17, load_reference, write_results
from fit_presets import decode, search, steady_hota
from quick_hota import QuickClip, hota

from steadytrack import VideoTracker
from steadytrack.association import Settings
from steadytrack.formats.finding import find_sequences
from steadytrack.media.sources import open_source
from steadytrack.structures.box_table import BoxTable
from steadytrack.workflows.tune import Clip

sys.path.append(str(Path(__file__).parents[1] / "night"))
from footage import DATA, benchmark

SPACE = fit_presets.SPACE | {
    "birth_score": (0.5, 0.1),
    "instant_score": (0.7, 0.08),
    "min_evidence": (0.2, 0.4),
    "keep_score": (0.2, 0.25),
    "max_age": (120.0, 0.3),
    "relink_odds": (7.0, 0.15),
    "occluded_coast": (30.0, 0.3),
    "faint_coast": (30.0, 0.4),
    "detection_share": (0.6, 0.2),
}
# Sets that show the same scenes leave together.
FOLDS = (
    (MOT17, LOW_RATE, "night", "deep"),
    (DANCE,),
    (KITTI,),
    ("MOT15",),
    ("one-person",),
    ("nobody",),
)
DETECTION_RATE = 10  # frames a second
ID_COST, LONGEST_WORTH = 3.0, 0.1  # in points of HOTA: a wrong id a clip, and a per cent of frames


def detected(path, labels=None):
    source = open_source(path)
    step = max(round(source.frame_rate / DETECTION_RATE), 1)
    found, motions = [], {}
    for result in islice(VideoTracker(every=step).track(source), 0, None, step):
        number, seen = len(found) + 1, result.detections
        found.append(BoxTable.of(number, -1, seen.boxes, seen.scores))
        motions[number] = result.camera_motion
    kept = range(1, step * len(found) + 1, step)
    labels = BoxTable.of() if labels is None else labels.renumbered(kept)
    clip = Clip(source.name, labels, BoxTable.concatenate(found), motions, source.frame_rate / step)
    return QuickClip(clip, len(found))


def load_sets():
    sets = {name: [*map(QuickClip, clips)] for name, clips in load_reference().items()}
    for light in ("night", "deep"):
        sets[light] = [detected(clip.path, clip.labels) for clip in benchmark(light)]
    sets["MOT15"] = [detected(one.root, one.labels) for one in find_sequences(DATA / "MOT15")]
    for name in ("one-person", "nobody"):
        sets[name] = [*map(detected, sorted((DATA / name).glob("*.mp4")))]
    return sets


def counting_worth(people, clips, settings):
    ids, longest = np.transpose([clip.identities(settings) for clip in clips])
    return np.mean(people * LONGEST_WORTH * longest - ID_COST * abs(ids - people))


WORTHS = {
    **{name: partial(steady_hota, 1.0) for name in (MOT17, "MOT15")},
    **{name: partial(steady_hota, 0.5) for name in (KITTI, "night", "deep")},
    **{name: partial(steady_hota, 0.3) for name in (DANCE, LOW_RATE)},
    "one-person": partial(counting_worth, 1),
    "nobody": partial(counting_worth, 0),
}


def measures(clips, settings):
    ids, longest = np.transpose([clip.identities(settings) for clip in clips])
    if len(clips[0].clip.labels):
        return {"HOTA": hota([clip.counts(settings) for clip in clips]), "ids": int(ids.sum())}
    return {"ids a clip": float(ids.mean()), "longest id": float(longest.mean())}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=320)
    trials = parser.parse_args().trials
    sets, points = load_sets(), {}
    for fold in FOLDS:
        rest = {name: clips for name, clips in sets.items() if name not in fold}
        points[fold] = search({}, WORTHS, rest, trials, SPACE)
    mean = np.mean([*points.values()], axis=0)
    print({name: getattr(decode({}, mean, SPACE), name) for name in SPACE})
    rows = []
    for fold, point in points.items():
        chosen = {"start": 0 * mean, "left out": point, "mean of the searches": mean}
        settings = {name: decode({}, one, SPACE) for name, one in chosen.items()}
        for name, one in (settings | {"shipped": Settings()}).items():
            rows += [dict(data=data, settings=name) | measures(sets[data], one) for data in fold]
    write_results("left_out_default", rows)


if __name__ == "__main__":
    main()
