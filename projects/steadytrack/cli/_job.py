"""What `train` and `test` share: MMDetection's flags, and the config that they describe."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING

from steadytrack.errors import InputError
from steadytrack.system.allocator import import_for_good
from steadytrack.system.shipped import find_config

if TYPE_CHECKING:
    from mmengine.config import Config
    from mmengine.runner import Runner


def add_job_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", help="a config file, or the name of a shipped one")
    parser.add_argument("--work-dir", help="for logs and results (default: work_dirs/CONFIG)")
    parser.add_argument(
        "--cfg-options",
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help='change settings, such as train_cfg.max_epochs=3 or key="[a,b]"',
    )
    parser.add_argument("--launcher", choices=("none", "pytorch", "slurm", "mpi"), default="none")
    parser.add_argument("--local-rank", "--local_rank", type=int, default=0)


def job_config(args: argparse.Namespace) -> "Config":
    path = find_config(args.config)
    if malformed := [option for option in args.cfg_options if "=" not in option]:
        raise InputError(f"--cfg-options takes KEY=VALUE, not {malformed[0]!r}")
    os.environ.setdefault("LOCAL_RANK", str(args.local_rank))
    import_for_good("steadytrack.components")

    from mmengine.config import DictAction

    from steadytrack.mm.engine.configs import read_config

    parser = argparse.ArgumentParser()
    parser.add_argument("options", nargs="*", action=DictAction)
    config = read_config(path)
    config.merge_from_dict(parser.parse_args(args.cfg_options).options)
    config.launcher = args.launcher
    default_folder = config.get("work_dir") or str(Path("work_dirs", Path(path).stem))
    config.work_dir = args.work_dir or default_folder
    return config


def build_runner(config: "Config") -> "Runner":
    from mmdet.registry import RUNNERS

    config.setdefault("runner_type", "SteadyRunner")
    return RUNNERS.build(config)
