import json
import subprocess
import sys

import pytest
from support.commands import refusal, steadytrack


def rows(frames, identity=1, left=0, tail=""):
    return "".join(f"{frame},{identity},{left},0,10,20{tail}\n" for frame in frames)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.fixture
def scores(capsys):
    def run(*arguments):
        steadytrack("eval", *arguments, "--json")
        return json.loads(capsys.readouterr().out)

    return run


def test_boxes_and_ids_from_372_against_themselves(tmp_path, scores):
    path = write(tmp_path / "mine.txt", rows(range(372, 380)))
    assert scores(path, path)["combined"]["HOTA"] == pytest.approx(100)


def test_a_perfect_class_a_missed_one_and_a_video_with_no_results(tmp_path, scores):
    both = rows([1, 2], tail=",1,1,1") + rows([1, 2], 2, 50, ",1,2,1")
    write(tmp_path / "gt" / "a.txt", both)
    write(tmp_path / "out" / "a.txt", rows([1, 2], tail=",1,1,-1,-1"))
    arguments = tmp_path / "gt", tmp_path / "out", "--classes", "cat", "dog"
    classes = scores(*arguments)["classes"]
    assert (classes["cat"]["HOTA"], classes["dog"]["HOTA"]) == pytest.approx((100, 0))
    write(tmp_path / "gt" / "b.txt", both)
    result = scores(*arguments)
    assert (result["sequences"]["b"]["FN"], result["classes"]["cat"]["MOTA"]) == (4, 50)


@pytest.mark.parametrize("frames", [range(1, 100), range(102, 201), range(1, 201)])
def test_val_half_takes_either_numbering(tmp_path, scores, frames):
    write(tmp_path / "a" / "gt" / "gt.txt", rows(range(1, 201)))
    results = write(tmp_path / "a.txt", rows(frames))
    assert scores(tmp_path / "a", results, "--split", "val-half")["combined"]["MOTA"] == 100


def test_results_for_one_copy_of_a_mot17_scene(tmp_path, scores):
    for detector in ("DPM", "FRCNN", "SDP"):
        write(tmp_path / "gt" / f"MOT17-02-{detector}" / "gt" / "gt.txt", rows([1, 2]))
    write(tmp_path / "out" / "MOT17-02-SDP.txt", rows([1, 2]))
    assert scores(tmp_path / "gt", tmp_path / "out")["combined"]["MOTA"] == 100


@pytest.mark.parametrize(
    ("frames", "cause"),
    [(range(1, 100), "--split val-half"), (range(0, 200), "renumber"), (range(1, 300), "goes on")],
)
def test_results_that_do_not_line_up_are_refused(tmp_path, frames, cause):
    write(tmp_path / "a" / "gt" / "gt.txt", rows(range(1, 201)))
    write(tmp_path / "a" / "seqinfo.ini", "[Sequence]\nseqLength=200\n")
    assert cause in refusal("eval", tmp_path / "a", write(tmp_path / "a.txt", rows(frames)))


def test_other_refusals(tmp_path):
    labels = write(tmp_path / "gt" / "a.txt", rows([1]))
    write(tmp_path / "out" / "b.txt", rows([1]))
    assert "no results are named after" in refusal("eval", labels.parent, tmp_path / "out")
    assert "absent" in refusal("eval", tmp_path / "absent", labels)
    assert "line 2" in refusal("eval", labels, write(tmp_path / "bad.txt", rows([1]) + "2,1,x\n"))
    zero_based = write(tmp_path / "zero.txt", rows([1], tail=",1,0,1"))
    assert "nothing to score" in refusal("eval", zero_based, zero_based)


def test_detection_scores(tmp_path, scores):
    labels = write(tmp_path / "gt.txt", rows([1, 2]) + rows([1], 2, 50, ""))
    found = write(tmp_path / "det.txt", rows([1, 2], -1, tail=",0.9"))
    combined = scores(labels, found, "--detection")["combined"]
    assert combined["AR"] == combined["AR_small"] == pytest.approx(200 / 3)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("BoostTrack", (68.525, 75.454, 81.396, 116)),
        ("BoostTrackPlus_post_gbi", (71.624, 80.696, 83.961, 97)),
    ],
)
def test_published_results(reference_data, scores, name, expected):
    results = reference_data / "results" / "MOT17-val-half" / name
    combined = scores(reference_data / "MOT17-val-half", results)["combined"]
    found = [combined[key] for key in ("HOTA", "MOTA", "IDF1", "IDSW")]
    assert found == pytest.approx(expected, abs=0.01)


def test_labels_from_0_take_results_from_0_or_from_1(tmp_path, scores):
    def moving(shift):
        return "".join(rows([frame + shift], left=50 * frame) for frame in range(9))

    labels = write(tmp_path / "gt.txt", moving(0))
    for shift in (0, 1):
        assert scores(labels, write(tmp_path / "a.txt", moving(shift)))["combined"]["MOTA"] == 100


def test_labels_from_372_and_as_many_results_from_1_are_refused(tmp_path):
    labels = write(tmp_path / "gt.txt", rows(range(372, 872)))
    assert "renumber" in refusal("eval", labels, write(tmp_path / "a.txt", rows(range(1, 501))))


def test_a_table_of_two_sets_and_a_note_on_unscored_classes(tmp_path, capsys):
    labels = write(tmp_path / "gt.txt", rows([1, 2]))
    cars = write(tmp_path / "cars.txt", rows([1, 2], tail=",1,3"))
    steadytrack("eval", labels, labels, cars)
    printed = capsys.readouterr()
    table = [line.split()[1:3] for line in printed.out.splitlines()[1:]]
    assert table == [["gt.txt", "100.00"], ["cars.txt", "0.00"]]
    assert "2 boxes of classes above 1 are not scored" in printed.err


def test_scoring_imports_nothing_slow(tmp_path):
    labels = write(tmp_path / "gt.txt", rows([1, 2]))
    script = (
        "import sys, steadytrack.cli as c; c.main();"
        "print({'pandas', 'scipy', 'numba', 'cv2', 'av', 'torch'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, "eval", labels, labels]
    assert subprocess.check_output(command, text=True).endswith("set()\n")
