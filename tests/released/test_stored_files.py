"""What 0.1.0 wrote still opens, with the same results.

The archive was made by that release's own commands, from the generated scene in `support.blobs`.
Never write it again with a later one.
"""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from support.commands import refusal, steadytrack

from steadytrack.formats.cvat_archive import read_archive
from steadytrack.formats.mot_files import read_detections, read_results


@pytest.fixture(autouse=True)
def released(tmp_path, monkeypatch):
    with zipfile.ZipFile(Path(__file__).with_name("written_by_0.1.0.zip")) as archive:
        archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)


def assert_same(now, then):
    assert len(then) >= 15
    assert (now.frames.tolist(), now.ids.tolist()) == (then.frames.tolist(), then.ids.tolist())
    np.testing.assert_allclose(now.boxes, then.boxes, atol=0.1)
    np.testing.assert_allclose(now.scores, then.scores, atol=0.002)


@pytest.mark.parametrize("model", [("--checkpoint", "model.pth"), ("--model", "exported")])
def test_a_checkpoint_and_an_export(model):
    steadytrack("track", "street.mp4", *model, "--out", "now", "--save-detections", "--no-video")
    assert_same(read_detections("now/street.det.txt"), read_detections("tracks/street.det.txt"))
    assert_same(read_results("now/street.txt"), read_results("tracks/street.txt"))
    now, then = (
        Path(folder, "street.jsonl").read_text().splitlines() for folder in ("now", "tracks")
    )
    assert [json.loads(line).keys() for line in now] == [json.loads(line).keys() for line in then]


def test_a_preset_and_stored_detections():
    stored = "--detections", "tracks/street.det.txt"
    steadytrack("track", *stored, "--preset", "preset.json", "--out", "now")
    assert_same(read_results("now/street.txt"), read_results("tuned/street.txt"))


def test_model_labelled_sequences():
    import steadytrack.components  # noqa: F401
    from steadytrack.mm.datasets.mot import MOTFrameDataset

    dataset = MOTFrameDataset("model-labelled")
    instances = [
        one for at in range(len(dataset)) for one in dataset.get_data_info(at)["instances"]
    ]
    rows = Path("model-labelled/street-00000s/gt/gt.txt").read_text().splitlines()
    assert len(dataset) == 10
    assert [one["ignore_flag"] for one in instances] == [row.split(",")[6] == "0" for row in rows]


def test_results_score_as_they_did(capsys):
    steadytrack("eval", "labels.txt", "tracks/street.txt", "--json")
    now, then = json.loads(capsys.readouterr().out), json.loads(Path("eval.json").read_text())
    assert now.keys() == then.keys() and now["combined"] == pytest.approx(then["combined"])
    assert len(read_archive(Path("tracks/street.cvat.zip"), ["person"])) == 20


def test_its_results_are_not_taken_for_ours():
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    steadytrack("track", "street.mp4", "--model", "exported", "--out", "tracks")
    assert "not replaced" in refusal("export", "--checkpoint", "model.pth", "--out", "exported")
    assert Path("tracks/street-2.txt").exists()
    assert all(path.read_bytes() == content for path, content in before.items())
