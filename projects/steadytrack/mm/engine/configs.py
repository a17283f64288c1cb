"""Reads a config file."""

from pathlib import Path

from mmengine.config import Config

from steadytrack.errors import InputError
from steadytrack.system.shipped import find_config


def read_config(name: str | Path) -> Config:
    """A config by path or shipped name, with its `custom_imports` imported."""
    path = find_config(name)
    try:
        config = Config.fromfile(path)
    except (SyntaxError, NameError, KeyError, OSError, ImportError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: not a usable config ({error.__cause__ or error})") from None
    if "model" not in config:
        raise InputError(f"{path}: this config has no model")
    return config
