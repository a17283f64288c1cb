import numpy as np
import pytest

from steadytrack.media.frames import FrameFolder
from steadytrack.media.images import write_image
from steadytrack.structures.detections import Detections
from steadytrack.structures.frames import Frame
from steadytrack.workflows.adapt.pseudo_labels import label_stretch
from steadytrack.workflows.adapt.stretches import spread_stretches
from steadytrack.workflows.adapt.teacher import detect_augmented

PERSON, DOG = 0, 16
FRAMES = [Frame(np.zeros((100, 200, 3), np.uint8), i, i / 10, (400, 200)) for i in range(30)]


def walker(step):
    return [20 + 4 * step, 20, 50 + 4 * step, 100]


def labels_of(*objects, tracked=(PERSON,)):
    """Each object gives (box, score, class) for a step, or None."""
    found = []
    for step in range(len(FRAMES)):
        rows = [row for one in objects if (row := one(step))]
        boxes, scores, classes = (np.array([row[k] for row in rows], float) for k in range(3))
        found.append(Detections(boxes.reshape(-1, 4), scores, classes.astype(int)))
    return label_stretch(FRAMES, found, tracked, PERSON)


def test_weak_boxes_and_short_gaps_on_a_track_are_people():
    labelled = labels_of(
        lambda s: None if s in (14, 15) else (walker(s), 0.15 if s % 3 else 0.8, 0)
    )
    for step, frame in enumerate(labelled):
        np.testing.assert_allclose(2 * frame.boxes, [walker(step)], atol=4)
        assert not len(frame.undecided)


def test_a_teacher_that_never_scores_above_a_half_still_starts():
    assert all(len(frame.boxes) == 1 for frame in labels_of(lambda s: (walker(s), 0.3, 0))[2:])


@pytest.mark.parametrize(
    "thing",
    [
        lambda s: ([300, 60, 320, 180], 0.4, PERSON),
        lambda s: ([200 + 4 * s, 150, 260 + 4 * s, 190], 0.4, PERSON),
        lambda s: ([300, 60, 340, 180], 0.9, PERSON) if s == 9 else None,
    ],
    ids=["a post", "a low animal", "a flicker"],
)
def test_doubtful_things_are_undecided(thing):
    frame = labels_of(lambda s: (walker(s), 0.6, PERSON), thing)[9]
    assert len(frame.boxes) == len(frame.undecided) == 1
    np.testing.assert_allclose(2 * frame.undecided, [thing(9)[0]], atol=4)


def test_someone_who_stands_still_in_plain_sight_is_a_person():
    assert len(labels_of(lambda s: (walker(0), 0.7, PERSON))[9].boxes) == 1


def test_what_is_more_a_dog_than_a_person_is_background():
    frame = labels_of(lambda s: (walker(s), 0.6, PERSON), lambda s: (walker(s), 0.7, DOG))[9]
    assert len(frame.boxes) == len(frame.undecided) == 0


def test_each_tracked_class_is_labelled_and_only_people_must_be_upright():
    def dog(step):
        return [200 + 4 * step, 150, 260 + 4 * step, 190], 0.4, DOG

    frame = labels_of(lambda s: (walker(s), 0.6, PERSON), dog, tracked=(PERSON, DOG))[9]
    assert frame.labels[np.argsort(frame.boxes[:, 0])].tolist() == [PERSON, DOG]


def test_augmented_detections_are_mirrored_back_and_merged():
    class Bright:
        def detect(self, frames, alone):
            rows, columns = np.nonzero(frames[0].image[..., 0] > 127)
            box = np.array([[columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]])
            score = 0.2 if frames[0].image.shape[1] < 200 else 0.6
            return [Detections(box / frames[0].scale[0], np.array([score]), np.array([0]))]

    image = np.zeros((100, 200, 3), np.uint8)
    image[20:80, 30:60] = 255
    boxes, scores, _ = detect_augmented(Bright(), Frame(image, 0, 0.0, (400, 200)))
    np.testing.assert_allclose(boxes, [[60, 40, 120, 160]], atol=1.5)
    assert scores == pytest.approx([0.6])


def test_a_box_that_changes_size_with_the_zoom_is_one_object():
    class Unsteady:
        def detect(self, frames, alone):
            is_plain = frames[0].image.shape[1] == 200
            box = [90.0, 10, 110, 90] if is_plain else [90.0, 10, 110, 45]
            return [Detections(np.array([box]), np.array([0.8]), np.array([0]))]

    frame = Frame(np.zeros((100, 200, 3), np.uint8), 0, 0.0, (200, 100))
    assert detect_augmented(Unsteady(), frame).scores == pytest.approx([0.8])


def test_the_first_stretches_are_spread_over_sources_and_time(tmp_path):
    write_image(tmp_path / "1.png", FRAMES[0].image)
    long, short = FrameFolder(tmp_path), FrameFolder(tmp_path)
    long.length = 30 * 600
    stretches = spread_stretches([long, short])
    assert [stretch.source for stretch in stretches[:3]] == [long, short, long]
    assert np.histogram([s.start for s in stretches[:9] if s.source is long], 4, (0, 600))[0].all()
    spans = sorted((s.start, s.end) for s in stretches if s.source is long)
    assert [start for start, _ in spans] == [0, *(end for _, end in spans[:-1])]


def test_footage_that_cannot_seek_is_decoded_once_for_all_its_stretches(tmp_path):
    for number in range(48):
        write_image(tmp_path / f"{number}.png", FRAMES[0].image)
    source, starts = FrameFolder(tmp_path), []
    source.frame_rate, source.can_seek, read = 1.0, False, source.raw_frames
    source.raw_frames = lambda start: starts.append(start) or read(start)
    stretches = spread_stretches([source])
    seen = [[frame.index for frame in stretch.views((200, 100))] for stretch in stretches]
    assert seen == np.arange(48).reshape(4, 12).tolist() and starts == [0]
    assert next(stretches[1].views((200, 100))).index == 12
