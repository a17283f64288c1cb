"""Write a model's detector and embedder as ONNX, for `track --model DIR` or your own runtime."""

import argparse
from pathlib import Path

from steadytrack.cli._model import add_model_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")


def run(args: argparse.Namespace) -> None:
    from steadytrack.runtimes.loading import resolve, wanted_classes

    model, checkpoint = resolve(args.model, args.checkpoint)

    from steadytrack.mm.inference.loading import load_model
    from steadytrack.mm.inference.onnx_export import export_onnx

    loaded = load_model(model, checkpoint, wanted_classes(args.classes))
    print(loaded.report)
    for path in export_onnx(loaded, args.out):
        print(f"Wrote {path}")
