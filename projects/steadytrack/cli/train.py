"""Train a model. The flags are those of MMDetection's tools/train.py."""

import argparse

from steadytrack.cli._job import add_job_arguments, build_runner, job_config
from steadytrack.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_arguments(parser)
    parser.add_argument(
        "--amp", action="store_true", help="float16 on a GPU; bfloat16 on a CPU that has it"
    )
    parser.add_argument(
        "--auto-scale-lr", action="store_true", help="scale the learning rate with the batch"
    )
    parser.add_argument(
        "--resume",
        nargs="?",
        const="auto",
        metavar="CHECKPOINT",
        help="go on from this checkpoint, or from the last one in the work folder if there is one",
    )


def run(args: argparse.Namespace) -> None:
    config = job_config(args)

    from steadytrack.mm.engine.checkpoints import latest_checkpoint

    if not config.get("train_dataloader"):
        raise InputError(f"{args.config} has nothing to train: it sets no train_dataloader")
    if args.amp:
        config.optim_wrapper.type = "AmpOptimWrapper"
    if args.auto_scale_lr:
        if "base_batch_size" not in (config.get("auto_scale_lr") or {}):
            raise InputError("--auto-scale-lr needs auto_scale_lr.base_batch_size in the config")
        config.auto_scale_lr.enable = True
    resume_from = latest_checkpoint(config.work_dir) if args.resume == "auto" else args.resume
    if resume_from:
        config.resume, config.load_from = True, str(resume_from)
    build_runner(config).train()
