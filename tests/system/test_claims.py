import errno
import json

import pytest

from steadytrack.system.claims import RECORDS, CannotWrite, Claim, NameTaken, written_in


def write(folder, source, suffixes=(".txt",), text="ours", inputs=()):
    with Claim.numbered(folder, "a", suffixes, source, inputs) as claim:
        claim.begin()
        for suffix in suffixes:
            (folder / f"{claim.title}{suffix}").write_text(text)
        claim.finish(text)
    return claim.title


def test_only_the_same_source_replaces(tmp_path):
    titles = [write(tmp_path, source, text=source) for source in ("one", "two", "one", "two")]
    assert titles == ["a", "a-2", "a", "a-2"]
    assert (tmp_path / "a.txt").read_text() == "one"


def test_a_source_that_cannot_be_read_again_is_never_replaced(tmp_path):
    assert [write(tmp_path, None) for _ in range(2)] == ["a", "a-2"]


@pytest.mark.parametrize("was_ours", [False, True])
def test_a_file_that_we_did_not_write_stays(tmp_path, was_ours):
    if was_ours:
        write(tmp_path, "one")
    (tmp_path / "a.txt").write_text("corrected")
    assert write(tmp_path, "one") == "a-2" and written_in(tmp_path) == {"a-2.txt"}
    assert (tmp_path / "a.txt").read_text() == "corrected"
    with pytest.raises(NameTaken, match=r"a\.txt was not written by"):
        Claim(tmp_path, "a", ["a.txt"], "one")


def test_a_folder_that_somebody_added_to_stays(tmp_path):
    with Claim(tmp_path, "a", ["a.people"], "one") as claim:
        claim.begin()
        (tmp_path / "a.people").mkdir()
    (tmp_path / "a.people" / "notes.txt").write_text("mine")
    write(tmp_path, "one")
    assert (tmp_path / "a.people" / "notes.txt").exists()


def test_a_rerun_leaves_its_own_outputs_and_its_inputs(tmp_path):
    write(tmp_path, "one", (".txt", ".det.txt", ".mp4"))
    write(tmp_path, "one", inputs=[tmp_path / "a.det.txt"])
    assert written_in(tmp_path) == {"a.txt", "a.det.txt"} and not (tmp_path / "a.mp4").exists()


def test_a_name_is_held_while_its_run_lasts(tmp_path):
    with Claim.numbered(tmp_path, "a", [".txt"], "one"):
        assert write(tmp_path, "one") == "a-2"


def test_the_files_of_a_killed_run_are_still_ours_and_not_finished(tmp_path):
    killed = Claim(tmp_path, "a", ["a.txt"], "one")
    killed.begin()
    (tmp_path / "a.txt").write_text("half")
    killed._lock.release()
    with Claim(tmp_path, "a", ["a.txt"], "one") as again:
        assert again.is_rerun and again.earlier_result is None


def test_a_result_is_kept_only_while_its_files_are(tmp_path):
    write(tmp_path, "one", (".txt", ".mp4"))
    with Claim(tmp_path, "a", ["a.txt"], "one") as claim:
        assert claim.earlier_result == "ours"
    (tmp_path / "a.mp4").unlink()
    with Claim(tmp_path, "a", ["a.txt"], "one") as claim:
        assert claim.earlier_result is None


def test_a_record_holds_no_path_and_cannot_reach_outside_its_folder(tmp_path):
    out = tmp_path / "out"
    write(out, tmp_path / "secret")
    record = json.loads((path := out / RECORDS / "a.json").read_text())
    assert "secret" not in path.read_text()
    (tmp_path / "mine.txt").write_text("mine")
    record["files"] |= dict.fromkeys(["../mine.txt", "..", ""], "being written")
    path.write_text(json.dumps(record))
    assert write(out, tmp_path / "secret") == "a" and (tmp_path / "mine.txt").exists()


def test_a_full_disk_names_the_folder(tmp_path):
    with (
        pytest.raises(CannotWrite, match=r"cannot write in .*No space"),
        Claim(tmp_path, "a", [], 1),
    ):
        raise OSError(errno.ENOSPC, "No space left on device")
