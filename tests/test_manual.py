"""The manual's links, names and examples work."""

import re
import shlex
import shutil
from pathlib import Path

from support.blobs import write_sequence, write_video
from support.commands import steadytrack

from steadytrack.cli import build_parser
from steadytrack.formats.mot_files import read_results, write_table
from steadytrack.system.shipped import find_config

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("projects/*/README.md")]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "(?:bash|sh|shell)")).replace("\\\n", " ").splitlines()
    return [
        shlex.split(line, comments=True)[1:] for line in lines if line.startswith("steadytrack ")
    ]


def test_links_lead_somewhere():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page}: {name}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]
                assert anchor in anchors, f"{page}: {name}#{anchor}"


def test_the_table_of_equations_names_real_code_and_tests():
    files = [*ROOT.glob("projects/**/*.py"), *ROOT.glob("tests/**/*.py")]
    known = {path.name for path in files}
    known.update(*(re.findall(r"(?:def|class) (\w+)", path.read_text()) for path in files))
    text = (ROOT / "docs" / "papers.md").read_text()
    rows = re.findall(r"^\|[^|]*(\|.*`test_.*)", text, re.MULTILINE)
    names = re.findall(r"(?<!\[)`([\w.]+)`", "".join(rows))
    assert len(rows) > 20
    assert not [one for one in names if one not in known and not set(one.split(".")) <= known]


def test_every_command_in_the_manual_parses_and_names_a_real_config():
    found = [command for page in PAGES for command in commands(page)]
    assert len(found) > 10
    for command in found:
        args = build_parser().parse_args(command)
        if command[0] in ("train", "test"):
            assert find_config(args.config.removeprefix("configs/"))


def test_the_examples_of_tracking_and_scoring_run(blob_checkpoint, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_table("labels.txt", write_video(tmp_path / "street.mp4", 10, seed=20))
    shutil.copy(blob_checkpoint, "model.pth")
    names = "tracking", "dark-footage", "scoring", "training"
    pages = [ROOT / "docs" / f"{name}.md" for name in names]
    for command in (command for page in pages for command in commands(page)):
        # The default model would have to be downloaded.
        needs_default = command[0] == "track" and "--model" not in command
        steadytrack(*command, *["--checkpoint", "model.pth"] * needs_default)
    assert '"HOTA"' in capsys.readouterr().out and (tmp_path / "dark.mp4").is_file()
    for code in blocks(pages[0], "python"):
        exec(code, {})
    assert "[1 2]" in capsys.readouterr().out


def test_the_examples_of_adapting_and_tuning_run(blob_checkpoint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["monday", "tuesday", "wednesday", "my_video"], start=20):
        write_video(tmp_path / f"{name}.mp4", 20, seed)
    write_sequence(tmp_path / "my_sequences" / "a", 12, seed=20)
    quicker = dict(adapt=["--minutes", 0.01], tune=["--trials", 2])
    for page in ("adapting", "tracker"):
        for command in commands(ROOT / "docs" / f"{page}.md"):
            if command[0] in ("adapt", "label", "track") and "--checkpoint" not in command:
                command += ["--checkpoint", blob_checkpoint]
            steadytrack(*command, *quicker.get(command[0], []))
    assert len(read_results("tracks/wednesday.txt")) and len(read_results("runs/my_video.txt"))


def test_the_examples_of_the_tracker_alone_run(capsys):
    for page in (ROOT / "README.md", ROOT / "docs" / "tracker.md"):
        for code in blocks(page, "python"):
            exec(code, {})
    assert "[1]" in capsys.readouterr().out


def test_the_example_of_inheriting_a_config_loads(tmp_path):
    from mmengine import Config

    (tmp_path / "mine.py").write_text(blocks(ROOT / "docs" / "training.md", "python")[0])
    sources = Config.fromfile(tmp_path / "mine.py").train_dataloader.dataset.sources
    assert (sources[0].data_root, sources[1].data_root[1]) == ("my/labelled", "my/stills")
