"""Runs `steadytrack` in this process."""

import pytest

from steadytrack.cli import main


def steadytrack(*arguments):
    main([str(argument) for argument in arguments])


def refusal(*arguments):
    """The one line with which the command exits."""
    with pytest.raises(SystemExit) as exit_:
        steadytrack(*arguments)
    message = exit_.value.code
    assert isinstance(message, str) and "\n" not in message
    return message
