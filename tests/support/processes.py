"""Small jobs as config files, for the real launchers to run in other processes."""

import atexit
import json
import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import torch
from mmdet.registry import HOOKS
from mmengine.hooks import Hook

from steadytrack.system.files import replacing
from support.blobs import SIZE, write_sequence
from support.jobs import semi_config, small_config

BIN = Path(sys.executable).parent
CHECKOUT = Path(__file__).parents[2]
TOOLS = CHECKOUT / "tools"
PAIRED = "consistencytrack_yolox-nano_1xb6-3k_night"


@HOOKS.register_module()
class RankProbe(Hook):
    """Leaves what each rank saw and ended with in `rank<N>.pt` in the work folder."""

    def __init__(self, silence_rank=None):
        self.silence_rank, self.steps = silence_rank, []

    def before_train(self, runner):
        if runner.rank == self.silence_rank:
            runner.model.module.pseudo_score = 2.0

    def after_train_iter(self, runner, batch_idx, data_batch=None, outputs=None):
        samples = data_batch["data_samples"]
        branches = samples if isinstance(samples, dict) else {}
        seen = {
            name: [s.img_path for s in part if s is not None] for name, part in branches.items()
        }
        self.steps.append(dict(seen=seen, losses={k: v.item() for k, v in outputs.items()}))

    def after_train(self, runner):
        state = dict(
            steps=self.steps,
            weights=runner.model.module.state_dict(),
            parameters=[name for name, _ in runner.model.module.named_parameters()],
            best=[hook.best_score for hook in runner.hooks if hasattr(hook, "best_score")],
            searches=runner.model.find_unused_parameters,
        )
        # A test may cancel the job as soon as this file appears.
        with replacing(Path(runner.work_dir, f"rank{runner.rank}.pt")) as scratch:
            torch.save(state, scratch)


@atexit.register
def _report_gloo_threads():
    """A rank imports this module before it joins its group, so this runs after it has left."""
    names = [path.read_text() for path in Path("/proc/self/task").glob("*/comm")]
    if "RANK" in os.environ:
        print(f"gloo threads at exit: {sum('gloo' in name for name in names)}", flush=True)


@contextmanager
def one_rank(config):
    """Runs a job in this process as a launcher would, with DDP and a process group."""
    config.launcher = "pytorch"
    layout = dict(RANK="0", LOCAL_RANK="0", WORLD_SIZE="1", GLOO_SOCKET_IFNAME="lo")
    layout.update(MASTER_ADDR="127.0.0.1", MASTER_PORT=str(free_port()))
    with mock.patch.dict(os.environ, layout):
        try:
            yield
        finally:
            if torch.distributed.is_initialized():
                torch.distributed.destroy_process_group()


def training_config(method, data_root, folder, probe=None, start=None):
    """Write a config that trains `crtrack` or `consistencytrack` for a few steps."""
    if method == "crtrack":
        config = semi_config(data_root, folder / "work")
        config.val_dataloader.dataset.frame_step = 1
    else:
        config = small_config(PAIRED, data_root, folder / "work", size=SIZE)
        config.train_cfg.max_iters = 3
    config.load_from = start and str(start)
    if probe is not None:
        config.custom_imports.imports.append(__name__)
        config.custom_hooks = [*config.get("custom_hooks", []), dict(type="RankProbe", **probe)]
    config.dump(folder / f"{method}.py")
    return folder / f"{method}.py"


def three_videos_config(folder, lengths=(5, 40, 20)):
    """Write a config that tests `blob_checkpoint` on videos of these lengths."""
    for seed, length in enumerate(lengths):
        write_sequence(folder / "videos" / f"video{seed}", length, seed)
    config = small_config("demo_crtrack", folder, folder / "work", size=SIZE)
    config.test_dataloader.dataset.update(data_root=str(folder / "videos"), split="all")
    config.test_evaluator[0].offline = True
    config.custom_imports.imports.append(__name__)
    config.dump(folder / "three_videos.py")
    return folder / "three_videos.py"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def environment(**variables):
    return {
        **os.environ,
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(CHECKOUT / "tests"),
        "CUDA_VISIBLE_DEVICES": "",
        "GLOO_SOCKET_IFNAME": "lo",
        "MASTER_ADDR": "127.0.0.1",
        "PORT": str(free_port()),
        **{name: str(value) for name, value in variables.items()},
    }


def run(*command, cwd, timeout=400, **variables):
    """Run a command with this environment's programs, and return all that it printed."""
    done = subprocess.run(
        [str(part) for part in command],
        cwd=cwd,
        env=environment(**variables),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=timeout,
    )
    assert done.returncode == 0, done.stdout[-5000:]
    return done.stdout


def results_in(work_dir):
    """The track files and the scores that a test run left."""
    tracks = {str(p.relative_to(work_dir)): p.read_text() for p in work_dir.glob("tracks/**/*.txt")}
    (path,) = work_dir.glob("2*/2*.json")
    scores = {key: value for key, value in json.loads(path.read_text()).items() if "/" in key}
    return tracks, scores
