from support.blobs import write_sequence, write_video
from support.commands import refusal, steadytrack

from steadytrack.media.video import Video


def test_the_videos_in_a_folder_are_darkened(tmp_path):
    write_video(tmp_path / "day" / "door" / "a.mov", 3)
    steadytrack("darken", tmp_path / "day", tmp_path / "night")
    frames = list(Video(tmp_path / "night" / "door" / "a.mp4").frames())
    assert len(frames) == 3 and frames[0].image.mean() < 50
    assert not (tmp_path / "night" / "door" / "a.mov").exists()


def test_a_folder_begun_from_another_source_of_the_same_name_is_refused(tmp_path):
    first, second = (write_sequence(tmp_path / name / "cam", 2) for name in ("monday", "tuesday"))
    steadytrack("darken", first, tmp_path / "night")
    assert "holds other files" in refusal("darken", second, tmp_path / "night")
    (lost := tmp_path / "night" / "img1" / "000002.jpg").unlink()
    steadytrack("darken", first, tmp_path / "night")
    assert lost.exists()


def test_a_frame_that_has_changed_is_darkened_again(tmp_path):
    copy = tmp_path / "night" / "img1" / "000001.jpg"
    contents = []
    for seed in (0, 1):
        steadytrack("darken", write_sequence(tmp_path / "day", 1, seed), tmp_path / "night")
        contents.append(copy.read_bytes())
    assert contents[0] != contents[1]
