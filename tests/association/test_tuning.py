"""Stored detections: tracking them, tuning on them, and the scores on the reference data."""

import pytest

from steadytrack import Tracker
from steadytrack.association import Settings, load_preset
from steadytrack.cli import main
from steadytrack.formats.mot_files import write_table
from steadytrack.pipeline.stored import track_detections
from steadytrack.structures.box_table import BoxTable
from steadytrack.workflows.tune import hold_out, load_clips, score_clips


def write_sequence(root, name, first_frame=1):
    """Somebody who is hidden for longer than the default remembers, again and again."""
    frames = [first_frame + step for step in range(900) if step % 150 < 15]
    boxes = [[100, 100, 140, 200]] * len(frames)
    write_table(root / name / "gt" / "gt.txt", BoxTable.of(frames, 1, boxes))
    write_table(root / name / "det" / "det.txt", BoxTable.of(frames, -1, boxes, 0.9))


def tune(*arguments):
    main(["tune", *map(str, arguments)])


def test_empty_frames_age_tracks_and_long_silences_are_skipped():
    frames = [1, 2, 30, 9_000_000, 9_000_001]
    tracks = track_detections(BoxTable.of(frames, -1, [[0, 0, 40, 100]] * 5, 0.9, 3))
    assert tracks.frames.tolist() == frames and tracks.ids.tolist() == [1, 1, 1, 2, 2]
    assert set(tracks.classes) == {3}
    assert len(track_detections(BoxTable.of(), offline=True)) == 0


@pytest.mark.parametrize("sequences", [1, 3])
def test_tune_writes_a_preset_that_is_better_on_what_it_held_out(sequences, tmp_path, capsys):
    for number in range(sequences):
        write_sequence(tmp_path / "data", f"clip{number}")
    tune(tmp_path / "data", "--out", tmp_path / "mine.json", "--trials", 12)
    assert Tracker.from_preset(tmp_path / "mine.json").settings.max_age >= 135

    fitted, held = hold_out(load_clips(tmp_path / "data"))
    assert sum(len(clip.labels) for clip in fitted + held) == 90 * sequences
    lines = capsys.readouterr().out.splitlines()
    shown = [float(line.split()[3]) for line in lines if line.startswith("held out,")]
    assert shown == [pytest.approx(score_clips(held, Settings())["HOTA"], abs=0.01), 100]


def test_tune_reads_saved_detections_and_says_when_it_did_not_help(tmp_path, capsys):
    frames, boxes = range(372, 402), [[0, 0, 40, 100]] * 30
    write_table(tmp_path / "clip" / "gt" / "gt.txt", BoxTable.of(frames, 1, boxes))
    (tmp_path / "clip" / "seqinfo.ini").write_text("[Sequence]\nseqLength=30\n")
    write_table(tmp_path / "saved" / "clip.det.txt", BoxTable.of(range(1, 31), -1, boxes, 0.9))
    options = "--detections", tmp_path / "saved", "--preset", "ocsort", "--trials", 2
    tune(tmp_path / "clip", "--out", tmp_path / "mine.json", *options)
    assert "prefer ocsort" in capsys.readouterr().out
    assert load_preset(tmp_path / "mine.json").reupdate


def test_tune_refuses_bad_input_and_destroys_nothing(tmp_path):
    write_sequence(tmp_path, "clip")
    clip, out = tmp_path / "clip", tmp_path / "mine.json"
    labels = (clip / "gt" / "gt.txt").read_text()
    write_table(tmp_path / "other" / "clip.txt", BoxTable.of([900], -1, [[0, 0, 9, 9]]))
    for arguments, message in [
        (("--out", clip / "gt" / "gt.txt"), "so it is not replaced"),
        (("--out", out, "--detections", tmp_path), "no such file"),
        (("--out", out, "--detections", tmp_path / "other"), "frames 900 to 900"),
        (("--out", out, "--trials", 0), "at least 1"),
    ]:
        with pytest.raises(SystemExit, match=message):
            tune(clip, *arguments)
    assert (clip / "gt" / "gt.txt").read_text() == labels and not out.exists()


@pytest.mark.parametrize(
    ("data", "preset", "offline", "lowest", "highest"),
    [
        ("MOT17-val-half", "ocsort", False, 66.0, 67.0),
        ("MOT17-val-half", "bytetrack", False, 67.0, 68.0),
        ("MOT17-val-half", "default", False, 70.0, 100),
        ("MOT17-val-half", "default", True, 72.5, 100),
        ("DanceTrack-val-13", "default", False, 51.0, 100),
        ("DanceTrack-val-13", "erratic", False, 55.0, 100),
        ("KITTI-cars", "default", False, 71.0, 100),
        ("KITTI-cars", "bytetrack", False, 68.0, 100),
    ],
)
def test_reference_scores(reference_data, data, preset, offline, lowest, highest):
    scores = score_clips(load_clips(reference_data / data), load_preset(preset), offline)
    assert lowest <= scores["HOTA"] <= highest
