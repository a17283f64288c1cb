"""The flags that choose a model."""

import argparse
import logging
import math
import re

from steadytrack.runtimes.devices import DEVICES
from steadytrack.runtimes.zoo import DEFAULT_MODEL, MODEL_NAMES


def add_model_arguments(
    parser: argparse.ArgumentParser, with_classes: bool = True, with_device: bool = True
) -> None:
    parser.add_argument(
        "--model",
        metavar="NAME_OR_FILE",
        help=f"{', '.join(MODEL_NAMES)}, hf:NAME, a config, an ONNX file or an export (default: "
        f"the checkpoint's own model; with no checkpoint, {DEFAULT_MODEL})",
    )
    parser.add_argument("--checkpoint", metavar="FILE")
    if with_classes:
        parser.add_argument(
            "--classes",
            nargs="+",
            metavar="NAME",
            help="what to track, or all (default: people for a general model such as COCO's, "
            "and every class of any other)",
        )
    if with_device:
        add_device_argument(parser)


def add_device_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", help=f"{DEVICES} (default: CUDA if it is there, else the CPU)")


def show_log() -> None:
    """Print the lines that say which weights were loaded, and the like."""
    log = logging.getLogger("steadytrack")
    log.setLevel(logging.INFO)
    log.handlers = [logging.StreamHandler()]


def image_size(text: str) -> tuple[int, int]:
    size = re.fullmatch(r"(\d+)[xX×](\d+)", text)
    if size is None or min(int(size[1]), int(size[2])) < 32:
        raise argparse.ArgumentTypeError(f"{text!r} is not WIDTHxHEIGHT, each at least 32")
    return int(size[1]), int(size[2])


def positive_number(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a number above 0")
    return float(text)
