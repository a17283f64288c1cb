import tracemalloc

import numpy as np
import pytest
import trackeval
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from steadytrack.evaluation import matching
from steadytrack.evaluation.detection import detection_scores
from steadytrack.evaluation.summary import score_sequences
from steadytrack.formats.mot_files import read_labels, read_results, write_table
from steadytrack.structures.box_table import BoxTable

FRAMES = 40


def crowded_scene(rng):
    """Overlapping walkers, some of them distractors, and a tracker that errs in every way."""
    frames, ids = (grid.ravel() for grid in np.mgrid[1 : FRAMES + 1, 1:13])
    corners = rng.uniform(0, 120, (13, 2))[ids] + frames[:, None] * rng.normal(size=(13, 2))[ids]
    boxes = np.hstack([corners, corners + rng.uniform(20, 130, (13, 2))[ids]])
    classes = rng.choice([1, 1, 1, 7, 3], 13)[ids]
    labels = BoxTable.of(frames, ids, boxes, classes == 1, classes)
    swapped = np.where(frames > rng.integers(FRAMES, size=13)[ids], ids + 20, ids)
    jittered = boxes + rng.normal(0, 4, boxes.shape).clip(-9, 9)
    results = BoxTable.of(frames, swapped, jittered, rng.uniform(size=len(ids)))
    kept = (rng.uniform(size=len(ids)) < 0.8) & (frames != 17)
    return labels[rng.uniform(size=len(ids)) < 0.95], results[kept]


@pytest.mark.parametrize("seed", range(4))
def test_tracking_scores_are_trackevals(tmp_path, seed, monkeypatch):
    if seed % 2:  # The ways of a long video.
        monkeypatch.setattr(matching, "_LARGEST_SQUARE", 0)
        monkeypatch.setattr(matching, "_CANDIDATES_AT_ONCE", 100)
    rng, labels, results = np.random.default_rng(seed), {}, {}
    for name in ("a", "b"):
        paths = tmp_path / name / "gt" / "gt.txt", tmp_path / "ours" / "data" / f"{name}.txt"
        for path, table in zip(paths, crowded_scene(rng), strict=True):
            write_table(path, table)
        labels[name], results[name] = read_labels(paths[0]), read_results(paths[1])
    where = dict(GT_FOLDER=tmp_path, TRACKERS_FOLDER=tmp_path, TRACKERS_TO_EVAL=["ours"])
    dataset = trackeval.datasets.MotChallenge2DBox(
        dict(where, SKIP_SPLIT_FOL=True, SEQ_INFO=dict(a=FRAMES, b=FRAMES))
    )
    prepared = {
        name: dataset.get_preprocessed_seq_data(
            dataset.get_raw_seq_data("ours", name), "pedestrian"
        )
        for name in labels
    }
    theirs = {}
    for metric in (
        trackeval.metrics.HOTA(),
        trackeval.metrics.CLEAR(),
        trackeval.metrics.Identity(),
    ):
        theirs |= metric.combine_sequences(
            {n: metric.eval_sequence(d) for n, d in prepared.items()}
        )

    ours = score_sequences(labels, results).combined
    for name in ("HOTA", "DetA", "AssA", "LocA", "MOTA", "IDF1"):
        assert ours[name] == pytest.approx(100 * np.mean(theirs[name]), abs=1e-6)
    assert ours["IDSW"] == theirs["IDSW"] > 0


def four_walkers(people, tracks, boxes=8000):
    """The same boxes twice, cut into that many labelled ids and that many tracks."""
    step, lane = np.divmod(np.arange(boxes), 4)
    corners = np.array([50, 0, 50, 0]) * lane[:, None] + [0, 0, 40, 90]
    tables = (
        BoxTable.of(step + 1, step // (boxes // n) * 4 + lane, corners) for n in (people, tracks)
    )
    return [{"a": table} for table in tables]


@pytest.mark.parametrize("tracks", [400, 8000])
def test_a_tracker_that_keeps_changing_ids_is_scored_without_a_square_matrix(tracks):
    import scipy.sparse.csgraph  # noqa: F401  Its own memory is not the scoring's.

    tracemalloc.start()
    scores = score_sequences(*four_walkers(8, tracks)).combined
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert scores["IDF1"] == pytest.approx(100 * 8 / tracks) and peak < 50e6


def test_thousands_of_people_who_pass_one_at_a_time_are_scored():
    import scipy.sparse.csgraph  # noqa: F401

    steps = np.arange(20_000)
    boxes = np.tile([0, 0, 40, 90], (len(steps), 1))
    labels = BoxTable.of(steps + 1, steps // 4, boxes)
    # Each track passes to the next person, so no part can be scored without the rest.
    results = BoxTable.of(steps + 1, (steps + 1) // 4, boxes)
    tracemalloc.start()
    scores = score_sequences({"a": labels}, {"a": results}).combined
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (scores["DetA"], scores["IDF1"], scores["IDSW"]) == (100, 75, 5000) and peak < 50e6
    assert scores["AssA"] == pytest.approx(100 * (3 / 4 * 3 / 5 + 1 / 4 * 1 / 7), abs=0.02)


@pytest.mark.parametrize("classes", [["pedestrian"], ["pedestrian", "people", "bicycle", "car"]])
def test_a_perfect_result_on_visdrone_scores_100(tmp_path, classes):
    people_and_a_car = ["1,10,10,20,40,1,1", "2,50,10,20,40,1,2", "3,90,10,60,30,1,4"]
    regions = ["0,200,0,50,50,0,0", "0,300,0,50,50,0,0"]
    for name, rows, grades in [
        ("labels", people_and_a_car + regions, ["0,0", "1,2"]),
        ("results", people_and_a_car, ["-1,-1"] * 2),
    ]:
        lines = [f"{frame + 1},{row},{grades[frame]}\n" for frame in (0, 1) for row in rows]
        (tmp_path / name).write_text("".join(lines))
    labels = {"a": read_labels(tmp_path / "labels")}
    for name in ("results", "labels"):
        results = {"a": read_results(tmp_path / name)}
        scores = score_sequences(labels, results, dict(enumerate(classes, 1))).combined
        assert [scores[key] for key in ("HOTA", "MOTA", "IDF1")] == pytest.approx([100] * 3)


def test_detection_scores_are_pycocotools():
    labels, found = crowded_scene(np.random.default_rng(0))
    labels = BoxTable.of(labels.frames, -1, labels.boxes, labels.scores)

    def rows(table):
        for frame, (x1, y1, x2, y2), score in zip(
            table.frames, table.boxes, table.scores, strict=True
        ):
            box = dict(bbox=[x1, y1, x2 - x1, y2 - y1], area=(x2 - x1) * (y2 - y1))
            yield dict(box, image_id=int(frame), category_id=1, score=score, iscrowd=int(not score))

    truth = COCO()
    truth.dataset = dict(
        info={},
        images=[{"id": frame} for frame in range(1, FRAMES + 1)],
        categories=[{"id": 1}],
        annotations=[dict(row, id=number) for number, row in enumerate(rows(labels), start=1)],
    )
    truth.createIndex()
    theirs = COCOeval(truth, truth.loadRes(list(rows(found))), "bbox")
    theirs.evaluate()
    theirs.accumulate()
    theirs.summarize()
    ours = detection_scores(labels, found)
    for name, at in dict(mAP=0, AP50=1, AP_medium=4, AR=8, AR_medium=10).items():
        assert 0 < ours[name] == pytest.approx(100 * theirs.stats[at], abs=1e-6)
