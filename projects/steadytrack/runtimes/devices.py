"""The names of the devices that networks run on."""

import re

from steadytrack.errors import InputError

DEVICES = "cpu, cuda, cuda:N, mps or coreml"


def parse_device(device: str) -> tuple[str, int]:
    """A device's kind, and its number from 0."""
    if not re.fullmatch(r"cpu|cuda(:[0-9]+)?|mps|coreml", device):
        raise InputError(f"unknown device {device!r}; choose {DEVICES}")
    kind, _, number = device.partition(":")
    return kind, int(number or 0)
