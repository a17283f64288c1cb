"""The front end through `track`, the test loop and the teacher's pipeline."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.blobs import SIZE, blob_frames
from support.boxes import BlockFinder
from support.commands import refusal, steadytrack
from support.jobs import run_job, small_config

from steadytrack import VideoTracker
from steadytrack.errors import InputError
from steadytrack.evaluation.summary import score_sequences
from steadytrack.formats.sequences import MOTSequence
from steadytrack.lowlight.sensor import DarkSensor
from steadytrack.media.images import read_image, read_resized, write_image
from steadytrack.media.video_writer import VideoWriter
from steadytrack.mm.datasets.front_end import LowLightFrontEnd
from steadytrack.outputs.tally import Tally
from steadytrack.pipeline.history import online_table


def write_dark(folder, count=12):
    rng = np.random.default_rng(0)
    for number, (image, _) in enumerate(blob_frames(count, seed=20), start=1):
        write_image(folder / "img1" / f"{number}.png", DarkSensor(photons=12)(image, rng))
    return folder


def write_clip(path, images):
    with VideoWriter(path, 30) as writer:
        for index, image in enumerate(images):
            writer.write(image, index / 30)
    return path


@pytest.fixture
def track(blob_checkpoint, tmp_path, capsys):
    def run(source, *options):
        steadytrack("track", source, "--out", tmp_path, "--checkpoint", blob_checkpoint, *options)
        return capsys.readouterr().out

    return run


def test_track_and_the_test_loop_show_the_detector_the_same_pixels(blob_checkpoint, tmp_path):
    folder = write_dark(tmp_path / "a", 5)
    config = small_config("steadytrack_yolox-nano_night", tmp_path, tmp_path, size=(96, 64))
    config.test_dataloader.dataset.update(data_root=str(folder), split="all")
    batches = run_job(config).test_dataloader
    results = VideoTracker(checkpoint=blob_checkpoint, size=(96, 64)).track(folder)
    for batch, result in zip(batches, results, strict=True):
        tested = batch["inputs"][0][0].permute(1, 2, 0).numpy()
        np.testing.assert_array_equal(tested, result.view.frame.image)
        assert result.frame.image.dtype == np.uint8
        assert tested.mean() > 5 * result.frame.image.mean()


def test_track_says_what_it_applied(track, tmp_path):
    folder = write_dark(tmp_path / "a", 3)
    printed = track(folder, "--front-end", "gain=20", "temporal=on")
    assert "nearly black" in printed and "gain of 20.0, white balance, averaging" in printed
    assert "Applied: nothing" in track(folder, "--front-end", "off")


def test_an_empty_street_and_a_blind_camera_read_differently():
    def summary(image):
        result, tally = VideoTracker(BlockFinder(contrast=255)).stream().update(image), Tally("a")
        list(tally.watching_tracks(tally.watching_detections([result])))
        return tally.summary("a", "", []).text

    street = np.full((*SIZE[::-1], 3), 90, np.uint8)
    street[:64] = 50
    assert "0 tracked" in summary(street) and "probably nobody came" in summary(street)
    assert "--preview" in summary(street // 12)
    assert "only noise" in summary(np.random.default_rng(0).integers(0, 10, street.shape, np.uint8))


def test_preview_writes_one_picture_of_six_settings(track, tmp_path):
    track(write_dark(tmp_path / "a", 4), "--preview")
    sheet = read_image(tmp_path / "a.preview.png")
    panels = [part for row in np.split(sheet, 2) for part in np.split(row, 3, axis=1)]
    assert len({panel[60:].tobytes() for panel in panels}) == 6
    assert not (tmp_path / "a.txt").exists()


def test_a_named_size_holds_under_every_setting_that_names_no_scale(blob_checkpoint):
    dark = np.random.default_rng(0).integers(0, 10, (540, 960, 3), np.uint8)
    tracker = VideoTracker(checkpoint=blob_checkpoint, size=(960, 544))
    settings = None, True, dict(gain=3), dict(scale=0.5)
    widths = [tracker.stream(one).update(dark).view.frame.image.shape[1] for one in settings]
    assert widths == [960, 960, 960, 480]


def test_bad_flags(blob_checkpoint, tmp_path):
    command = (
        "track",
        write_dark(tmp_path / "a", 1),
        "--out",
        tmp_path,
        "--checkpoint",
        blob_checkpoint,
    )
    assert "no setting 'gian'" in refusal(*command, "--front-end", "gian=2")
    assert "no other" in refusal(*command, "--front-end", "off", "gain=2")


def test_a_pipeline_refuses_frames_out_of_order_unless_they_are_stills():
    dark = np.random.default_rng(0).integers(0, 10, (540, 960, 3), np.uint8)
    step = LowLightFrontEnd()
    first = step(dict(img=dark, frame_id=0))
    assert first["img_shape"][1] < 960 and first["scale_factor"][0] == first["img_shape"][1] / 960
    with pytest.raises(InputError, match="in order"):
        step(dict(img=dark, frame_id=2))
    still = LowLightFrontEnd(stills=True)(dict(img=dark, frame_id=2))["img"]
    assert still.shape == dark.shape and still.mean() > 30


@pytest.fixture(scope="module")
def coco(reference_data):
    return VideoTracker("yolox-nano", reference_data / "yolox_nano_coco.pth")


CAMERAS = {
    "blotchy, red and soft": (848, DarkSensor(60, 9, 1.5, blotches=0.09, cast=(0.8, 0.85, 1.35))),
    "small, with a lamp": (480, DarkSensor(20, 12, glare=150, uneven=0.4)),
    "grey and compressed": (1280, DarkSensor(15, 10, grey=True, jpeg_quality=85)),
}


@pytest.mark.parametrize("camera", CAMERAS)
def test_real_people_are_tracked_by_a_shaking_dark_camera(coco, reference_data, tmp_path, camera):
    sequence, (width, sensor) = (
        MOTSequence(reference_data / "MOT15/train/TUD-Campus"),
        CAMERAS[camera],
    )
    labels, rng, zoom = sequence.labels_at(range(20)), np.random.default_rng(0), width / 640
    shakes = zoom * 5 * np.sin(np.arange(20)[:, None] / [2.0, 1.3])
    images = []
    for path, shake in zip(sequence.images, shakes, strict=False):
        image = read_resized(path, (width, width))[0]
        warp, size = np.c_[np.eye(2), shake], image.shape[1::-1]
        images.append(sensor(cv2.warpAffine(image, warp, size, borderMode=cv2.BORDER_REFLECT), rng))
    labels = replace(labels, boxes=zoom * labels.boxes + np.tile(shakes[labels.frames - 1], 2))
    history = [r.without_picture() for r in coco.track(write_clip(tmp_path / "a.mp4", images))]
    scores = score_sequences({"a": labels}, {"a": online_table(history)}).combined
    assert scores["IDF1"] > 25


@pytest.mark.parametrize("blotches", [0.0, 0.2])
def test_pure_dark_noise_gives_no_tracks(coco, blotches):
    grey, rng, stream = (
        np.full((480, 848, 3), 90, np.uint8),
        np.random.default_rng(0),
        coco.stream(),
    )
    for _ in range(20):
        result = stream.update(DarkSensor(photons=5, blotches=blotches)(grey, rng))
        assert not len(result.tracks) and result.view.quality.is_featureless
