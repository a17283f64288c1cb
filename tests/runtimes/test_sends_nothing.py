"""Runs in a network namespace with no route, where the kernel counts each attempt to send."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from support.blobs import write_video
from support.detectors import write_constant_network

ISOLATED = "unshare", "--map-root-user", "--net"
COUNTERS = "/proc/net/snmp"
TRACK = """
import sys
from steadytrack import VideoTracker
from steadytrack.cli import main

for model in sys.argv[1:]:
    if "hf:" in model:  # Where PEFT is installed, transformers also looks for an adapter.
        from transformers.models.auto import auto_factory
        auto_factory.is_peft_available = lambda: True
    main(["track", "a.mp4", "--out", "out", *model.split()])
next(VideoTracker(lambda image: ([], [], [])).track("a.mp4"))
print("imported:", *sorted({"torch", "mmdet", "mmengine"} & set(sys.modules)))
"""


def run_isolated(folder, script, *arguments):
    """The lines that the script printed, and how often anything in it tried to send."""
    kept = ("PATH", "PYTHONPATH", "OMP_NUM_THREADS", "LD_LIBRARY_PATH", "CUDA_VISIBLE_DEVICES")
    environment = {name: os.environ[name] for name in kept if name in os.environ}
    environment |= dict(HOME=str(folder / "home"), HF_HOME=str(folder / "hugging-face"))
    # The counters are read after Python has ended, since libraries may send as they unload.
    command = *ISOLATED, "sh", "-ec", f'"$@"; cat {COUNTERS}', "sh", sys.executable, "-c", script
    lines = subprocess.check_output(
        [*command, *arguments], cwd=folder, env=environment, text=True
    ).splitlines()
    names, counts = (line.split() for line in lines if line.startswith("Ip: "))
    return lines, int(counts[names.index("OutNoRoutes")])


@pytest.fixture
def folder(tmp_path):
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"]).returncode:
        pytest.skip("no network namespaces here")
    (tmp_path / "home").mkdir()
    attempt = "import socket; socket.socket().connect_ex(('127.0.0.1', 9))"
    if run_isolated(tmp_path, attempt)[1] == 0:
        pytest.skip("this kernel does not count attempts to send")
    return tmp_path


def cache_hub_model(home):
    """Lays a tiny detector out as a download from the hub leaves it, if transformers is here."""
    try:
        from transformers import YolosConfig, YolosForObjectDetection, YolosImageProcessor
    except ImportError:
        return []
    repository = home / "hub" / "models--someone--tiny"
    sizes = dict(hidden_size=8, num_hidden_layers=1, num_attention_heads=1, intermediate_size=8)
    network = YolosForObjectDetection(YolosConfig(**sizes, image_size=[64, 64]))
    for part in (network, YolosImageProcessor()):
        part.save_pretrained(repository / "snapshots" / ("a" * 40))
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("a" * 40)
    return ["--model hf:someone/tiny --size 96x64"]


def test_track_sends_nothing_and_a_second_run_needs_no_torch(folder, blob_checkpoint):
    write_video(folder / "a.mp4", 3)
    shutil.copy(blob_checkpoint, folder / "model.pth")
    outputs = dict(dets=np.zeros((1, 5), np.float32), labels=np.zeros(1, np.int64))
    write_constant_network(folder / "a.onnx", outputs)

    ours = "--checkpoint model.pth"
    lines, attempts = run_isolated(folder, TRACK, ours, *cache_hub_model(folder / "hugging-face"))
    assert attempts == 0 and "imported: mmdet mmengine torch" in lines
    lines, attempts = run_isolated(folder, TRACK, "--model a.onnx", ours)
    assert attempts == 0 and "imported:" in lines

    home = folder / "home"
    written = {path.relative_to(home).parts[:2] for path in home.rglob("*") if path.is_file()}
    # MMEngine imports Matplotlib, which keeps a list of fonts, and YAPF, which keeps its grammar.
    assert written - {(".cache", "matplotlib"), (".cache", "YAPF")} == {(".cache", "steadytrack")}
