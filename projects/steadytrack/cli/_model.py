"""The flags that choose a model."""

import argparse
import re

from steadytrack.inference.zoo import DEFAULT_MODEL, MODEL_NAMES


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        metavar="NAME_OR_CONFIG",
        help=f"{', '.join(MODEL_NAMES)}, hf:NAME, a config or an export (default: the "
        f"checkpoint's own model; with no checkpoint, {DEFAULT_MODEL} is downloaded)",
    )
    parser.add_argument("--checkpoint", metavar="FILE")
    parser.add_argument(
        "--classes",
        nargs="+",
        default=["person"],
        metavar="NAME",
        help="what to track, or all (default: person)",
    )


def image_size(text: str) -> tuple[int, int]:
    size = re.fullmatch(r"(\d+)[xX×](\d+)", text)
    if size is None or min(int(size[1]), int(size[2])) < 32:
        raise argparse.ArgumentTypeError(f"{text!r} is not WIDTHxHEIGHT, each at least 32")
    return int(size[1]), int(size[2])
