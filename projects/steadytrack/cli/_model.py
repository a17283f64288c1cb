"""The flags that choose a model."""

import argparse
import logging
import math
import re

from steadytrack.runtimes.zoo import DEFAULT_MODEL, MODEL_NAMES


def add_model_arguments(parser: argparse.ArgumentParser, with_classes: bool = True) -> None:
    parser.add_argument(
        "--model",
        metavar="NAME_OR_CONFIG",
        help=f"{', '.join(MODEL_NAMES)}, hf:NAME, a config or an export (default: the "
        f"checkpoint's own model; with no checkpoint, {DEFAULT_MODEL} is downloaded)",
    )
    parser.add_argument("--checkpoint", metavar="FILE")
    if not with_classes:
        return
    parser.add_argument(
        "--classes",
        nargs="+",
        default=["person"],
        metavar="NAME",
        help="what to track, or all (default: person)",
    )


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
