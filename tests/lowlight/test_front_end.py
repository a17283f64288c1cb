import cv2
import numpy as np
import pytest

from steadytrack.errors import InputError
from steadytrack.lowlight.front_end import FrontEnd, Overrides, Treatment, treated_like
from steadytrack.lowlight.sensor import DarkSensor
from steadytrack.media.frames import FrameFolder
from steadytrack.media.images import write_image
from steadytrack.media.video import Video
from steadytrack.media.video_writer import VideoWriter
from steadytrack.structures.frames import Frame

NOISY = DarkSensor(photons=6, white=10, blotches=0.08)


def scene(width=480, height=270, seed=0):
    """Daylight: overlapping blocks of muted colours."""
    rng = np.random.default_rng(seed)
    image = np.full((height, width, 3), 120, np.uint8)
    for _ in range(width * height // 1500):
        x, y, w, h = rng.integers(0, (width, height, 70, 70)).tolist()
        image[y : y + h, x : x + w] = rng.integers(50, 190) + rng.integers(-25, 25, 3)
    return image


def frames(images):
    return [Frame(im, i, i / 30, im.shape[1::-1]) for i, im in enumerate(images)]


def views(images, **settings):
    return [view for _, view in FrontEnd(Overrides.of(settings)).enhance_all(frames(images))]


def filmed(images, sensor=NOISY):
    rng = np.random.default_rng(1)
    return [sensor(image, rng) for image in images]


def likeness(view, clean):
    """The correlation of their brightness, which no gain changes."""
    seen = cv2.cvtColor(view.frame.image, cv2.COLOR_BGR2GRAY)
    truth = cv2.cvtColor(clean, cv2.COLOR_BGR2GRAY)
    return np.corrcoef(cv2.resize(seen, truth.shape[::-1]).ravel(), truth.ravel())[0, 1]


def test_daylight_is_untouched_however_grainy():
    gravel = np.random.default_rng(0).integers(40, 220, (270, 480, 3), np.uint8)
    for image in (scene(), gravel):
        for view in views([image] * 17):
            assert view.frame.image is image and view.treatment == Treatment()


def between_bars(image, rows=(0, 0), columns=(0, 0), black=0):
    return np.pad(image, (rows, columns, (0, 0)), constant_values=black)


@pytest.mark.parametrize(
    "bars",
    [
        dict(columns=(330, 330)),
        dict(rows=(200, 200), black=16),
        dict(rows=(150, 150), columns=(300, 300)),
        dict(columns=(0, 700)),
    ],
)
def test_black_bars_say_nothing_about_the_light(bars):
    day = between_bars(scene(152, 270), **bars)
    cv2.putText(day, "12:00", (5, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255, 255, 255))
    assert all(view.frame.image is day for view in views([day] * 3))


def test_dusk_between_bars_gets_the_gain_that_it_would_without():
    dusk = scene(152, 270) // 5
    alone, barred = (views([one])[0] for one in (dusk, between_bars(dusk, columns=(330, 330))))
    assert barred.treatment.gain == pytest.approx(alone.treatment.gain, rel=0.1)


def test_the_black_around_a_pool_of_light_is_no_bar():
    pool = np.zeros((270, 480, 1), np.float32)
    cv2.circle(pool, (240, 135), 50, 1.0, cv2.FILLED)
    night = (scene() * cv2.GaussianBlur(pool, (0, 0), 25)[..., None]).astype(np.uint8)
    assert views([night])[0].treatment.gain > 4


def test_tinted_blacks_do_not_turn_what_is_lit_the_opposite_colour():
    night = cv2.cvtColor(scene()[..., 0] // 40, cv2.COLOR_GRAY2BGR)
    night[100:180, 200:280] = 40
    bright = FrontEnd().update(night + np.array([3, 0, 2], np.uint8))
    wall, ground = bright[120:160, 220:260].mean(axis=(0, 1)), bright[:80].mean(axis=(0, 1))
    assert wall.min() > 140 and np.ptp(wall) < 6 and np.ptp(ground) < 2


@pytest.mark.parametrize("grey", [False, True])
def test_update_gives_a_bright_image_of_the_same_shape(grey):
    clean, front_end = scene(961, 541), FrontEnd()
    for dark in filmed([clean] * 4):
        image = dark[..., 1] if grey else dark
        before = image.copy()
        bright = front_end.update(image)
    assert bright.shape == image.shape and bright.dtype == np.uint8 and 28 < bright.mean() < 45
    np.testing.assert_array_equal(image, before)
    assert np.corrcoef(cv2.split(bright)[0].ravel(), clean[..., 1].ravel())[0, 1] > 0.8
    assert front_end.update(clean) is clean


@pytest.mark.parametrize(
    "image", [None, np.zeros((9, 9, 3)), np.zeros((9, 9, 4), np.uint8), np.zeros((0, 9), np.uint8)]
)
def test_update_names_what_is_no_frame(image):
    with pytest.raises(InputError, match="a frame is uint8"):
        FrontEnd().update(image)


def test_a_frame_can_be_treated_like_another():
    dark = filmed([scene()] * 3)
    view = views(dark, temporal=False)[-1]
    np.testing.assert_array_equal(
        treated_like(frames(dark)[-1], view).frame.image, view.frame.image
    )
    other = treated_like(frames(dark)[0], views(dark, temporal=True)[-1])
    assert other.frame.index == 0 and not other.treatment.temporal


def test_the_gain_drifts_by_the_clock_and_not_by_the_frame():
    brighter = scene() // 8
    brighter[:100] *= 2
    video = frames([scene() // 8] * 3 + [brighter] * 28)
    every, third = (list(FrontEnd().enhance_all(video[::step])) for step in (1, 3))
    assert every[-1][1].level > 1.1 * every[0][1].level
    assert third[-1][1].level == pytest.approx(every[-1][1].level, rel=0.01)


def test_dusk_gets_gain_alone():
    (view,) = views([scene() // 5])
    assert view.treatment._replace(gain=1.0) == Treatment()
    assert 32 < view.frame.image.mean() < 42


@pytest.mark.parametrize("seed", range(12))
def test_any_dark_camera_comes_out_bright_neutral_and_recognisable(seed):
    rng = np.random.default_rng(seed)
    size = [(320, 240), (481, 271), (270, 480), (848, 480)][seed % 4]
    sensor = DarkSensor.random(rng)
    sensor = DarkSensor(**vars(sensor) | dict(white=rng.uniform(7, 14), uneven=0.0, glare=0.0))
    clean = scene(*size, seed)
    view = views(filmed([clean] * 6, sensor))[-1]
    means = view.frame.image.mean(axis=(0, 1))
    assert view.frame.image.dtype == np.uint8 and 28 < means.mean() < 45
    assert np.ptp(means) < 0.12 * means.mean()
    assert likeness(view, clean) > 0.8


def test_each_step_can_be_overridden():
    dark = filmed([scene(960, 540)] * 3, DarkSensor(**vars(NOISY) | dict(cast=(0.7, 1, 1.5))))
    usual = views(dark)[-1]
    assert all(usual.treatment[1:4]) and usual.frame.image.shape[1] < 700
    fixed = dict(gain=3, white_balance=False, temporal=False, smoothing=False, scale=1)
    for name, value in fixed.items():
        view = views(dark, **{name: value})[-1]
        assert view.treatment == usual.treatment._replace(**{name: value})
        assert not np.array_equal(view.frame.image, usual.frame.image)
    assert FrontEnd(Overrides.of(False)).enhance(frames(dark)[0]).frame.image is dark[0]


@pytest.mark.parametrize("settings", [dict(gian=2), dict(gain=0), dict(scale=2), dict(temporal=3)])
def test_bad_settings_are_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        Overrides.of(settings)


def test_averaging_follows_a_handheld_pan():
    wide = scene(640, 320)
    clean = [wide[20 + i % 3 * 4 :, 7 * i :][:270, :480] for i in range(12)]
    dark = filmed(clean)
    alone, averaged = (
        likeness(views(dark, temporal=on, smoothing=False)[-1], clean[-1]) for on in (False, True)
    )
    assert 1 - averaged < 0.55 * (1 - alone)


def test_a_walker_leaves_no_smear():
    clean = [scene() // 2 for _ in range(12)]
    for step, image in enumerate(clean):
        image[80:200, 100 + 9 * step : 140 + 9 * step] = 230
    view = views(filmed(clean), scale=1)[-1]
    empty = views(filmed([scene() // 2] * 12), scale=1, gain=view.treatment.gain)[-1]
    rise = (view.frame.image.astype(float) - empty.frame.image)[90:190].mean(axis=(0, 2))
    body = rise[212:228].mean()
    assert view.treatment.temporal and body > 40
    assert rise[232:237].mean() > 0.8 * body and abs(rise[180:192].mean()) < 0.15 * body


def test_it_is_causal_unless_it_has_hindsight():
    clean = scene()
    dark = filmed([clean] * 8)
    np.testing.assert_array_equal(views(dark[:2])[1].frame.image, views(dark)[1].frame.image)
    assert likeness(views(dark, hindsight=True)[1], clean) > likeness(views(dark)[1], clean) + 0.01


def test_lights_that_switch_are_followed_at_once():
    day, dark = scene(), filmed([scene()] * 6)
    seen = views([day, day, *dark[:3], day, day, *dark[3:]])
    lifted = [view.frame.image.mean() for view in seen if view.frame.image is not day]
    assert min(lifted) > 28 and np.ptp(lifted) < 1
    assert [view.frame.image is day for view in seen] == [1, 1, 0, 0, 0, 1, 1, 0, 0, 0]


def test_passing_headlights_do_not_dim_the_rest():
    dark = filmed([scene()] * 24, DarkSensor())
    for step, image in enumerate(dark[4:20]):
        image[120:, 15 * step : 15 * step + 240] *= 12
    top = np.array([view.frame.image[:90].mean() for view in views(dark)])
    assert np.abs(np.diff(top)).max() < 0.03 * top[0] and top.min() > 0.85 * top[0]


def test_a_bright_sky_neither_lowers_the_gain_much_nor_tints_the_ground():
    (dark,) = filmed([scene()], DarkSensor())
    lit = dark.copy()
    lit[:50] = 250, 180, 120
    plain, with_sky = (
        views([image])[0].frame.image[-100:].mean(axis=(0, 1)) for image in (dark, lit)
    )
    np.testing.assert_allclose(with_sky, plain, rtol=0.3)
    assert np.ptp(with_sky) < 3


def test_bright_noisy_infrared_is_cleaned_and_stays_grey():
    view = views(filmed([scene()] * 4, DarkSensor(photons=3, white=200, grey=True)))[-1]
    assert view.treatment.temporal and view.treatment.gain == 1
    assert np.ptp(view.frame.image, axis=2).max() == 0


@pytest.mark.parametrize("shape", [(1, 1), (31, 500), (32, 32), (33, 900), (64, 64), (100, 101)])
def test_odd_sizes_black_frames_and_changes_of_size(shape):
    rng = np.random.default_rng(0)
    images = [np.zeros((*shape, 3), np.uint8), *rng.integers(0, 9, (3, *shape, 3), np.uint8)]
    images += [*filmed([scene()]), images[1], np.full((*shape, 3), 255, np.uint8)]
    for settings in ({}, dict(temporal=True, smoothing=True, white_balance=True, scale=0.1)):
        seen = views(images, **settings)
        assert seen[0].frame.image.max() == 0 and seen[-1].frame.image.min() > 250


def test_readers_keep_the_fractions_of_nearly_black_pictures(tmp_path):
    image = np.full((128, 192, 3), 4, np.uint8)
    image[:, ::2] = 5
    write_image(tmp_path / "1.png", image)
    write_image(tmp_path / "2.png", 20 * image)
    dark, bright = FrameFolder(tmp_path).frames((96, 64))
    assert np.all(dark.image == 4.5) and bright.image.dtype == np.uint8
    with VideoWriter(tmp_path / "a.mp4", 30) as writer:
        writer.write(np.full_like(image, 5), 0.0)
    (frame,) = Video(tmp_path / "a.mp4").frames((90, 60))
    assert frame.image.shape == (60, 90, 3)
    np.testing.assert_allclose(frame.image, 4 * 255 / 219, atol=0.05)
