"""Keeps MMEngine's bookkeeping, over a thousand lines a run, in the log file and off the screen."""

import logging
import re

from mmengine.logging import MMLogger

_BOOKKEEPING = re.compile(
    r"""
    \s*-+\sSystem\ environment:
    | Config:\n
    | Hooks\ will\ be\ executed
    | Distributed\ training\ is\ not\ used
    | paramwise_options\ --
    | \S+\ is\ skipped\ since\ its\ requires_grad=False
    | \S+\ is\ duplicate\.\ It\ is\ skipped
    | "FileClient"\ will\ be\ deprecated
    | "HardDiskBackend"\ is\ the\ alias
    """,
    re.VERBOSE,
)


def hide_bookkeeping(logger: MMLogger) -> None:
    for handler in logger.handlers:
        if not isinstance(handler, logging.FileHandler):
            handler.addFilter(lambda record: not _BOOKKEEPING.match(record.getMessage()))
