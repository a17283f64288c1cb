"""The manual's links, names and examples work."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.blobs import write_sequence, write_video
from support.commands import steadytrack
from support.detectors import write_mean_colour_model
from support.finetuning import slow_steps
from support.generated import write_public_downloads
from support.labelled import yolo_set
from support.processes import run
from support.readmes import shortening, write_coco_weights

from steadytrack.cli import build_parser
from steadytrack.formats.mot_files import read_results, write_table
from steadytrack.system.shipped import find_config

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("projects/*/README.md")]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page, program="steadytrack"):
    lines = "".join(blocks(page, "(?:bash|sh|shell)")).replace("\\\n", " ").splitlines()
    calls = (line for line in lines if line.startswith(f"{program} "))
    return [shlex.split(line, comments=True)[1:] for line in calls]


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


def test_the_commands_and_the_python_api_run(blob_checkpoint, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_table("labels.txt", write_video(tmp_path / "street.mp4", 10, seed=20))
    shutil.copy(blob_checkpoint, "model.pth")
    write_mean_colour_model(tmp_path / "osnet.onnx")
    for seed, name in enumerate(["monday", "tuesday", "wednesday", "my_video", "recordings/a"], 20):
        write_video(tmp_path / f"{name}.mp4", 20, seed)
    write_sequence(tmp_path / "my_sequences" / "a", 12, seed=20)
    Path("zones.json").write_text(blocks(ROOT / "docs" / "cameras.md", "json")[0])
    names = "tracking", "dark-footage", "scoring", "training", "adapting", "tracker", "cameras"
    pages = [ROOT / "docs" / f"{name}.md" for name in names]
    quicker = dict(adapt=["--minutes", 0.01], tune=["--trials", 2])
    for command in (command for page in pages for command in commands(page)):
        if "://" in command[1]:  # These need real cameras.
            continue
        if command[0] in ("adapt", "label", "track") and "--checkpoint" not in command:
            command += ["--checkpoint", "model.pth"]  # The default would have to be downloaded.
        steadytrack(*command, *quicker.get(command[0], []))
    assert '"HOTA"' in capsys.readouterr().out and (tmp_path / "dark.mp4").is_file()
    assert len(read_results("tracks/wednesday.txt")) and len(read_results("runs/my_video.txt"))
    assert Path("night/visits.html").is_file() and Path("night/a.zones.csv").is_file()
    for code in blocks(pages[0], "python"):
        exec(code, {})
    assert "[1 2]" in capsys.readouterr().out


def test_the_readme_tracks_and_fine_tunes(blob_checkpoint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "night.mp4", 10, seed=20)
    yolo_set(tmp_path / "my_labels", range(24), range(24, 30))
    for command in commands(ROOT / "README.md"):
        if "--checkpoint" not in command:
            command += ["--checkpoint", blob_checkpoint]
        with slow_steps(300):
            steadytrack(*command)
    assert Path("tuned/model.pth").is_file() and len(read_results("tracks/night.txt"))


@pytest.mark.slow
def test_the_readme_trains_and_tests_with_mim(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("STEADYTRACK_DATA", raising=False)
    write_public_downloads(Path("data"))
    write_coco_weights("data/yolox_nano_coco.pth", "yolox-nano_1xb8-8e_night")
    for command in commands(ROOT / "README.md", "mim"):
        printed = run("mim", *command, "--cfg-options", *shortening(command[2], "data"), cwd=".")
    assert "track/HOTA" in printed


def test_an_export_tracks_as_its_page_says(blob_checkpoint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "street.mp4", 10, seed=20)
    shutil.copy(blob_checkpoint, "model.pth")
    for command in commands(ROOT / "docs" / "models.md"):
        steadytrack(*command)
    assert len(read_results("tracks/street.txt"))


def test_the_default_recipe_trains_from_the_public_downloads(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("STEADYTRACK_DATA", raising=False)
    write_public_downloads(Path("data"))
    write_coco_weights("data/yolox_nano_coco.pth", "yolox-nano_1xb8-8e_night")
    ((verb, name),) = commands(ROOT / "docs" / "recipe.md")
    steadytrack(verb, name, "--cfg-options", *shortening(name, "data"))
    assert Path("work_dirs", name, "iter_1500.pth").is_file()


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


def test_a_new_detector_and_a_new_output_are_one_file_each(tmp_path):
    from onnx import TensorProto, helper, save

    rows = helper.make_tensor("rows", TensorProto.FLOAT, (1, 1, 5), [10, 10, 30, 50, 0.9])
    graph = helper.make_graph(
        [helper.make_node("Constant", [], ["rows"], value=rows)],
        "one box",
        [helper.make_tensor_value_info("image", TensorProto.FLOAT, (1, 3, 128, 192))],
        [helper.make_tensor_value_info("rows", TensorProto.FLOAT, (1, 1, 5))],
    )
    opsets = [helper.make_opsetid("", 17)]
    save(helper.make_model(graph, opset_imports=opsets, ir_version=8), tmp_path / "mine.onnx")
    write_video(tmp_path / "a.mp4", 10)
    script = ["import sys, steadytrack.cli"]
    for code in blocks(ROOT / "docs" / "architecture.md", "python"):
        path = Path(code.splitlines()[0].removeprefix("# "))
        (folder := tmp_path / path.parent.name).mkdir()
        (folder / path.name).write_text(code)
        package = ".".join(["steadytrack", *path.parent.parts])
        script.append(f"import {package} as package; package.__path__.append({str(folder)!r})")
    program = "\n".join([*script, "steadytrack.cli.main()"])
    track = "track", "a.mp4", "--model", "mine.onnx", "--out", "out", "--occupancy"
    subprocess.run([sys.executable, "-c", program, *track], cwd=tmp_path, check=True)
    assert (tmp_path / "out" / "a.occupancy.csv").read_text().endswith("0.300,1\n")
