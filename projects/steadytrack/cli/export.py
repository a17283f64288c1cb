"""Write a model's detector and embedder as ONNX, for `track --model DIR` or your own runtime."""

import argparse
from pathlib import Path

from steadytrack.cli._model import add_model_arguments, show_log
from steadytrack.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser, with_device=False)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")


def run(args: argparse.Namespace) -> None:
    from steadytrack.runtimes.exports import DESCRIPTION, DETECTOR, EMBEDDER
    from steadytrack.runtimes.loading import is_exported, resolve, tracked_classes
    from steadytrack.system.allocator import import_for_good
    from steadytrack.system.claims import Claim

    show_log()
    if args.model and is_exported(args.model):
        raise InputError(f"{args.model} is exported already")
    model, checkpoint = resolve(args.model, args.checkpoint)
    source = Path(checkpoint) if checkpoint else model
    names = [DETECTOR, EMBEDDER, DESCRIPTION]
    with Claim(args.out, "export", names, source, inputs=[checkpoint]) as claim:
        import_for_good("steadytrack.components")
        from steadytrack.mm.inference.loading import load_model
        from steadytrack.mm.inference.onnx_export import export_onnx, is_exportable, network_files

        module, info = load_model(model, checkpoint, args.classes)
        if args.classes and tracked_classes(info, args.classes) != info.classes:
            raise InputError("this model is exported with all its classes; choose when you track")
        if not is_exportable(module):
            raise InputError("only YOLOX and RTMDet, with plain NMS and our trackers, are exported")
        claim.begin()
        export_onnx(module, info, args.out)
    for name in (*network_files(module), DESCRIPTION):
        print(f"Wrote {args.out / name}")
