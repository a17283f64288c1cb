import math

import numpy as np
from support.blobs import SIZE, write_video
from support.commands import refusal, steadytrack
from support.jobs import Recorder, run_job, small_config

from crtrack import MOTIdentityDataset
from steadytrack.evaluation.summary import score_sequences
from steadytrack.formats.finding import find_sequences
from steadytrack.media.images import write_image
from steadytrack.mm.datasets.mot import MOTFrameDataset
from steadytrack.workflows.adapt import model_labelled
from steadytrack.workflows.adapt.pseudo_labels import LabelledFrame


def test_the_labels_are_right_and_train_a_detector_and_an_embedder(
    blob_checkpoint, generated_data, tmp_path
):
    truth, out = write_video(tmp_path / "a.mp4", 40, seed=20), tmp_path / "out"
    steadytrack("label", tmp_path / "a.mp4", "--out", out, "--checkpoint", blob_checkpoint)
    (sequence,) = find_sequences(out)
    step = math.ceil(40 / len(sequence.images))
    assert "model-labelled" in (sequence.root / "seqinfo.ini").read_text()
    made = sequence.labels[sequence.labels.scores != 0]
    assert (
        score_sequences({"a": truth.renumbered(range(1, 41, step))}, {"a": made}).combined["IDF1"]
        > 90
    )
    assert len(MOTIdentityDataset(str(out), split="all")) == 2

    config = small_config("taught-yolox-nano_1xb8-400_night", generated_data, tmp_path / "work")
    config.train_dataloader.dataset.sources[1].data_root = str(out)
    config.train_cfg.max_iters = 2
    config.param_scheduler = config.param_scheduler[:1]
    run_job(config, recorder := Recorder()).train()
    paths = [sample.img_path for sample in recorder.batches[0]["data_samples"]]
    assert sum(path.startswith(str(out)) for path in paths) == len(paths) / 2


def test_undecided_regions_come_back_as_ignore_regions(tmp_path):
    boxes = np.array([[1.0, 2, 11, 32], [20, 2, 30, 32], [40, 2, 50, 32]])
    image = np.zeros((64, 64, 3), np.uint8)
    frame = LabelledFrame(image, boxes[:1], np.array([0]), np.array([1]), boxes[1:])
    model_labelled._write([frame], 12.5, tmp_path / "a")
    instances = MOTFrameDataset(str(tmp_path)).get_data_info(0)["instances"]
    assert [one["bbox"] for one in instances] == boxes.tolist()
    assert [one["ignore_flag"] for one in instances] == [0, 1, 1]


def test_the_limit_on_frames_spreads_them_over_the_footage(blob_checkpoint, tmp_path):
    for name in "abc":
        write_video(tmp_path / f"{name}.mp4", 20, seed=20)
    options = "--out", tmp_path / "out", "--checkpoint", blob_checkpoint, "--size", "160x128"
    steadytrack("label", tmp_path, *options, "--max-frames", 12)
    sequences = find_sequences(tmp_path / "out")
    assert [one.name for one in sequences] == ["a-00000s", "b-00000s"]
    assert sequences[0].labels.boxes.max() < 170


def test_refusals(blob_checkpoint, tmp_path):
    write_image(tmp_path / "empty" / "1.png", np.full((*SIZE[::-1], 3), 90, np.uint8))
    command = "label", tmp_path / "empty", "--checkpoint", blob_checkpoint, "--out"
    assert "holds other files" in refusal(*command, tmp_path)
    assert "followed nobody" in refusal(*command, tmp_path / "out")
