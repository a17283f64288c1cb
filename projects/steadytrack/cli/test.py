"""Score a model. The flags are those of MMDetection's tools/test.py."""

import argparse
from typing import TYPE_CHECKING

from steadytrack.cli._job import add_job_arguments, build_runner, job_config
from steadytrack.errors import InputError

if TYPE_CHECKING:
    from mmengine.config import Config


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_arguments(parser)
    parser.add_argument(
        "checkpoint", nargs="?", help="default: the last one that training left in the work folder"
    )
    parser.add_argument("--out", help="a .pkl file for the predictions")
    parser.add_argument("--show", action="store_true", help="show each prediction in a window")
    parser.add_argument("--show-dir", help="a folder for pictures of the predictions")
    parser.add_argument("--wait-time", type=float, default=2, help="seconds to show each")
    parser.add_argument("--tta", action="store_true", help="use the config's tta_model")


def run(args: argparse.Namespace) -> None:
    if args.out and not args.out.endswith((".pkl", ".pickle")):
        raise InputError(f"--out must name a .pkl file, not {args.out}")
    config = job_config(args)

    from mmdet.engine.hooks.utils import trigger_visualization_hook
    from mmengine.evaluator import DumpResults

    from steadytrack.mm.engine.checkpoints import latest_checkpoint

    # The config's own load_from is where training starts, not what it made.
    checkpoint = args.checkpoint or latest_checkpoint(config.work_dir)
    config.load_from, config.resume = checkpoint and str(checkpoint), False
    if args.show or args.show_dir:
        config = trigger_visualization_hook(config, args)
    if args.tta:
        _use_test_time_augmentation(config)
    runner = build_runner(config)
    if args.out:
        runner.test_evaluator.metrics.append(DumpResults(args.out))
    runner.test()


def _use_test_time_augmentation(config: "Config") -> None:
    if "tta_model" not in config or "tta_pipeline" not in config:
        raise InputError("--tta needs tta_model and tta_pipeline in the config")
    config.model = dict(config.tta_model, module=config.model)
    config.test_dataloader.dataset.pipeline = config.tta_pipeline
