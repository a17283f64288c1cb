"""The `steadytrack` command. Each module here is one subcommand, and imports heavy things late."""

import argparse
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module

from steadytrack import __version__
from steadytrack.errors import InputError
from steadytrack.system.stopping import Interrupted, interruptible


def build_parser(only: Sequence[str] | None = None) -> argparse.ArgumentParser:
    """With the flags of every command, or `only` of those named, since some take time to find."""
    parser = argparse.ArgumentParser(
        prog="steadytrack", description="Multi-object tracking by day and night."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for found in pkgutil.iter_modules(__path__):
        if not found.name.startswith("_"):
            module = import_module(f"{__name__}.{found.name}")
            command = commands.add_parser(
                found.name, help=module.__doc__, description=module.__doc__
            )
            if only is None or found.name in only:
                module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    args = build_parser(only=arguments[:1]).parse_args(arguments)
    try:
        with interruptible():
            args.run(args)
    except KeyboardInterrupt as interrupt:
        print("steadytrack: interrupted", file=sys.stderr)
        sys.exit(interrupt.exit_status if isinstance(interrupt, Interrupted) else 130)
    except Exception as error:
        sys.exit(f"steadytrack: {_user_message(error)}")


def _user_message(error: Exception) -> str:
    """The line to show for a fault in the input. Any other error is ours, and is raised again."""
    cause: BaseException | None = error
    while cause is not None:
        # MMEngine and PyTorch's data workers wrap errors; the last line is the original message.
        if isinstance(cause, InputError):
            return str(cause).strip().splitlines()[-1].split("InputError: ")[-1]
        if isinstance(cause, OSError) and cause.strerror:
            return f"{cause.filename}: {cause.strerror}" if cause.filename else cause.strerror
        cause = cause.__cause__
    raise error
