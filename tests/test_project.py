"""The import directions hold, and the manual's links and examples work."""

import ast
import re
import shlex
import shutil
from pathlib import Path

import pytest
from support.blobs import write_video
from support.commands import steadytrack

from steadytrack.cli import build_parser
from steadytrack.data.mot_files import write_table
from steadytrack.shipped import find_config

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("projects/*/README.md")]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "(?:bash|sh|shell)")).replace("\\\n", " ").splitlines()
    return [
        shlex.split(line, comments=True)[1:] for line in lines if line.startswith("steadytrack ")
    ]


@pytest.mark.parametrize(
    ("package", "forbidden"),
    [
        ("steadytrack", {"crtrack", "consistencytrack"}),
        ("crtrack", {"consistencytrack"}),
        ("consistencytrack", {"crtrack"}),
        ("steadytrack/association", {"torch", "mmdet", "mmengine", "mmcv"}),
        ("steadytrack/front_end", {"torch", "mmdet", "mmengine", "mmcv"}),
    ],
)
def test_imports_run_one_way(package, forbidden):
    imported = set()
    for path in (ROOT / "projects" / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.split(".")[0])
    assert imported and not imported & forbidden


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page}: {target}"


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


def test_the_example_of_inheriting_a_config_loads(tmp_path):
    from mmengine import Config

    (tmp_path / "mine.py").write_text(blocks(ROOT / "docs" / "training.md", "python")[0])
    sources = Config.fromfile(tmp_path / "mine.py").train_dataloader.dataset.sources
    assert (sources[0].data_root, sources[1].data_root[1]) == ("my/labelled", "my/stills")
