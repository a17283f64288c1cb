from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from unittest import mock

import numpy as np
import pytest
import torch
from support.blobs import SIZE, blob_frames, write_sequence
from support.commands import steadytrack
from support.detectors import as_frame, assert_same_detections
from support.jobs import run_job, small_config

from steadytrack import VideoTracker
from steadytrack.association.matching import match_boxes
from steadytrack.errors import InputError
from steadytrack.formats.mot_files import read_results
from steadytrack.formats.sequences import MOTSequence
from steadytrack.mm.inference.loading import load_model
from steadytrack.mm.models.fusing import fuse
from steadytrack.runtimes.loading import open_model


def assert_same_tracks(first, second):
    assert len(first) > 10 and first.ids.tolist() == second.ids.tolist()
    np.testing.assert_allclose(first.boxes, second.boxes, atol=0.021)


def test_test_track_and_an_export_give_the_same_tracks(blob_checkpoint, tmp_path):
    folder, size = write_sequence(tmp_path / "a", 12, seed=21), (176, 117)
    config = small_config("demo_crtrack", tmp_path, tmp_path / "test", size=size)
    config.test_dataloader.dataset.update(data_root=str(folder), split="all")
    config.load_from = str(blob_checkpoint)
    run_job(config).test()
    config.test_cfg.export_from, config.work_dir = 1, str(tmp_path / "exported")
    with mock.patch("mmdet.models.YOLOX.predict", side_effect=AssertionError):
        run_job(config).test()
    loops = (read_results(tmp_path / name / "tracks" / "a.txt") for name in ("test", "exported"))
    assert_same_tracks(*loops)
    steadytrack("export", "--checkpoint", blob_checkpoint, "--out", tmp_path / "export")
    assert (tmp_path / "export" / "embedder.onnx").is_file()
    models = {
        "torch": ("--checkpoint", blob_checkpoint, "--runtime", "torch"),
        "onnx": ("--model", tmp_path / "export"),
    }
    for name, model in models.items():
        options = "--size", "176x117", "--every", 1, "--out", tmp_path / name
        steadytrack("track", folder, *model, *options)
        tested = read_results(tmp_path / "test" / "tracks" / "a.txt")
        assert_same_tracks(read_results(tmp_path / name / "a.txt"), tested)

    stripes = np.random.default_rng(0).uniform(0, 255, (5, 3, 16, 16)).astype(np.float32)
    exported = open_model(tmp_path / "export", None).embedder.network(stripes)
    plain = open_model(None, blob_checkpoint, runtime="torch").embedder.network(stripes)
    np.testing.assert_allclose(exported, plain, atol=1e-4)


@pytest.mark.parametrize("model", [None, "bytetrack_semi-yolox-nano"])
def test_streams_are_independent(blob_checkpoint, tmp_path, model):
    if model:
        small_config(model, tmp_path, tmp_path, size=SIZE).dump(model := tmp_path / "model.py")
    tracker = VideoTracker(model, blob_checkpoint)
    videos = [[image for image, _ in blob_frames(6, seed)] for seed in (20, 21)]
    streams = tracker.stream(), tracker.stream()
    for images in zip(*videos, strict=True):
        together = [stream.update(image) for stream, image in zip(streams, images, strict=True)]
    for images, result in zip(videos, together, strict=True):
        *_, alone = map(tracker.stream().update, images)
        assert len(alone.tracks) == 2
        np.testing.assert_array_equal(alone.tracks.boxes, result.tracks.boxes)


def test_frames_are_checked(blob_checkpoint):
    stream = VideoTracker(checkpoint=blob_checkpoint).stream()
    assert stream.update(np.full((50, 70), 90, np.uint8)).frame.source_size == (70, 50)
    with pytest.raises(InputError, match="float64"):
        stream.update(np.zeros((50, 70, 3)))


def test_batches_and_threads_give_the_detections_of_single_frames(blob_checkpoint):
    frames = [as_frame(image) for image, _ in blob_frames(6)]
    for runtime in ("torch", "auto"):
        detector = open_model(None, blob_checkpoint, runtime=runtime)
        single = [detector.detect([frame], alone=False)[0] for frame in frames]
        with ThreadPoolExecutor(3) as cameras:
            batches = list(cameras.map(detector.detect, [frames[:4], frames[4:]] * 3, [True] * 6))
        for found, expected in zip(chain(*batches), single * 3, strict=True):
            assert_same_detections(found, expected)


def test_real_weights_find_people_and_cars(reference_data):
    weights = reference_data / "yolox_nano_coco.pth"
    tracker = VideoTracker("yolox-nano", weights, classes=["car", "person"], runtime="torch")
    street = reference_data / "MOT17-stride5" / "train" / "MOT17-13-S5"
    found = next(tracker.track(street)).detections
    assert tracker.size == (960, 544) and set(found.labels[found.scores > 0.4]) == {0, 1}


def test_a_hugging_face_detector(reference_data):
    tracker = VideoTracker("hf:facebook/detr-resnet-50", size=(480, 360))
    campus = MOTSequence(reference_data / "MOT15" / "train" / "TUD-Campus")
    found = next(tracker.track(campus.root))
    matched, _ = match_boxes(found.tracks.boxes, campus.labels_at(range(1)).boxes, 0.5)
    assert len(matched) >= 4 and not found.tracks.labels.any()


def test_a_hugging_face_folder_that_holds_no_model(tmp_path):
    with pytest.raises(InputError, match="cannot load the detector"):
        VideoTracker(f"hf:{tmp_path}")


def test_fusing_changes_no_output(blob_checkpoint):
    detector = load_model(None, str(blob_checkpoint))[0].detector
    image = 255 * torch.rand(1, 3, 64, 96)
    with torch.no_grad():
        before = detector(image)
        torch.testing.assert_close(fuse(detector)(image), before, atol=1e-3, rtol=1e-3)
    assert not any(isinstance(part, torch.nn.BatchNorm2d) for part in detector.modules())
